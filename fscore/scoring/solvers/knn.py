"""The compiled k-nearest-neighbour scorer.

Rows are laid out fold by fold and cut into tiles of `LANES`. The distances between two tiles are
computed once, in registers, and offered to the rows of both, so no table of distances exists.

A candidate is one integer key: the leading bits of its squared distance as a float, then its
place in the order of arrival, then its class. The k smallest keys are kept by `min` and `max`
alone. Rows arrive shuffled, so among equally distant ones neither class nor file order decides.

Other outcomes have no class. There the places in the keys tell which rows the neighbours are.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.kernel import inlined, kernel
from fscore.compiled.lanes import LANES, aligned, load, store
from fscore.scoring.design import Design, Split
from fscore.scoring.solvers.tallies import SplitTallies

_FAR = 2**31 - 1
"""The key of a row that may not vote."""
_WIDE = 64
"""Past this many columns, values are rounded to 16 bits, which doubles the rate. The rounding
errors average out over the columns, to about 1e-4 of a distance."""
_DIAMETER = 32_000
"""The longest distance after that rounding: every gap fits 16 bits, and the squared sum 31."""


class _Layout(NamedTuple):
    """Rows in slots, where each row's neighbours come from the folds other than its own."""

    table: Floats
    """Column, tile, lane."""
    lows: Floats
    spans: Floats
    """Each column's least value, and its range."""
    folds: Ints
    tags: Ints
    """Tile, lane: each slot's fold, and the low bits of its key."""
    outputs: Ints
    voters: Ints
    """For each slot that is predicted (they come first): its row of the result, and its k."""
    tallies: Floats
    """Fold, slot, tally: what the neighbours of that fold's rows average. Empty for classes."""
    label_bits: int
    tag_bits: int


class KnnScorer:
    def __init__(self, design: Design, splits: Sequence[Split], k: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        tests = [split.test for split in splits]
        starts = np.cumsum([0, *map(len, tests)])
        self._tallies = None if design.has_classes else SplitTallies(design, splits)
        gaps = self._tallies.gaps if self._tallies else np.empty((0, len(design.y), 0), np.float32)
        if _is_partition(splits):
            self._layouts = [_lay_out(design, tests, gaps, range(starts[-1]), k, rng)]
        else:
            self._layouts = [
                _lay_out(design, [test, train], gaps[s : s + 1], range(*starts[s : s + 2]), k, rng)
                for s, (train, test) in enumerate(splits)
            ]
        self._k, self._owners = k, design.owners
        self._shape = starts[-1], gaps.shape[2] or design.outputs

    def __call__(self, masks: Bools) -> Floats:
        means = np.zeros((len(masks), *self._shape), np.float32)
        for layout in self._layouts:
            _score(np.ascontiguousarray(masks), self._owners, layout, self._k, means)
        return self._tallies.predict(means) if self._tallies else means


def _is_partition(splits: Sequence[Split]) -> bool:
    """Whether each split trains on exactly the rows that the others test."""
    tested = np.sort(np.concatenate([split.test for split in splits]))
    return all(np.array_equal(np.sort(np.concatenate(split)), tested) for split in splits)


def _lay_out(
    design: Design, parts: list[Ints], tallies: Floats, outputs: range, k: int, rng: Generator
) -> _Layout:
    sizes = np.array([len(part) for part in parts])
    folds = np.repeat(np.arange(len(parts), dtype=np.int32), sizes)
    order = np.argsort(folds + rng.random(len(folds)))
    padding = -len(order) % LANES
    slots = np.concatenate(parts)[np.pad(order, (0, padding), "edge")]
    table = lanes.by_column(design.x, slots)
    lows = table.min(axis=(1, 2))
    label_bits = (int(design.outputs) - 1).bit_length()
    tags = (k + np.arange(len(slots)) % LANES) << label_bits
    tags |= 0 if len(tallies) else design.y[slots]
    tags[len(order) :] = _FAR
    return _Layout(
        table,
        lows,
        table.max(axis=(1, 2)) - lows,
        np.pad(folds, (0, padding), "edge").reshape(-1, LANES),
        tags.astype(np.int32).reshape(-1, LANES),
        outputs.start + order[: len(outputs)],
        np.minimum(k, len(order) - sizes[folds[: len(outputs)]]),
        tallies.take(slots, axis=1),
        label_bits,
        label_bits + (k + LANES - 1).bit_length(),
    )


@kernel
def _score(masks: Bools, owners: Ints, layout: _Layout, k: int, risks: Floats) -> None:
    tiles = len(layout.folds)
    columns = np.empty(len(owners), np.int64)
    held = aligned(2 * tiles * k * LANES).view(np.int32).reshape(2, tiles, k, LANES)
    nearest, slots = held[0], held[1]
    room = aligned(0)
    for number in range(len(masks)):
        width = _chosen_columns(masks[number], owners, columns)
        steps = width if width <= _WIDE else (width + 1) // 2
        size = tiles * steps * LANES
        if size > len(room):
            room = aligned(size + size // 4)
        panel = room[:size].reshape(tiles, steps, LANES)
        nearest.fill(_FAR)
        if width <= _WIDE:
            for step in range(steps):
                for tile in range(tiles):
                    store(panel, (tile, step), load(layout.table, (columns[step], tile)))
            _search(panel, layout, nearest, slots)
        else:
            pairs = panel.view(np.int32)
            _round(layout, columns[:width], pairs)
            _search(pairs, layout, nearest, slots)
        if len(layout.tallies):
            _average(layout, slots, risks[number])
        else:
            _vote(layout, nearest, risks[number])


@inlined
def _chosen_columns(mask: Bools, owners: Ints, columns: Ints) -> int:
    """Write the design columns that a mask keeps to the start of `columns`, and count them."""
    count = 0
    for column in range(len(owners)):
        columns[count] = column
        count += mask[owners[column]]
    return count


@inlined
def _round(layout: _Layout, columns: Ints, pairs: Ints) -> None:
    """Put the columns on one grid of 16-bit integers, two columns to a lane."""
    diagonal = 1e-30
    for column in columns:
        diagonal += np.float64(layout.spans[column]) ** 2
    scale = _DIAMETER / np.sqrt(diagonal)
    for step in range(pairs.shape[1]):
        first, second = columns[2 * step], columns[min(2 * step + 1, len(columns) - 1)]
        second_scale = scale if first != second else 0.0
        first_low, second_low = layout.lows[first], layout.lows[second]
        for tile in range(len(pairs)):
            low = (load(layout.table, (first, tile)) - first_low) * scale + 0.5
            high = (load(layout.table, (second, tile)) - second_low) * second_scale + 0.5
            store(pairs, (tile, step), lanes.to_ints(high) << 16 | lanes.to_ints(low))


@inlined
def _search(panel: Any, layout: _Layout, nearest: Ints, slots: Ints) -> None:
    folds = layout.folds
    asking = (len(layout.outputs) + LANES - 1) // LANES
    for ours in range(asking):
        for theirs in range(ours, len(folds)):
            if folds[ours, 0] == folds[theirs, LANES - 1]:
                continue
            sums = lanes.registers(lanes.zeros_like(panel))
            for step in range(panel.shape[1]):
                values = load(panel, (ours, step))
                for row in range(LANES):
                    sums[row] = sums[row] + lanes.squared_gap(values, panel[theirs, step, row])
            distances = lanes.registers(lanes.zeros_like(folds))
            for row in range(LANES):
                distances[row] = lanes.to_bits(lanes.to_floats(sums[row])) & -1 << layout.tag_bits
            if folds[ours, LANES - 1] >= folds[theirs, 0]:
                for row in range(LANES):
                    distances[row] = lanes.where_equal(
                        load(folds, ours), folds[theirs, row], _FAR, distances[row]
                    )
            _offer(distances, layout, theirs, ours, nearest)
            if ours < theirs < asking:
                lanes.transpose(distances)
                _offer(distances, layout, ours, theirs, nearest)
            if len(layout.tallies):
                _trace(theirs, layout.tag_bits, nearest[ours], slots[ours])
                if ours < theirs < asking:
                    _trace(ours, layout.tag_bits, nearest[theirs], slots[theirs])


@inlined
def _offer(distances: Any, layout: _Layout, source: int, target: int, nearest: Ints) -> None:
    """Merge the rows of tile `source` into the sorted neighbours of each row of `target`."""
    keys = lanes.registers(distances[0])
    for row in range(LANES):
        keys[row] = distances[row] | layout.tags[source, row]
    place = (1 << layout.tag_bits) - (1 << layout.label_bits)
    for rank in range(nearest.shape[1]):
        # Those already held take the places 0 to k - 1, ahead of every newcomer.
        held = load(nearest, (target, rank)) & ~place | rank << layout.label_bits
        for row in range(LANES):
            held, keys[row] = min(held, keys[row]), max(held, keys[row])
        store(nearest, (target, rank), held)


@inlined
def _trace(source: int, tag_bits: int, nearest: Ints, slots: Ints) -> None:
    """After an offer from tile `source`, move each neighbour's slot to its new rank."""
    k = len(nearest)
    for rank in range(k - 1, -1, -1):
        place = load(nearest, rank) & (1 << tag_bits) - 1
        slot = place + (source * LANES - k)
        for before in range(max(rank - LANES, 0), rank + 1):
            slot = lanes.where_equal(place, before, load(slots, before), slot)
        store(slots, rank, slot)


@inlined
def _average(layout: _Layout, slots: Ints, means: Floats) -> None:
    for slot in range(len(layout.outputs)):
        tile, lane, voters = slot // LANES, slot % LANES, layout.voters[slot]
        tallies = layout.tallies[layout.folds[tile, lane]]
        for tally in range(means.shape[1]):
            total = np.float32(0)
            for rank in range(voters):
                total += tallies[slots[tile, rank, lane], tally]
            means[layout.outputs[slot], tally] = total / np.float32(voters)


@inlined
def _vote(layout: _Layout, nearest: Ints, risks: Floats) -> None:
    label = (1 << layout.label_bits) - 1
    for slot in range(len(layout.outputs)):
        row, voters = layout.outputs[slot], layout.voters[slot]
        for rank in range(voters):
            risks[row, nearest[slot // LANES, rank, slot % LANES] & label] += 1
        for c in range(risks.shape[1]):
            risks[row, c] /= np.float32(voters)
