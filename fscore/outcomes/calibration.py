"""What all kinds of outcome share in checking and correcting a learner's predictions."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field
lazy from scipy.optimize import brentq

from fscore.arrays import Floats, Ints
from fscore.outcomes.metric import Task
from fscore.schema import Record
from fscore.stored_arrays import Vector, require

SLOPES = (0.1, 5.0)
"""Calibration may flatten or sharpen a model, but never turn it round."""
STIFFNESS = 2.0
"""Keeps a few dozen rows from moving the calibration far; thousands outweigh it."""
LUCKY_LEAD = 4.0
"""A chosen panel whose likelihood-ratio statistic is this keeps half of its slope."""
FLATTEST = 0.02
"""A slope that says almost nothing, but still orders the patients."""


class Calibration(Record):
    """Makes predictions mean what they say, by a straight line on the scale of the link."""

    task: ClassVar[Task]

    slope: float = Field(ge=0, le=1e6)
    offsets: Vector
    """One for each of the learner's outputs."""

    @abstractmethod
    def apply(self, predictions: Floats, priors: Floats) -> Floats: ...

    def check(self, outputs: int) -> None:
        """Raise `ValueError` unless it is for a learner with this many outputs."""
        require(len(self.offsets) == outputs, "the calibration does not fit the outcome")


def quantile_bins(predictions: Floats, bins: int) -> Ints:
    """Each one's bin, from 0. Equal predictions share a bin, which may leave another empty."""
    return np.searchsorted(np.quantile(predictions, np.arange(1, bins) / bins), predictions)


def kept_share(lead: float, slope: float) -> float:
    """How much of a slope to keep, when its likelihood-ratio statistic may be luck."""
    return max(lead**2 / (lead**2 + LUCKY_LEAD**2), FLATTEST / slope)


def steady_slope(estimate: float, precision: float, patient_share: float | None) -> float:
    """A slope drawn towards 1 and, given the patients for each row, doubted as `kept_share` does.

    `precision` is the inverse of the estimate's variance.
    """
    slope = float(np.clip((precision * estimate + STIFFNESS) / (precision + STIFFNESS), *SLOPES))
    if patient_share is None:
        return slope
    return slope * kept_share(patient_share * precision * max(estimate, 0) ** 2, slope)


def root(rising: Callable[[float], float], low: float, high: float, within: float = 1e-9) -> float:
    """Where a rising function crosses 0, or else the end at which it comes nearest.

    The answer is right `within` this share of the range.
    """
    if rising(low) >= 0:
        return low
    if rising(high) <= 0:
        return high
    return float(brentq(rising, low, high, xtol=within * (high - low), disp=False))
