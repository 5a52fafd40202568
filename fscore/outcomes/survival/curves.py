"""What happened over time to the patients of each level of risk."""

import numpy as np

from fscore.arrays import Floats, Targets
from fscore.outcomes.calibration import quantile_bins
from fscore.outcomes.survival.times import RiskSets
from fscore.schema import Record

GROUPS = 4
ROWS_PER_GROUP = 30
STEPS, TICKS = 60, 6
"""Every tenth step is a round time."""
LAST_FOLLOWED = 0.05
"""The curves end soon after this share of the rows is left, or at the horizon if that is later."""


class RiskGroup(Record):
    """The rows in one quantile range of predicted risk."""

    rows: int
    mean_risk: float
    """As predicted for the horizon."""
    times: list[float]
    """Evenly spaced from 0, and the same for every group."""
    incidence: list[float | None]
    """The share with the event by each time: one minus the Kaplan-Meier curve or, with competing
    events, the Aalen-Johansen curve. Null once nobody is followed and some were censored."""
    at_risk: list[int]


def risk_groups(risk: Floats, y: Targets, horizon: float) -> list[RiskGroup]:
    """From the lowest risks to the highest."""
    groups = int(np.clip(len(y) // ROWS_PER_GROUP, 2, GROUPS))
    group = quantile_bins(risk, groups)
    sixth = max(horizon, np.quantile(y["time"], 1 - LAST_FOLLOWED)) / TICKS
    round_steps = 10 ** np.floor(np.log10(sixth)) * np.array(
        [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10]
    )
    times = np.linspace(0, TICKS * round_steps[round_steps >= sixth][0], STEPS + 1)
    return [_group(risk[group == at], y[group == at], times) for at in np.unique(group)]


def _group(risk: Floats, y: Targets, times: Floats) -> RiskGroup:
    sets = RiskSets(y)
    known = (times <= sets.times[-1]) | (sets.censored[-1] == 0)
    shares = zip(sets.incidence(times).tolist(), known, strict=True)
    return RiskGroup(
        rows=len(y),
        mean_risk=risk.mean(),
        times=times.tolist(),
        incidence=[share if seen else None for share, seen in shares],
        at_risk=sets.followed(times).tolist(),
    )
