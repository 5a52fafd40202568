"""Find the columns that were computed from an outcome's number, such as its log or a cut of it."""

import numpy as np
import pandas as pd

from fscore.arrays import Bools, Floats

MIN_ROWS = 8
"""Outside a column's commonest value. So many fall in order by luck once in millions."""
MIN_AMOUNTS = 5
FEW_VALUES = 10
SHARED_TIES = 0.25
"""Rounding may put rows of one amount on both sides of a cut, but not more than this share."""
WIDE_GAP = 2.5


def find_derived(values: Floats, categorical: Bools, amounts: Floats) -> list[int]:
    """The columns that never fall, or never rise, as the amount rises."""
    order = np.argsort(amounts, kind="stable")
    amounts, values = amounts[order], values[order]
    for column in np.flatnonzero(categorical).tolist():
        values[:, column] = pd.Series(amounts).groupby(values[:, column]).transform("mean")
    starts = np.flatnonzero(np.r_[True, np.diff(amounts) > 0])
    if len(starts) < MIN_AMOUNTS:
        return []
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    falls = (np.fmax.accumulate(high)[:-1] > low[1:]).any(axis=0)
    rises = (np.fmin.accumulate(low)[:-1] < high[1:]).any(axis=0)
    tied = np.diff(np.r_[starts, len(amounts)]) @ (low < high)
    ordered = np.flatnonzero(falls != rises).tolist()
    return [at for at in ordered if _is_derived(values[:, at], amounts, tied[at])]


def _is_derived(column: Floats, amounts: Floats, tied: int) -> bool:
    """Both are in the order of the amounts. `tied` rows share an amount but not a value."""
    column, amounts = column[known := ~np.isnan(column)], amounts[known]
    counts = np.unique(column, return_counts=True)[1]
    if (varied := len(column) - int(counts.max())) < MIN_ROWS:
        return False
    if len(counts) > FEW_VALUES:
        return len(np.unique(amounts)) >= MIN_AMOUNTS
    cuts = np.flatnonzero(np.diff(column)) + 1
    return tied <= SHARED_TIES * varied and not any(_is_gap(amounts, cut) for cut in cuts.tolist())


def _is_gap(amounts: Floats, cut: int) -> bool:
    """A strong cause parts the amounts into heaps, whereas a cut falls where they run on."""
    places = np.clip(cut + MIN_ROWS * np.array([-3, -1, 1, 3]), 0, len(amounts) - 1)
    below, across, above = np.diff(amounts[places])
    steps = np.diff(np.unique(amounts))
    return bool(across > WIDE_GAP * max(below, above, np.median(steps)))
