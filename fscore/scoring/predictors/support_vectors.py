"""The predictor of a support vector machine, which is some of its training rows."""

from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np

from fscore.arrays import Floats
from fscore.scoring.predictors.base import Predictor
from fscore.scoring.predictors.linear import Linear
from fscore.stored_arrays import Indices, PackedMatrix, Vector, require


class SupportVectors(Predictor):
    """A margin for each pair of classes, laid out as in LIBSVM, and then Platt scaling."""

    holds_rows: ClassVar[bool] = True

    kind: Literal["support_vectors"] = "support_vectors"
    gamma: float | None
    """Of the RBF kernel. Null for the linear one."""
    rows: PackedMatrix
    counts: Indices
    """How many of the rows belong to each class in turn."""
    duals: PackedMatrix
    """Each row's coefficient against each of the other classes."""
    intercepts: Vector
    link: Linear

    @property
    def cells_per_row(self) -> int:
        return len(self.rows) + len(self.counts) ** 2

    def predict(self, x: Floats) -> Floats:
        kernel = x @ self.rows.T
        if self.gamma is not None:
            squares = np.square(x).sum(axis=1)[:, None] + np.square(self.rows).sum(axis=1)
            kernel = np.exp(-self.gamma * np.maximum(squares - 2 * kernel, 0))
        spans = pairwise(np.r_[0, np.cumsum(self.counts)])
        pulls = np.array([self.duals[:, a:b] @ kernel[:, a:b].T for a, b in spans])
        first, second = np.triu_indices(len(self.counts), 1)
        margins = (pulls[first, second - 1] + pulls[second, first]).T + self.intercepts
        if len(self.counts) > 2:
            # As in scikit-learn: each class's wins, with its summed margins to break ties.
            firsts, seconds = np.eye(len(self.counts))[first], np.eye(len(self.counts))[second]
            sums = margins @ (firsts - seconds)
            wins = (margins >= 0) @ firsts + (margins < 0) @ seconds
            margins = wins + sums / (3 * (np.abs(sums) + 1))
        return self.link.predict(margins)

    def check(self, columns: int, outputs: int) -> None:
        classes, rows = len(self.counts), int(self.counts.sum())
        require(2 <= classes <= outputs and self.counts.min() >= 0, "the counts are wrong")
        shapes = self.rows.shape, self.duals.shape, len(self.intercepts)
        expected = (rows, columns), (classes - 1, rows), classes * (classes - 1) // 2
        require(shapes == expected, "the support vectors do not fit the columns")
        require(self.gamma is None or 0 < self.gamma < 1e30, "gamma is out of range")
        self.link.check(1 if classes == 2 else classes, outputs)
