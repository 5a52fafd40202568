"""The predictor of a caller's own model object, which has no plain form."""

from typing import Any, Literal

import numpy as np

from fscore.arrays import Floats
from fscore.outcomes.classification.probabilities import widen
from fscore.scoring.predictors.base import Predictor


class Foreign(Predictor):
    """Lives only in the process that fitted it."""

    kind: Literal["foreign"] = "foreign"
    estimator: Any
    classes: Any
    """Those that it was trained on, or none for a regressor."""
    outputs: int

    def predict(self, x: Floats) -> Floats:
        if self.classes is None:
            return np.asarray(self.estimator.predict(x), float).reshape(-1, 1)
        return widen(self.estimator.predict_proba(x), self.classes, self.outputs)

    def check(self, columns: int, outputs: int) -> None:
        """It never comes from a file."""
