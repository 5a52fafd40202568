"""Refuse a table whose incomplete rows are the censored ones. Without them every risk is wrong."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Ints
from fscore.errors import InputError

MIN_BLANKS = 5
LOPSIDED = 0.6
"""So much more often may the time be missing for one status than for another."""


class StatusColumn(NamedTuple):
    name: str
    codes: Ints
    levels: list[str]
    endings: Collection[str]
    """The levels that are known to be the event or to compete with it."""


def check_blanks(status: StatusColumn, time: str, stated: Bools, timed: Bools) -> None:
    """`stated` are the rows of one table that have a status, and `timed` those that have a time."""
    name, codes, levels, endings = status
    rows = np.bincount(codes[stated], minlength=len(levels))
    untimed = np.bincount(codes[stated & ~timed], minlength=len(levels))
    shares = (untimed / np.maximum(rows, 1))[common := rows >= MIN_BLANKS]
    if len(shares) and np.ptp(shares) >= LOPSIDED:
        level = levels[np.flatnonzero(common)[shares.argmax()]]
        raise InputError(
            "time_missing",
            f"time: {time!r} is missing in {shares.max():.0%} of the rows where {name!r} is "
            f"{level!r}, and leaving those out would distort every risk. A patient without the "
            "event needs a time too: that of their last contact.",
        )
    present, blanks = {levels[at] for at in np.flatnonzero(rows)}, (timed & (codes < 0)).sum()
    if present and present <= set(endings) and blanks >= MIN_BLANKS:
        raise InputError(
            "status_missing",
            f"target: {name!r} calls nobody censored, and is blank in {blanks:,} rows that have a "
            "time. Write 0 where a blank means censored, or remove those rows.",
        )
