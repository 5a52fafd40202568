"""The one evaluator: from the values of a panel's columns to calibrated predictions."""

from typing import Annotated

import numpy as np
from pydantic import Field

from fscore.arrays import Floats
from fscore.cohort.encoding import Encoder
from fscore.outcomes.base import Outcome
from fscore.outcomes.kinds import AnyCalibration
from fscore.schema import Record
from fscore.scoring.predictors import AnyPredictor
from fscore.stored_arrays import Vector, require

CHUNK_CELLS = 2**18
"""Rows are predicted a few at a time, so that the numbers in hand stay in the CPU's cache."""
MIN_CHUNK_ROWS = 16


class FittedModel(Record):
    """What fitting learned. Outer folds, hold-outs and deployed models all predict through it."""

    encoder: Encoder
    predictor: Annotated[AnyPredictor, Field(discriminator="kind")]
    priors: Vector
    """The prediction with no columns, in the rows that were fitted."""
    calibration: AnyCalibration | None
    threshold: float | None = Field(None, ge=0, le=1)
    """What the spec's `threshold` came to. None follows the metric's own rule."""

    def predict(self, values: Floats) -> Floats:
        """From numbers and level codes, with NaN for a missing value, to rows by outputs."""
        step = self.rows_at_once
        if 0 < len(values) <= step:
            return self.predict_encoded(self.encoder.transform(values))
        predictions = np.empty((len(values), len(self.priors)))
        for start in range(0, len(values), step):
            predictions[start : start + step] = self.predict(values[start : start + step])
        return predictions

    def predict_encoded(self, x: Floats) -> Floats:
        raw = self.predictor.predict(x)
        return self.calibration.apply(raw, self.priors) if self.calibration else raw

    @property
    def rows_at_once(self) -> int:
        cells = 4 * self.encoder.width + self.predictor.cells_per_row
        return max(MIN_CHUNK_ROWS, CHUNK_CELLS // cells)

    def check(self, features: int, outcome: Outcome) -> None:
        """Raise `ValueError` unless the parts fit each other, as they may not in a file."""
        self.encoder.check(features)
        outputs = outcome.learned_outputs if self.calibration else outcome.outputs
        self.predictor.check(self.encoder.width, outputs)
        require(len(self.priors) == outcome.outputs, "the priors do not fit the outcome")
        if self.calibration:
            require(self.calibration.task == outcome.task, "the calibration is of another outcome")
            self.calibration.check(outputs)
