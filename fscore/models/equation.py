"""Write a fitted model that is a sum of terms out in its columns' own units."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.cohort.encoding import GAP, MAX_LEVELS, Encoder
from fscore.cohort.features import Features
from fscore.models.fitted import FittedModel
from fscore.outcomes.base import Outcome
from fscore.result import CategoricalTerm, CurveTerm, Effect, LogisticModel, NumericTerm, Term
from fscore.scoring.predictors.base import Equation

_LARGEST_LOG = 700
_RATIOS = {"softmax": "odds_ratios", "cloglog": "hazard_ratios"}
"""What `exp(coefficient)` is called under each link."""
_Writer = Callable[[Floats], Effect]


def write_out(
    fitted: FittedModel, panel: Features, outcome: Outcome, threshold: float | None
) -> LogisticModel | None:
    """Fold the scaling and the calibration into one set of coefficients, if there is one."""
    if (equation := _calibrated(fitted, outcome)) is None:
        return None
    encoder, effect = fitted.encoder, partial(_effect, _RATIOS.get(outcome.link))
    straight = np.bincount(equation.column)[equation.column] == 1
    slopes = np.zeros((len(equation.intercepts), encoder.width))
    slopes[:, equation.column[straight]] = equation.weights[:, straight]
    slopes /= encoder.scale
    intercepts = equation.intercepts - slopes @ encoder.centre

    terms: list[Term] = []
    for name, (start, end) in zip(panel.kinds, pairwise(encoder.starts), strict=True):
        effects: dict[int, Floats] = {
            int(encoder.shows[column]): slopes[:, column] for column in range(start, end)
        }
        missing = effect(effects.get(GAP, 0 * intercepts))
        if name in panel.levels:
            base = slopes[:, start] * (end - start > 1)
            term: Term = _categorical(name, panel.levels[name], effects, base, effect)
        elif len(segments := np.flatnonzero(equation.column == start)) > 1:
            term, base = _curve(name, encoder, equation, segments, missing, effect)
        else:
            term = _numeric(name, encoder, start, effect(slopes[:, start]), missing)
            base = 0 * intercepts
        intercepts += base
        terms.append(term.model_copy(update={"missing_values": [*panel.missing.get(name, [])]}))
    return LogisticModel(
        **outcome.equation_head,
        intercepts=intercepts.tolist(),
        terms=terms,
        threshold=threshold,
    )


def _calibrated(fitted: FittedModel, outcome: Outcome) -> Equation | None:
    if (equation := fitted.predictor.equation()) is None:
        return None
    weights, intercepts = equation.weights, equation.intercepts
    if calibration := fitted.calibration:
        weights = calibration.slope * weights
        intercepts = calibration.slope * intercepts + calibration.offsets
    return equation._replace(
        weights=outcome.equation_rows(weights), intercepts=outcome.equation_rows(intercepts)
    )


def _numeric(
    name: str, encoder: Encoder, column: int, slope: Effect, missing: Effect
) -> NumericTerm:
    return NumericTerm(
        column=name,
        impute=encoder.typical[encoder.feature[column]],
        low=encoder.low[column],
        high=encoder.high[column],
        missing=missing,
        **dict(slope),
    )


def _curve(
    name: str,
    encoder: Encoder,
    equation: Equation,
    segments: Ints,
    missing: Effect,
    effect: _Writer,
) -> tuple[CurveTerm, Floats]:
    """The term, which is 0 at the median; and the sum there."""
    column, low, high = (part[segments] for part in equation[2:])
    centre, scale = encoder.centre[column[0]], encoder.scale[column[0]]
    median = encoder.typical[encoder.feature[column[0]]]
    knots = np.r_[low, high[-1]]
    points = np.r_[knots, (median - centre) / scale]
    heights = points[:, None].clip(low, high) @ equation.weights[:, segments].T
    # The knots were held in single precision, whose last digits would only puzzle a reader.
    values = np.round(centre + scale * knots, 5 - int(np.floor(np.log10(scale))))
    digits = 6 - min(0, int(np.log10(np.ptp(heights, axis=0).max() or 1)))
    effects = [effect(np.round(height - heights[-1], digits) + 0.0) for height in heights[:-1]]
    term = CurveTerm(
        column=name, impute=median, values=values.tolist(), effects=effects, missing=missing
    )
    return term, heights[-1]


def _categorical(
    name: str, levels: list[str], effects: dict[int, Floats], base: Floats, effect: _Writer
) -> CategoricalTerm:
    listed = [code for code in range(len(levels)) if code in effects or len(levels) <= MAX_LEVELS]
    return CategoricalTerm(
        column=name,
        levels={levels[code]: effect(effects.get(code, 0) - base) for code in listed},
        missing=effect(effects.get(GAP, 0) - base),
        other=effect(0 - base),
    )


def _effect(ratios: str | None, coefficients: Floats) -> Effect:
    raised = [np.exp(value) if value < _LARGEST_LOG else None for value in coefficients]
    return Effect(coefficients=coefficients.tolist(), **({ratios: raised} if ratios else {}))
