"""The predictor of the additive model."""

from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.scoring.predictors.base import Equation, Predictor
from fscore.scoring.predictors.linear import Linear
from fscore.stored_arrays import Indices, Vector, require, within


class AdditiveCurves(Predictor):
    """Each design column has a curve of straight segments, and the prediction is their sum's link.

    A segment is its column's value, held between `low` and `high`. `linear` weighs the segments.
    """

    kind: Literal["curves"] = "curves"
    column: Indices
    """The design column of each segment."""
    low: Vector
    high: Vector
    linear: Linear

    @property
    def cells_per_row(self) -> int:
        return len(self.column)

    def predict(self, x: Floats) -> Floats:
        segments = x.take(self.column, axis=1)
        np.minimum(np.maximum(segments, self.low, out=segments), self.high, out=segments)
        return self.linear.predict(segments)

    def check(self, columns: int, outputs: int) -> None:
        segments = len(self.column)
        require(len(self.low) == len(self.high) == segments, "the curves' parts differ in length")
        require(within(self.column, columns), "a curve has a column that does not exist")
        self.linear.check(segments, outputs)

    def equation(self) -> Equation:
        return self.linear.equation()._replace(column=self.column, low=self.low, high=self.high)
