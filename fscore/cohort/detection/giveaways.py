"""The candidates that cannot be known in advance, because they are a part of the outcome."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Targets
from fscore.cohort.detection.derived import find_derived
from fscore.cohort.detection.endpoints import (
    find_bounded,
    find_event_copies,
    find_indicators,
    find_own_indicator,
)
from fscore.cohort.detection.follow_up import find_follow_up
from fscore.cohort.features import Features
from fscore.outcomes.base import Outcome

MOVES_WITH_TIME = 0.3
"""The rank correlation without which a column that looks like a follow-up time is not one."""


def find_giveaways(
    outcome: Outcome, y: Targets, features: Features, values: Floats, header: Sequence[str]
) -> dict[str, str]:
    """Each with its reason. `header` is the names of all the table's columns."""
    if (amounts := outcome.amounts(y)) is None:
        return {}
    names = features.names
    derived = find_derived(values, features.categorical, amounts)
    reasons = {names[at]: "from_target" for at in derived}
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    two_valued = (low < high) & ~((low < values) & (values < high)).any(axis=0)
    flags = {names[at]: values[:, at] for at in np.flatnonzero(two_valued)}
    if not (events := outcome.events(y)):
        own = find_own_indicator(outcome.name, amounts, flags)
        return reasons | dict.fromkeys(own, "censoring")

    numbers = values[:, ~features.categorical]
    measured = list(compress(names, ~features.categorical))
    bounded = find_bounded(numbers, amounts)
    likely = map(measured.index, find_follow_up(measured, numbers, outcome.name, events))
    moving = [at for at in likely if _correlation(numbers[:, at], amounts) >= MOVES_WITH_TIME]
    times = {measured[at]: numbers[:, at] for at in (*bounded, *moving)}

    response = outcome.responses(y)[:, 0]
    others = find_indicators(flags, times, [*bounded.values()], header, response)
    others += [names[at] for at in find_event_copies(values, events[0])]
    return dict.fromkeys(others, "other_event") | dict.fromkeys(times, "follow_up") | reasons


def _correlation(column: Floats, time: Floats) -> float:
    return float(pd.DataFrame({"column": column, "time": time}).corr("spearman").to_numpy()[0, 1])
