"""Follow-up times with their events, and the arithmetic of who was at risk when.

Of an event and a censoring at the same time, the event came first. After a competing event, a
patient stays at risk with a weight that fades as censoring would have removed them (Fine and Gray,
1999). So one minus the survival curve is always the cumulative incidence.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fscore.arrays import Bools, Floats, Ints, Targets

CENSORED, EVENT, COMPETING = range(3)


def follow_up(time: ArrayLike, status: ArrayLike) -> Targets:
    """The `y` of a survival outcome."""
    y = np.empty(np.shape(time), [("time", "f8"), ("status", "i1")])
    y["time"], y["status"] = time, status
    return y


class RiskSets:
    """An array over `times` has an entry for each distinct time, in ascending order."""

    def __init__(self, y: Targets) -> None:
        self.times, self.place = np.unique(y["time"], return_inverse=True)
        self.status = y["status"]
        self.censored, self.events, self.competing = (
            self._at_each_time(self.status == status) for status in range(3)
        )
        self.at_risk = _from_each_on(self.censored + self.events + self.competing)
        """Still followed, and free of any event, just before each time."""

    @cached_property
    def uncensored(self) -> Floats:
        """Kaplan and Meier's chance of escaping censoring until just before each time, and ever."""
        exposed = np.maximum(self.at_risk - self.events - self.competing, 1)
        return np.cumprod(np.r_[1, 1 - self.censored / exposed], dtype=float)

    def totals(self, values: Floats) -> Floats:
        """The weighted sum of the rows' values over the risk set of each time."""
        totals = _from_each_on(self._at_each_time(values))
        if self.competing.any():
            kept = self.uncensored[:-1]
            left = self._at_each_time(values * (self.status == COMPETING)) / kept
            totals += kept * np.r_[0, np.cumsum(left)[:-1]]
        return totals

    def hazards(self, relative: Floats | None = None) -> Floats:
        """Breslow's baseline hazard at each time, given each row's relative hazard."""
        hazards: Floats = self.events / self.totals(
            np.ones(len(self.place)) if relative is None else relative
        )
        return hazards

    def hazard_by(self, horizon: float, relative: Floats | None = None) -> float:
        """The cumulative baseline hazard."""
        return float(self.hazards(relative)[self.times <= horizon].sum())

    def exposures(self) -> Floats:
        """The events that each row would be expected to have had, if all were alike."""
        hazards, kept = self.hazards(), self.uncensored[:-1]
        afterwards = (_from_each_on(hazards * kept) - hazards * kept) / kept
        exposures: Floats = np.cumsum(hazards)[self.place]
        exposures += (self.status == COMPETING) * afterwards[self.place]
        return exposures

    def incidence(self, by: ArrayLike) -> Floats:
        """Aalen and Johansen's risk by these times; without competing events, Kaplan-Meier's."""
        free = np.cumprod(np.r_[1, 1 - (self.events + self.competing) / self.at_risk])[:-1]
        steps = np.cumsum(np.r_[0, free * self.events / self.at_risk]).clip(max=1)
        risks: Floats = steps[np.searchsorted(self.times, np.asarray(by), "right")]
        return risks

    def followed(self, until: ArrayLike) -> Ints:
        """The number at risk at these times."""
        counts = np.r_[self.at_risk, 0][np.searchsorted(self.times, np.asarray(until))]
        return np.asarray(counts, np.intp)

    def cases(self, horizon: float) -> tuple[Bools, Floats]:
        """Who had the event by the horizon, and each row's inverse chance of that being known."""
        time = self.times[self.place]
        known = (self.status != CENSORED) | (time >= horizon)
        last = np.minimum(self.place, np.searchsorted(self.times, horizon))
        return (self.status == EVENT) & (time <= horizon), known / self.uncensored[last]

    def _at_each_time(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.place, values, len(self.times)).astype(float)


def _from_each_on(values: Floats) -> Floats:
    return np.cumsum(values[::-1])[::-1]
