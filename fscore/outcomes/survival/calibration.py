"""Rescale risks at the horizon so that they are true risks."""

from typing import Literal, Self

import numpy as np

from fscore.arrays import Floats, Targets
from fscore.outcomes.calibration import SLOPES, Calibration, root, steady_slope
from fscore.outcomes.links import log_hazard_of, risk_of
from fscore.outcomes.survival.times import EVENT, RiskSets

_REACH = 20.0
"""A log hazard further than this from the median is as good as certain."""


class HazardScaling(Calibration):
    """The log of the cumulative hazard becomes `slope * log hazard + offset`."""

    task = "survival"

    kind: Literal["hazard"] = "hazard"

    @classmethod
    def fit(cls, unseen: Floats, y: Targets, priors: Floats, patients: int | None) -> Self:
        """The slope is that of a Cox regression, and the mean risk is the priors'."""
        logs = log_hazard_of(unseen[:, 0])
        centre = float(np.median(logs))
        logs = (logs - centre).clip(-_REACH, _REACH)
        slope = steady_slope(*_cox_slope(logs, y), patients / len(y) if patients else None)
        reach = _REACH * (1 + slope)
        level = root(lambda at: risk_of(slope * logs + at).mean() - priors[0], -reach, reach)
        return cls(slope=slope, offsets=[level - slope * centre])

    def apply(self, predictions: Floats, priors: Floats) -> Floats:
        return risk_of(self.slope * log_hazard_of(predictions) + self.offsets)


def _cox_slope(marker: Floats, y: Targets) -> tuple[float, float]:
    """The coefficient of one marker, and its information."""
    sets, seen = RiskSets(y), marker[y["status"] == EVENT].sum()

    def moments(slope: float, power: int) -> Floats:
        relative = np.exp(slope * marker)
        return sets.totals(relative * marker**power) / sets.totals(relative)

    slope = root(lambda slope: sets.events @ moments(slope, 1) - seen, 0, SLOPES[1])
    return slope, max(float(sets.events @ (moments(slope, 2) - moments(slope, 1) ** 2)), 0)
