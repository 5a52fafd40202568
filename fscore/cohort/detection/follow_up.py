"""Find the follow-up time of a target that is an event indicator.

Follow-up ends at the event, so it is short for the cases and gives them away. Its values start
near zero, where the first events fall, and stop where the study did. A protective measurement can
look much the same, so a column's name decides how strong that evidence has to be.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from fscore.arrays import Bools, Floats
from fscore.tables.columns.names import name_words

MIN_VALUES = 15
MAX_RIVALS = 5
"""Among more columns than this that are near zero for the events, one may look right by luck."""

_UNIT = (
    "time|times|t|days?|weeks?|wks?|months?|mos?|mths?|years?|yrs?|duration|dur|length|len|period"
    "|zeit|tage|monate|tid|tijd|temps|tiempo|tempo|jours|mois|dias|meses"
)
_END = (
    "death|died|dead|event|censor(ing|ed)?|cens|relapse|recurrence|recur|progression|failure"
    "|last (contact|follow ?up|visit|seen|known alive)|outcome|endpoint"
)
_SPAN = (
    "follow ?up|fu|fup|fol|suivi|seguimiento|((overall|(disease|event|relapse|recurrence"
    "|progression|metastasis)[ -]?(free|specific)) )?surv(ival)?|os|pfs|dfs|rfs?|efs|dss|dmfs|css"
    "|ttp|tte|pfi|dfi|at risk|observ(ation|ed)|obs|person"
)
_STATED = re.compile(
    rf"({_SPAN}) ?(in )?({_UNIT})( ?(in )?({_UNIT}))?|({_UNIT}) ?(of |to )?({_SPAN})"
    rf"|({_UNIT}) ?(to|2|until|till) ?({_END})( ?({_UNIT}))?|({_END}) ?(time|days|months)"
    r"|follow ?up|fup?|(overall )?survival|os|pfs|dfs|rfs|tte|ttp"
)
_BARE = re.compile(rf"([a-z] ?)?time ?\d?( ({_UNIT}))?|t|days|weeks|months|years|duration|stop")
_TIMED = re.compile(rf"time|(^| )({_UNIT}|tenure)( |$)")
_BASELINE = re.compile(
    r"pro ?t|thromb|diag|dx|hospital|icu|stay|los\b|\bage|since|wait|onset|prior|previous|symptom"
    r"|smok|pack|educ|school|bleed|clot|refill|gest|disease dur|diabet|operat|surg|isch|bypass"
)
_PLACEHOLDER = re.compile(r"([a-z]|col|column|var|variable|feat|feature|field|unnamed)? ?\d+")
_EVENT = re.compile(
    r"stat|event|death|died|dead|decease|alive|surviv|mortal|cens|recur|relaps|progress|fail|delta"
)


class _Shape(NamedTuple):
    """How a column's values lie in the rows with the event, and in the others."""

    area: float
    """The ROC AUC with which small values find the events."""
    z: float
    start: float
    """Where the events start, as a share of the others' upper end."""
    onset: float
    """The events' first decile over their median: small when events come from the first day."""
    early: float
    """The others' first decile, as a share of their upper end: few are censored at once."""
    tail: float
    """How far the others trail off: 0.11 at the sharp end of a study, 0.41 in a normal curve."""


def find_follow_up(
    names: Sequence[str], values: Floats, target: str, events: Sequence[Bools]
) -> list[str]:
    """Which of these numeric columns are follow-up times. Each of `events` may be the event."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    positive = np.flatnonzero((low >= 0) & (high > 1)).tolist()
    target_words, *each_words = name_words([target, *(names[at] for at in positive)])
    words = dict(zip(positive, each_words, strict=True))
    indicator = bool(_EVENT.search(target_words))
    found = [at for at in words if _is_named(words[at], values[:, at], events, indicator)]
    if not found:
        # Shares and percentages end sharply too.
        possible = _shorter_for_events(values, events) & (high > 3) & (high != 100)
        words = {at: each for at, each in words.items() if possible[at]}
        found = _unnamed(words, values, events)
    return [names[at] for at in found]


def _is_named(words: str, column: Floats, events: Sequence[Bools], indicator: bool) -> bool:
    """`futime` is enough, `time` needs an event-like target or some evidence, `x_days` more."""
    stated = _STATED.fullmatch(words)
    # An abbreviation has other meanings: OS is also the left eye, and TTP the time to peak.
    if stated and (len(words) > 3 or indicator):
        return len(np.unique(column)) > 4
    bare = stated or _BARE.fullmatch(words)
    if not (bare or _TIMED.search(words)) or _BASELINE.search(words):
        return False
    # Under such a name, the target may as well mark the censored rows.
    shapes = [s for event in events for side in (event, ~event) if (s := _shape(column, side))]
    if not bare:
        return any(_is_censored(shape, doubted=False) for shape in shapes)
    evident = any(s.area >= 0.6 and s.z >= 3 and s.start <= 0.2 for s in shapes)
    return evident or (indicator and len(np.unique(column)) >= MIN_VALUES)


def _unnamed(words: dict[int, str], values: Floats, events: Sequence[Bools]) -> list[int]:
    found, rivals = [], 0
    for at in (at for at in words if not _BASELINE.search(words[at])):
        shapes = [shape for event in events if (shape := _shape(values[:, at], event))]
        rivals += any(shape.area >= 0.72 and shape.start <= 0.2 for shape in shapes)
        if rivals > MAX_RIVALS:
            return []
        # A name that says nothing is no evidence against; `egfr` is.
        doubted = len(events) > 1 or not _PLACEHOLDER.fullmatch(words[at])
        if any(_is_censored(shape, doubted) for shape in shapes):
            found.append(at)
    return found


def _shorter_for_events(values: Floats, events: Sequence[Bools]) -> Bools:
    """A quick sieve: the columns whose mean is well lower in the rows of some event."""
    known = ~np.isnan(values)
    filled, shorter = np.where(known, values, 0), np.zeros(values.shape[1], dtype=bool)
    for event in events:
        ours, others = (
            (side @ filled) / np.maximum(known[side].sum(axis=0), 1) for side in (event, ~event)
        )
        shorter |= ours < 0.8 * others
    return shorter


def _shape(column: Floats, event: Bools) -> _Shape | None:
    """None for a short scale, for many zeros, or for too few rows on either side."""
    event, column = event[~np.isnan(column)], column[~np.isnan(column)]
    cases, others = column[event], column[~event]
    if min(len(cases), len(others)) < 5 or len(np.unique(column)) < MIN_VALUES:
        return None
    first, decile, median = np.quantile(cases, [0.02, 0.1, 0.5])
    bottom, top, end = np.quantile(others, [0.1, 0.9, 0.99])
    if (column == 0).mean() > 0.04 or not (top and median):
        return None
    area = (rankdata(column)[~event].mean() - (len(others) + 1) / 2) / len(cases)
    z = (area - 0.5) * np.sqrt(12 * len(cases) * len(others) / (len(column) + 1))
    tail = (end - top) / max(top - bottom, top / 2)
    return _Shape(float(area), z, first / top, decile / median, bottom / end, tail)


def _is_censored(shape: _Shape, doubted: bool) -> bool:
    if shape.z < 4.5 or shape.early < 0.09:
        return False
    if doubted:
        return (
            shape.area >= 0.8 and shape.start <= 0.05 and shape.onset <= 0.3 and shape.tail <= 0.3
        )
    return shape.area >= 0.72 and shape.start <= 0.08 and shape.onset <= 0.45 and shape.tail <= 0.7
