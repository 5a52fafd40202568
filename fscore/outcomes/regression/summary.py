"""What a result says about the amounts, and about their agreement with the predictions."""

from typing import Self

import numpy as np

from fscore.arrays import Floats
from fscore.outcomes.calibration import quantile_bins
from fscore.schema import Record

MOST_BINS, ROWS_PER_BIN = 20, 20


class Amounts(Record):
    """The target's values in the rows that were used."""

    mean: float
    sd: float
    quartiles: tuple[float, float, float]
    zero_share: float
    never_negative: bool
    """No value is negative, so no prediction is."""

    @classmethod
    def of(cls, y: Floats) -> Self:
        return cls(
            mean=y.mean(),
            sd=y.std(ddof=1),
            quartiles=np.quantile(y, [0.25, 0.5, 0.75]).tolist(),
            zero_share=(y == 0).mean(),
            never_negative=bool(y.min() >= 0),
        )


class AgreementPoint(Record):
    """One quantile bin of the predictions."""

    predicted: float
    observed: float
    """The means of both."""
    observed_quartiles: tuple[float, float]


def agreement(predictions: Floats, y: Floats) -> list[AgreementPoint]:
    """`predictions` are repeats by rows."""
    bins = int(np.clip(len(y) // ROWS_PER_BIN, 1, MOST_BINS))
    said, seen = predictions.ravel(), np.tile(y, len(predictions))
    place = quantile_bins(said, bins)
    return [
        AgreementPoint(
            predicted=said[rows].mean(),
            observed=seen[rows].mean(),
            observed_quartiles=np.quantile(seen[rows], [0.25, 0.75]).tolist(),
        )
        for rows in (place == at for at in np.unique(place))
    ]
