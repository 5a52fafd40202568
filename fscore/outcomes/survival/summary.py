"""What a result says about its patients' follow-up."""

from typing import Self

from fscore.arrays import Targets
from fscore.outcomes.survival.times import RiskSets
from fscore.schema import Record


class FollowUp(Record):
    """Of the rows that were used. Times are in the unit of their column."""

    column: str
    median: float | None
    """By reverse Kaplan-Meier. Null if most patients had an event before they could be censored."""
    mean: float
    """Of the times themselves."""
    events_by_horizon: int
    followed_to_horizon: int
    risk: float
    """At the horizon, by Kaplan-Meier or, with competing events, by Aalen-Johansen."""

    @classmethod
    def of(cls, column: str, y: Targets, horizon: float) -> Self:
        sets = RiskSets(y)
        return cls(
            column=column,
            median=min(sets.times[sets.uncensored[1:] <= 0.5], default=None),
            mean=y["time"].mean(),
            events_by_horizon=sets.cases(horizon)[0].sum(),
            followed_to_horizon=int(sets.followed(horizon)),
            risk=float(sets.incidence(horizon)),
        )
