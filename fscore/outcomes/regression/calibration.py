"""Rescale predicted amounts so that they are right on average, and give each an interval."""

from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.outcomes.calibration import Calibration, root, steady_slope
from fscore.stored_arrays import Matrix, Vector, require

COVERAGE = 0.9
MOST_BINS, ROWS_PER_BIN = 10, 100


class AmountScaling(Calibration):
    """The prediction is `slope * p + offset`, and never below the floor.

    Its interval comes from the errors of unseen rows with a like prediction, so it is wide and
    lopsided where the amounts are.
    """

    task = "regression"

    kind: Literal["amount"] = "amount"
    floor: float | None
    centres: Vector
    """Ascending predictions. Between two of them, `reaches` follows a straight line."""
    reaches: Matrix
    """From the prediction to the lower end, and to the upper end, at each centre."""

    @classmethod
    def fit(
        cls, unseen: Floats, y: Floats, priors: Floats, floor: float | None, patients: int | None
    ) -> AmountScaling:
        raw, mean = unseen[:, 0].astype(float), priors[0]
        slope = steady_slope(*least_squares_slope(raw, y), patients / len(y) if patients else None)
        scaled, reach = slope * (raw - raw.mean()), slope * float(np.ptp(raw))
        level = root(lambda at: _floored(scaled + at, floor).mean() - mean, mean - reach, mean)
        predictions = _floored(scaled + level, floor)
        bins = np.array_split(
            np.argsort(predictions), np.clip(len(y) // ROWS_PER_BIN, 1, MOST_BINS)
        )
        errors = [np.sort((y - predictions)[rows]) for rows in bins]

        def with_tails(tail: float) -> AmountScaling:
            return cls(
                slope=slope,
                offsets=[level - slope * raw.mean()],
                floor=floor,
                centres=[np.median(predictions[rows]) for rows in bins],
                reaches=np.transpose([np.quantile(own, [tail, 1 - tail]) for own in errors]),
            )

        # The floor and many equal amounts spare one tail, so the tails are set by what they miss.
        # These rows set each bin's two ends, and so fall within them more often than new ones do.
        wanted = COVERAGE * (1 + len(bins) / len(y))

        def shortfall(tail: float) -> float:
            return wanted - coverage(with_tails(tail)._with_intervals(predictions), y)

        return with_tails(root(shortfall, 0, 0.25, within=1e-3))

    def apply(self, predictions: Floats, priors: Floats) -> Floats:
        scaled = self.slope * predictions[:, 0] + self.offsets[0]
        return self._with_intervals(_floored(scaled, self.floor))

    def check(self, outputs: int) -> None:
        super().check(outputs)
        rising = len(self.centres) and (np.diff(self.centres) >= 0).all()
        require(rising and self.reaches.shape == (2, len(self.centres)), "the intervals are wrong")

    def _with_intervals(self, predictions: Floats) -> Floats:
        below, above = (np.interp(predictions, self.centres, side) for side in self.reaches)
        lower = _floored(predictions + np.minimum(below, 0), self.floor)
        return np.column_stack([predictions, lower, predictions + np.maximum(above, 0)])


def coverage(predictions: Floats, y: Floats) -> float:
    """The share of the amounts that lie within their intervals."""
    return float(((predictions[..., 1] <= y) & (y <= predictions[..., 2])).mean())


def _floored(values: Floats, floor: float | None) -> Floats:
    return values if floor is None else np.maximum(values, floor)


def least_squares_slope(predictions: Floats, y: Floats) -> tuple[float, float]:
    """By least squares, with a precision that allows for errors of unequal size."""
    said, seen = predictions - predictions.mean(), y - y.mean()
    if not (squares := float(said @ said)):
        return 0, 0
    slope = float(said @ seen) / squares
    noise = float(np.square(said * (seen - slope * said) / squares).sum())
    return slope, 1 / max(noise, 1e-12)
