"""Compiled logistic regression: a scorer, and a fit."""

from collections.abc import Sequence

import numpy as np

from fscore.compiled.lanes import LANES
from fscore.outcomes.classification.probabilities import NEVER
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.linear.likelihood import SEARCH_TOLERANCE, LikelihoodScorer


class LogisticScorer(LikelihoodScorer):
    """Its penalty is scikit-learn's `alpha`."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        super().__init__(design, splits)
        counts = [np.bincount(design.y[split.train], minlength=design.outputs) for split in splits]
        y = design.y[self._rows].astype(np.int32).reshape(-1, LANES)
        self._problem = self._problem._replace(y=y, counts=np.array(counts))

    @classmethod
    def fit(cls, design: Design, penalty: float) -> Linear:
        scorer = cls.on_all_rows(design)
        weights, intercepts = scorer._coefficients(penalty, SEARCH_TOLERANCE)
        present = scorer._problem.counts[0] > 0
        return Linear(
            weights=weights * present[:, None], intercepts=np.where(present, intercepts, NEVER)
        )
