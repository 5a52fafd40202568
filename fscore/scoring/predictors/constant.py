"""The predictor of an empty panel, or of training rows that all have one outcome."""

from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.scoring.predictors.base import Predictor
from fscore.stored_arrays import Vector, require


class Constant(Predictor):
    """The same prediction for everyone."""

    kind: Literal["constant"] = "constant"
    prediction: Vector

    def predict(self, x: Floats) -> Floats:
        return np.tile(self.prediction, (len(x), 1))

    def check(self, columns: int, outputs: int) -> None:
        require(len(self.prediction) == outputs, "the prediction does not fit the outcome")
