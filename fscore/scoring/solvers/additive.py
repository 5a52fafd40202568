"""The additive model: the outcome's penalised linear model on the splines of a design."""

from collections.abc import Sequence

import numpy as np

from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.predictors.curves import AdditiveCurves
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.linear.tasks import fit_linear, linear_scorer
from fscore.scoring.solvers.splines import SHAPES, Splines


def additive_scorer(design: Design, splits: Sequence[Split], variance: float) -> Scorer:
    trained = np.zeros(len(design.y), bool)
    trained[np.concatenate([split.train for split in splits])] = True
    curved = Splines(design.x[trained]).expand(design)
    return linear_scorer(curved, splits, 1 / variance, per_feature=True)


def fit_additive(design: Design, variance: float) -> AdditiveCurves:
    splines = Splines(design.x)
    fitted = fit_linear(splines.expand(design), design.features / variance)

    numeric, places, knots = splines.numeric, splines.places[:-1], splines.knots.astype(float)
    by_shape = fitted.weights[:, places[numeric] + np.arange(SHAPES)[:, None]]
    heights = np.einsum("osc,skc->okc", by_shape, splines.shapes)
    slopes = splines.slopes(heights)
    at_zero = heights[:, 0].sum(axis=1) - np.einsum("okc,kc->o", slopes, knots[:-1])
    column, knot = np.nonzero((knots[1:] > knots[:-1]).T)
    return AdditiveCurves(
        column=np.r_[np.flatnonzero(numeric)[column], np.flatnonzero(~numeric)],
        low=np.r_[knots[knot, column], splines.lowest[~numeric]],
        high=np.r_[knots[knot + 1, column], splines.highest[~numeric]],
        linear=Linear(
            link=fitted.link,
            weights=np.hstack([slopes[:, knot, column], fitted.weights[:, places[~numeric]]]),
            intercepts=fitted.intercepts + at_zero,
        ),
    )
