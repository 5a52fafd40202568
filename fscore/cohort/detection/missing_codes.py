"""Find the numbers that stand for "not measured", such as -1 in a pH or 999 in an age."""

import numpy as np

from fscore.arrays import Bools, Floats, Ints

_NINES = [10**digits - 1 for digits in range(3, 10)]
_LONG = [
    *(nines - less for nines in _NINES for less in (0, 1, 2)),
    *(nines // 9 * digit for nines in _NINES for digit in (6, 7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 888.8, 32767, 65535),
]
LONG_CODES = np.array([*_LONG, *(-code for code in _LONG), -32768])
"""Too odd to repeat by chance."""
CODES = np.array([*LONG_CODES, *range(-9, 0), -99, -98, -88, -77, 7, 8, 9, 77, 88, 97, 98, 99])
"""Zero is not here, because it is so often real."""
MIN_ROWS = 3
MANY_VALUES = 20
MAX_CODES = 4
"""At each end of a column."""
REMOTE = 10
"""Any value that repeats this many times the column's range away from it is a code."""


def find_missing_codes(values: Floats) -> dict[int, list[int | float]]:
    """The codes in each column of [rows, columns] that has any."""
    found = {}
    for column in np.flatnonzero(_suspects(values)).tolist():
        present = values[:, column][~np.isnan(values[:, column])]
        if codes := _codes(*np.unique(present, return_counts=True)):
            found[column] = [int(code) if code.is_integer() else code for code in codes]
    return found


def _suspects(values: Floats) -> Bools:
    """The columns with an end that is a code or is far out, or with a long code that repeats."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    inner = np.where((values > low) & (values < high), values, np.nan)
    width = np.fmax.reduce(inner) - np.fmin.reduce(inner)
    spiked = sum((values == code).sum(axis=0) for code in (888, 999, 9999, -999)) > MIN_ROWS
    remote = (width > 0) & (high - low > REMOTE * width)
    suspects: Bools = np.isin(low, CODES) | np.isin(high, CODES) | remote
    return suspects | spiked


def _codes(levels: Floats, counts: Ints) -> list[float]:
    """Set aside the ends that are written like codes, and take back each that is near the rest."""
    written = np.isin(levels, CODES)
    start = min(MAX_CODES, int(np.cumprod(written & (levels < 0)).sum()))
    stop = len(levels) - min(MAX_CODES, int(np.cumprod((written & (levels > 0))[::-1]).sum()))
    if stop - start < 2:
        return []
    while start and not _lies_below(levels[:stop], counts[:stop], start):
        start -= 1
    while stop < len(levels) and not _lies_above(levels[start:], counts[start:], stop - start):
        stop += 1
    rest = slice(start, stop)
    codes = np.ones(len(levels), dtype=bool)
    codes[rest] = _spikes(levels[rest], counts[rest])
    found: list[float] = levels[codes].tolist()
    return found


def _lies_below(levels: Floats, counts: Ints, start: int) -> bool:
    """Whether the negative values before `start` stand apart from the rest."""
    code, rest, rows = levels[start - 1], levels[start:], counts[:start].sum()
    gap, width, steps = rest[0] - code, rest[-1] - rest[0], np.diff(rest)
    if rows < MIN_ROWS:
        return bool((code in LONG_CODES or rest[0] > 0) and gap > 3 * width)
    if counts[:start].min() == 1 and code not in LONG_CODES and gap < width:
        return False
    if rest[0] < 0:
        return bool(gap > max(width / 2, 3 * steps.max()))
    # The only negative value of a column is a code, unless it continues a scale such as -1, 0, 1.
    skips = gap >= (2 if len(rest) >= 5 else 3) * min(1.0, float(np.median(steps)))
    towers = len(rest) >= MANY_VALUES and rows > 2 * counts[start : start + 5].max()
    return bool(skips or towers)


def _lies_above(levels: Floats, counts: Ints, stop: int) -> bool:
    """Whether the values from `stop` on stand apart. A cap has values just below it."""
    code, rest, rows = levels[stop], levels[:stop], counts[stop:].sum()
    gap, width, steps = code - rest[-1], rest[-1] - rest[0], np.diff(rest)
    if rows < MIN_ROWS:
        return bool(code in LONG_CODES and gap > 3 * width / rows**2)
    if code < 10:
        return bool(9 in levels[stop:] and gap >= max(3, 0.75 * width) and (steps == 1).all())
    return bool(gap > max(0.2, 1.5 / rows) * width and gap > 2 * np.median(steps))


def _spikes(levels: Floats, counts: Ints) -> Bools:
    """Long codes that tower over the values on both sides, and ends that are very far out."""
    spikes = np.zeros(len(levels), dtype=bool)
    if len(levels) < MANY_VALUES:
        return spikes
    for at in np.flatnonzero(np.isin(levels[1:-1], LONG_CODES)) + 1:
        around = np.r_[counts[max(0, at - 3) : at], counts[at + 1 : at + 4]]
        spikes[at] = counts[at] >= 5 * around.max()
    remote = np.diff(levels)[[0, -1]] > REMOTE * (levels[-2] - levels[1])
    spikes[[0, -1]] = remote & (counts[[0, -1]] >= MIN_ROWS) & (levels[[0, -1]] != 0)
    return spikes
