"""Find the other endpoints of a survival table: times that follow-up bounds, and their events.

A table often has relapse beside death. Each gives the other away, and neither is known at entry.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import rankdata

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.detection.follow_up import find_follow_up
from fscore.tables.columns.names import name_words

_DAYS = np.array([1, 7, 30.4375, 365.25])
UNITS = np.unique([*np.divide.outer(_DAYS, _DAYS).ravel(), 24, 1 / 24])
"""The ratios between hours, days, weeks, months and years."""
SIDES = 1, -1
ROUNDING = 0.02
MAX_ROWS = 2_000
BY_CHANCE, STRAYS = 25, 0.03
"""A bound counts if chance would break it in this many rows, and only this share of those do."""
MIN_VALUES = 10
MISSES = 0.02
"""Of the events, or of the others if they are fewer. A grave baseline stage misses more."""
CLEAR_Z = 3
TELLING = 0.72
"""The ROC AUC with which a time shows the column beside it to be its event, whatever the name."""

_EVENT = re.compile(r"stat\b|status|event|death|died|dead|cens|recur|relaps|progress|delta|ind\b")
_DEATH = re.compile(
    r"((is|has|patient) )?(death|died|dead|deceased|vital status|os (status|event))"
    r"( (event|status|flag|ind|indicator))?"
)


def find_bounded(values: Floats, time: Floats) -> dict[int, Bools]:
    """The columns that are never above the time, or never below it, and the rows that differ."""
    some = np.random.default_rng(0).permutation(len(time))[:MAX_ROWS]
    found = {}
    for at in _related(values[some], time[some]).tolist():
        known = some[~np.isnan(values[some, at])]
        if len(np.unique(values[known, at])) < MIN_VALUES:
            continue
        scaled = UNITS[:, None] * time[known]
        broken, by_chance = (
            np.array([_beyond(column, scaled, side).sum(axis=1) for side in SIDES])
            for column in (values[known, at], np.roll(values[known, at], 1))
        )
        if (holds := (by_chance >= BY_CHANCE) & (broken <= STRAYS * by_chance)).any():
            side, unit = np.unravel_index((by_chance * holds).argmax(), holds.shape)
            found[at] = _beyond(values[:, at], UNITS[unit] * time, -SIDES[side])
    return found


def _related(values: Floats, time: Floats) -> Ints:
    """A quick sieve: the columns that are seldom negative, and are larger where the time is."""
    late = time > np.median(time)
    filled = np.nan_to_num(values)
    known = ~np.isnan(values)
    means = [side @ filled / np.maximum(known[side].sum(axis=0), 1) for side in (late, ~late)]
    return np.flatnonzero(((values < 0).mean(axis=0) < 0.05) & (means[0] > 1.1 * means[1]))


def _beyond(column: Floats, bound: Floats, side: int) -> Bools:
    beyond: Bools = side * (column - bound) > ROUNDING * (bound + np.mean(bound, -1, keepdims=True))
    return beyond


def find_indicators(
    flags: Mapping[str, Floats],
    times: Mapping[str, Floats],
    differing: Sequence[Bools],
    header: Sequence[str],
    response: Floats,
) -> list[str]:
    """Which of these two-valued columns tell of an event during follow-up.

    `times` are the other endpoints', and `differing` the rows where one parts from the job's own.
    """
    words = dict(zip(header, name_words(header), strict=True))
    found = [
        name
        for name, flag in flags.items()
        if (_DEATH.fullmatch(words[name]) and _parting(flag, response)[1] >= CLEAR_Z)
        or any(_marks(flag, rows) for rows in differing)
    ]
    for name, time in times.items():
        place, stem = header.index(name), words[name].split()[:1]
        near = {*header[max(place - 1, 0) : place + 2]}
        partings = {
            other: _parting(flag, time)
            for other, flag in flags.items()
            if other in near or words[other].split()[:1] == stem
        }
        likely = [
            other
            for other, (area, z) in partings.items()
            if z >= CLEAR_Z and (area >= TELLING or _EVENT.search(words[other]))
        ]
        found += sorted(likely, key=partings.__getitem__)[-1:]
    return list(dict.fromkeys(found))


def find_event_copies(values: Floats, event: Bools) -> list[int]:
    """The columns whose few levels, or whose gaps, all but tell who had the event.

    A cause of death does. Hardly anything known at entry can, as censoring is a matter of luck.
    """
    if (rarer := min(event.sum(), (~event).sum())) < 2 * MIN_VALUES:
        return []

    def tells(column: Floats) -> bool:
        level = np.unique(column, return_inverse=True)[1]
        if level.max() >= rarer / 4:
            level = np.isnan(column) * 1
        cases = np.bincount(level, event)
        return bool(np.minimum(cases, np.bincount(level) - cases).sum() <= MISSES * rarer)

    ordered = np.sort(values[:MAX_ROWS], axis=0)
    few = (np.diff(ordered, axis=0) > 0).sum(axis=0) < rarer / 4
    return [
        at for at in np.flatnonzero(few | np.isnan(ordered[-1])).tolist() if tells(values[:, at])
    ]


def find_own_indicator(target: str, amounts: Floats, flags: Mapping[str, Floats]) -> list[str]:
    """The event column of an amount that is really a follow-up time, if there is one."""
    for name, words in zip(flags, name_words(list(flags)), strict=True):
        raised = flags[name] > np.fmin.reduce(flags[name])
        if _EVENT.search(words) and find_follow_up([target], amounts[:, None], name, [raised]):
            return [name]
    return []


def _marks(flag: Floats, rows: Bools) -> bool:
    """Whether nearly all these rows have a value that most of the others lack."""
    inside, outside = flag[rows & ~np.isnan(flag)], flag[~rows & ~np.isnan(flag)]
    if min(len(inside), len(outside)) < 2 * MIN_VALUES:
        return False
    usual = np.median(inside)
    return bool((inside == usual).mean() >= 0.93 and (outside == usual).mean() <= 0.4)


def _parting(flag: Floats, numbers: Floats) -> tuple[float, float]:
    """The ROC AUC with which the numbers tell a flag's two values apart, and its z."""
    known = ~np.isnan(flag + numbers)
    ranks, raised = rankdata(numbers[known]), flag[known] > np.fmin.reduce(flag)
    if not (pairs := int(raised.sum()) * int((~raised).sum())):
        return 0.5, 0
    lead = abs(ranks[raised].mean() - ranks[~raised].mean()) / len(ranks)
    z = lead * np.sqrt(12 * pairs / (len(ranks) + 1))
    return (0.5 + lead, z) if z >= CLEAR_Z else (0.5, z)
