"""The kernels of ridge regression. Each lane of a vector belongs to a split.

The moments are the sums of products of `[1, x, y]` over a split's training rows. Factorising them
as `L D L'`, with the penalty added for `x`, centres the columns and does the forward substitution
too. The last row of `L` is then one back substitution from the coefficients.
"""

from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.kernel import inlined, kernel
from fscore.compiled.lanes import DOUBLES, LANES, aligned, load, store

_WIDTH = 4
_HEIGHT = LANES // _WIDTH
"""The block of a matrix that is summed in registers."""


class Rows(NamedTuple):
    """A design's rows in slots, so that those which the same splits train on form a run."""

    table: Floats
    """Column, slot."""
    centres: Floats
    y: Floats
    level: float
    """What was taken off `y`."""
    runs: Ints
    """Where each begins, which is at a multiple of `DOUBLES`, and where it ends."""
    weights: Floats
    """Run, group of splits, lane: how often the split trains on the run's rows."""
    tests: Ints
    bounds: Ints
    """The slots of the splits' test rows end to end, and where each split's begin."""


@kernel
def moments(rows: Rows, chosen: Ints) -> Floats:
    """The lower triangle for these columns, as (group of splits, row, column, lane)."""
    size, groups = _padded(len(chosen) + 2), rows.weights.shape[1]
    longest = 0
    for start, end in rows.runs:
        longest = max(longest, (end - start + DOUBLES - 1) // DOUBLES)
    sums: Floats = _room(groups, size, size)
    panel = _room(1, size, longest)[0]
    _sum_moments(rows, chosen, panel, panel.reshape(size, -1), sums)
    return sums


@kernel
def score(
    rows: Rows, known: Floats, masks: Bools, penalties: Floats, widest: int, out: Floats
) -> Ints:
    """Write the test rows' amounts for masks of design columns, and return those past `widest`.

    `known` are the moments of all columns, or are empty.
    """
    chosen, sums = np.empty(masks.shape[1], np.int64), np.empty(len(rows.y))
    left, skipped = np.empty(len(masks), np.int64), 0
    for number in range(len(masks)):
        width = 0
        for column in range(len(chosen)):
            chosen[width] = column
            width += masks[number, column]
        if width > widest:
            left[skipped], skipped = number, skipped + 1
            continue
        size = _padded(width + 2)
        if len(known):
            systems = _room(len(known), size, size)
            _gather(known, chosen[:width], len(chosen), systems)
        else:
            systems = moments(rows, chosen[:width])
        work = _room(1, _HEIGHT + 1, size)[0]
        for group, system in enumerate(systems):
            for i in range(1, width + 1):
                store(system, (i, i), load(system, (i, i)) + penalties[number])
            _factorise(system, min(penalties[number], 1.0), work)
            _substitute(system, width + 1)
            _predict(rows, group, chosen[:width], system[width + 1], sums, out[number])
    return left[:skipped]


@kernel
def _room(first: int, second: int, third: int) -> Floats:
    room: Floats = aligned(first * second * third * LANES).view(np.float64)
    return room.reshape(first, second, third, DOUBLES)


@inlined
def _padded(size: int) -> int:
    return size + -size % _WIDTH


@inlined
def _sum_moments(rows: Rows, chosen: Ints, panel: Floats, lines: Floats, sums: Floats) -> None:
    """`panel` and `lines` are the same room for a run, with and without an axis of lanes."""
    size = len(panel)
    for group in range(len(sums)):
        for i in range(size):
            for j in range(_padded(i + 1)):
                store(sums, (group, i, j), 0.0)
    for run in range(len(rows.runs)):
        tiles = _fill(rows, chosen, rows.runs[run, 0], rows.runs[run, 1], lines)
        for top in range(0, size, _HEIGHT):
            for left in range(0, top + _HEIGHT, _WIDTH):
                block = lanes.registers(lanes.zeros_like(panel))
                for tile in range(tiles):
                    for cell in range(LANES):
                        values = load(panel, (top + cell // _WIDTH, tile))
                        others = load(panel, (left + cell % _WIDTH, tile))
                        block[cell] = block[cell] + values * others
                for group in range(len(sums)):
                    weights = load(rows.weights, (run, group))
                    for cell in range(LANES):
                        place = group, top + cell // _WIDTH, left + cell % _WIDTH
                        store(sums, place, load(sums, place) + weights * lanes.total(block[cell]))


@inlined
def _fill(rows: Rows, chosen: Ints, start: int, end: int, lines: Floats) -> int:
    """Write a run's `[1, x, y]`, padded with zeros, and return the number of its tiles."""
    count, tiles = end - start, (end - start + DOUBLES - 1) // DOUBLES
    for i, line in enumerate(lines):
        store(line[(tiles - 1) * DOUBLES :], (), 0.0)
        if 0 < i <= len(chosen):
            values, centre = rows.table[chosen[i - 1], start:end], rows.centres[chosen[i - 1]]
            for slot in range(count):
                line[slot] = values[slot] - centre
        else:
            for slot in range(count):
                line[slot] = rows.y[start + slot] if i else 1.0
    return tiles


@inlined
def _gather(known: Floats, chosen: Ints, columns: int, systems: Floats) -> None:
    """The moments of some columns. Those of `y` also fill the rows that pad them."""
    for group in range(len(known)):
        for i in range(systems.shape[1]):
            source = known[
                group, 0 if i == 0 else 1 + (chosen[i - 1] if i <= len(chosen) else columns)
            ]
            store(systems, (group, i, 0), load(source, 0))
            for j in range(min(i, len(chosen))):
                store(systems, (group, i, j + 1), load(source, 1 + chosen[j]))
            for j in range(min(i, len(chosen)) + 1, _padded(i + 1)):
                store(systems, (group, i, j), 0.0)


@inlined
def _factorise(system: Floats, least: float, work: Floats) -> None:
    """`L` replaces the lower triangle. No pivot is below `least`, even by rounding.

    `work` holds `L D` for the rows in hand, and then the inverse of `D`.
    """
    for top in range(0, len(system), _HEIGHT):
        for left in range(0, top + _HEIGHT, _WIDTH):
            block = lanes.registers(lanes.zeros_like(system))
            for k in range(left):
                for cell in range(LANES):
                    above = load(system, (left + cell % _WIDTH, k))
                    block[cell] = block[cell] + load(work, (cell // _WIDTH, k)) * above
            for cell in range(LANES):
                i, j = cell // _WIDTH, left + cell % _WIDTH
                store(work, (i, j), load(system, (top + i, j)) - block[cell])
            for j in range(left, min(left + _WIDTH, top + _HEIGHT)):
                for i in range(max(j - top, 0), _HEIGHT):
                    rest = load(work, (i, j))
                    for k in range(left, j):
                        rest = rest - load(work, (i, k)) * load(system, (j, k))
                    if top + i == j:
                        store(work, (_HEIGHT, j), (lanes.zeros_like(rest) + 1.0) / max(rest, least))
                    store(work, (i, j), rest)
                    store(system, (top + i, j), rest * load(work, (_HEIGHT, j)))


@inlined
def _substitute(system: Floats, last: int) -> None:
    """The coefficients replace row `last`."""
    for i in range(last - 1, 0, -1):
        known = load(system, (last, i))
        for j in range(i):
            store(system, (last, j), load(system, (last, j)) - load(system, (i, j)) * known)


@inlined
def _predict(
    rows: Rows, group: int, chosen: Ints, coefficients: Floats, sums: Floats, out: Floats
) -> None:
    """For each split of a group. A fold's test rows lie side by side, so their sums vectorise."""
    bounds = rows.bounds[group * DOUBLES : (group + 1) * DOUBLES + 1]
    for lane in range(len(bounds) - 1):
        tests = rows.tests[bounds[lane] : bounds[lane + 1]]
        start, end = len(sums), 0
        for slot in tests:
            start, end = min(start, slot), max(end, slot + 1)
        span, intercept = sums[start:end], rows.level + coefficients[0, lane]
        span.fill(0)
        for i, column in enumerate(chosen):
            weight, values = coefficients[1 + i, lane], rows.table[column, start:end]
            intercept -= weight * rows.centres[column]
            for slot in range(len(span)):
                span[slot] += weight * values[slot]
        for place, slot in enumerate(tests):
            out[bounds[lane] + place, 0] = intercept + sums[np.uint64(slot)]
