"""The linear model of each kind of outcome, behind one interface."""

from collections.abc import Sequence

import numpy as np

from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.linear.cox import CoxScorer
from fscore.scoring.solvers.linear.logistic import LogisticScorer
from fscore.scoring.solvers.linear.ridge import RidgeScorer

_BY_TASK: dict[str, type[LogisticScorer | RidgeScorer | CoxScorer]] = {
    "classification": LogisticScorer,
    "regression": RidgeScorer,
    "survival": CoxScorer,
}


def linear_scorer(
    design: Design, splits: Sequence[Split], penalty: float, per_feature: bool = False
) -> Scorer:
    """With `per_feature`, a mask's penalty is multiplied by its size."""
    scorer = _BY_TASK[design.outcome.task](design, splits)
    if per_feature:
        return lambda masks: scorer(masks, penalty * masks.sum(axis=1))
    return lambda masks: scorer(masks, np.full(len(masks), float(penalty)))


def fit_linear(design: Design, penalty: float) -> Linear:
    return _BY_TASK[design.outcome.task].fit(design, float(penalty))
