"""The predictor of logistic, linear and Cox regression."""

from typing import Any, Literal, Self

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.outcomes.classification.probabilities import NEVER, widen
from fscore.outcomes.links import LINKS
from fscore.scoring.predictors.base import Equation, Predictor
from fscore.stored_arrays import Matrix, Vector, require


class Linear(Predictor):
    """A prediction is `link(weights @ x + intercepts)`."""

    kind: Literal["linear"] = "linear"
    link: Literal["softmax", "identity", "cloglog"] = "softmax"
    """With `cloglog`, the intercept is the baseline's log cumulative hazard at the horizon."""
    weights: Matrix
    """Outputs by design columns."""
    intercepts: Vector

    @classmethod
    def of(cls, regression: Any, classes: Ints, outputs: int) -> Self:
        """From scikit-learn's `LogisticRegression`, which keeps one row for two classes."""
        weights, intercepts = regression.coef_, regression.intercept_
        if len(classes) == 2:
            weights, intercepts = np.vstack([0 * weights, weights]), np.r_[0, intercepts]
        return cls(
            weights=widen(weights.T, classes, outputs).T,
            intercepts=widen(intercepts, classes, outputs, NEVER),
        )

    def predict(self, x: Floats) -> Floats:
        # BLAS would round a row differently in batches of different sizes.
        sums = np.einsum("ij,kj->ik", np.ascontiguousarray(x), self.weights)
        return LINKS[self.link](sums + self.intercepts)

    def check(self, columns: int, outputs: int) -> None:
        shapes = self.weights.shape, self.intercepts.shape
        require(shapes == ((outputs, columns), (outputs,)), "the weights do not fit the columns")

    def equation(self) -> Equation:
        unlimited = np.full(self.weights.shape[1], np.inf)
        columns = np.arange(len(unlimited))
        return Equation(self.weights, self.intercepts, columns, -unlimited, unlimited)
