"""The compiled random forest: a scorer, and the importance of each feature.

Columns are cut into quantile bins once. A split is then a histogram and one vectorised scan of
it. No tree is stored: test rows descend while it grows, and a branch that none takes is not grown.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.draws import Stream, draw
from fscore.compiled.kernel import inlined, kernel
from fscore.compiled.lanes import LANES, aligned, load, store
from fscore.scoring.design import Design, Split

_BINS = 64
_GROUP = 4
"""Columns counted in one pass. Alone, each addition to a busy bin would wait for the last."""
_DRAWS_PER_ROW = 1.58
"""The mean number of times that a bootstrap draws a row that it draws at all: 1 / (1 - 1 / e)."""


class ForestSettings(Protocol):
    @property
    def trees(self) -> int: ...
    @property
    def max_depth(self) -> int: ...
    @property
    def min_leaf(self) -> int: ...


class _Forest(NamedTuple):
    """What every mask shares."""

    bins: Ints
    """Column, row."""
    levels: Ints
    """The bins that each column uses."""
    y: Ints
    trees: int
    max_depth: int
    min_draws: int
    """The least weight of a leaf."""


class _Tree(NamedTuple):
    """The working memory of a growing tree."""

    sample: Ints
    """The rows drawn, a node's side by side: `row << 32 | class << 16 | draws`."""
    asked: Ints
    """The test rows, likewise: `row << 32 | place in the result`."""
    spare: Ints
    columns: Ints
    cells: Ints
    histograms: Ints
    """The draws in each bin, flat and as (class, column, vector, lane). Zeros between uses."""
    running: Ints
    """Class, vector, lane: the draws up to each bin of the column last scanned."""
    nodes: Ints
    counts: Ints
    """A stack of nodes: ranges of `sample` and `asked`, and depth; and draws of each class."""
    stream: Stream


class ForestScorer:
    def __init__(
        self, design: Design, splits: Sequence[Split], forest: ForestSettings, seed: int
    ) -> None:
        self._forest = _plant(design, forest)
        self._owners, self._classes = design.owners, design.outputs
        self._splits = [Split(*(np.array(rows, np.int64) for rows in split)) for split in splits]
        self._seeds = _seeds(seed, len(splits))

    def __call__(self, masks: Bools) -> Floats:
        ends = np.cumsum([len(split.test) for split in self._splits])
        risks = np.zeros((len(masks), ends[-1], self._classes), np.float32)
        for kept, out in zip(masks.take(self._owners, axis=1), risks, strict=True):
            for (train, test), end, seed in zip(self._splits, ends, self._seeds, strict=True):
                votes = out[end - len(test) : end]
                _grow(self._forest, kept.nonzero()[0], train, test, seed, votes, np.empty(0))
        risks /= risks.sum(axis=2, keepdims=True)
        return risks


def importances(design: Design, forest: ForestSettings, seed: int) -> Floats:
    """Each feature's share of the Gini impurity that a forest on all the rows removes."""
    rows, gains = np.arange(len(design.y)), np.zeros(design.x.shape[1])
    votes = np.empty((0, design.outputs), np.float32)
    columns = np.arange(len(gains))
    _grow(_plant(design, forest), columns, rows, rows[:0], _seeds(seed, 1)[0], votes, gains)
    return np.add.reduceat(gains, design.starts[:-1]) / (gains.sum() or 1.0)


def _seeds(seed: int, count: int) -> Ints:
    return np.random.default_rng(seed).integers(2**63, size=count)


def _plant(design: Design, forest: ForestSettings) -> _Forest:
    columns = np.array(design.x.T, order="C")
    return _Forest(
        *_cut(columns, np.sort(columns)),
        design.y.astype(np.int64),
        forest.trees,
        forest.max_depth,
        round(1 + (forest.min_leaf - 1) * _DRAWS_PER_ROW),
    )


@kernel
def _cut(columns: Floats, ordered: Floats) -> tuple[Ints, Ints]:
    """Bins of near-equal counts that never part equal values; few values get a bin each."""
    rows = columns.shape[1]
    bins, levels = np.empty(columns.shape, np.int8), np.empty(len(columns), np.int64)
    edges = np.empty(_BINS, np.float32)
    for column in range(len(columns)):
        # `steps` counts the changes of value still ahead; the open bin began at row `opened`.
        values, steps, used, opened = ordered[column], 0, 1, 0
        for row in range(1, rows):
            steps += values[row] > values[row - 1]
        edges.fill(np.inf)
        for row in range(1, rows):
            if values[row] > values[row - 1]:
                left = _BINS - used
                if left and (steps <= left or (row - opened) * (left + 1) >= rows - opened):
                    edges[used], used, opened = values[row], used + 1, row
                steps -= 1
        levels[column] = used
        for row in range(rows):
            found = 0
            for half in (32, 16, 8, 4, 2, 1):
                found += half * (columns[column, row] >= edges[found + half])
            bins[column, row] = found
    return bins, levels


@kernel
def _grow(
    forest: _Forest, columns: Ints, train: Ints, test: Ints, seed: int, votes: Floats, gains: Floats
) -> None:
    """Add each tree's leaf shares to the test rows' `votes`, and its splits to `gains`, if any."""
    classes, vectors = votes.shape[1], _BINS // LANES
    room = aligned((_GROUP + 1) * classes * _BINS).view(np.int32).reshape(_GROUP + 1, -1)
    room.fill(0)
    tree = _Tree(
        np.empty(len(train), np.int64),
        np.empty(len(test), np.int64),
        np.empty(max(len(train), len(test)), np.int64),
        columns,
        room.ravel(),
        room[:_GROUP].reshape(classes, _GROUP, vectors, LANES),
        room[_GROUP].reshape(classes, vectors, LANES),
        np.empty((forest.max_depth + 2, 5), np.int64),
        np.empty((forest.max_depth + 2, classes), np.int32),
        np.empty(1, np.uint64),
    )
    for place in range(len(test)):
        tree.asked[place] = test[place] << 32 | place
    for number in range(forest.trees):
        # Every mask gets the same bootstraps, so that masks differ by their columns alone.
        tree.stream[0] = seed + number
        _descend(forest, tree, _bootstrap(forest, tree, train), votes, gains)


@inlined
def _bootstrap(forest: _Forest, tree: _Tree, train: Ints) -> int:
    """Fill the root, and return how many distinct rows it has."""
    draws, size = tree.spare, 0
    draws.fill(0)
    tree.counts[0].fill(0)
    for _ in range(len(train)):
        draws[draw(tree.stream, len(train))] += 1
    for place, row in enumerate(train):
        tree.sample[size] = row << 32 | forest.y[row] << 16 | draws[place]
        tree.counts[0, forest.y[row]] += draws[place]
        size += draws[place] > 0
    return size


@inlined
def _descend(forest: _Forest, tree: _Tree, size: int, votes: Floats, gains: Floats) -> None:
    top = _push(tree.nodes, 0, (0, size, 0, len(tree.asked), 0))
    while top:
        top -= 1
        start, end, first, last, depth = tree.nodes[top]
        if first == last and not len(gains):
            continue
        sample, asked, counts = tree.sample[start:end], tree.asked[first:last], tree.counts[top]
        weight = squares = 0
        for count in counts:
            weight, squares = weight + count, squares + count * count
        column, cut, gain = -1, 0, 0.0
        if depth < forest.max_depth and squares < weight**2 and weight >= 2 * forest.min_draws:
            column, cut, gain = _choose(forest, tree, sample, top, (weight, squares / weight))
        if column < 0:
            _vote(asked, counts, weight, votes)
            continue
        if len(gains):
            gains[column] += gain
        middle, above = _partition(sample, forest.bins[column], cut, tree.spare)
        # Unseen values part halfway between the two sides; a tie goes either way.
        halfway = (cut + above - (end & 1)) // 2
        divide, _ = _partition(asked, forest.bins[column], halfway, tree.spare)
        for c in range(len(counts)):
            counts[c] -= tree.counts[top + 1, c]
        top = _push(tree.nodes, top, (start + middle, end, first + divide, last, depth + 1))
        top = _push(tree.nodes, top, (start, start + middle, first, first + divide, depth + 1))


@inlined
def _push(nodes: Ints, top: int, node: tuple[int, ...]) -> int:
    for field in range(5):
        nodes[top, field] = node[field]
    return top + 1


@inlined
def _vote(asked: Ints, counts: Ints, weight: int, votes: Floats) -> None:
    for c, count in enumerate(counts):
        if count:
            share = np.float32(count / weight)
            for item in asked:
                votes[item & 0xFFFFFFFF, c] += share


@inlined
def _choose(
    forest: _Forest, tree: _Tree, sample: Ints, node: int, whole: tuple[int, float]
) -> tuple[int, int, float]:
    """The best cut of sqrt(columns) random columns, or of more until one of them can be cut.

    `whole` is the node's draws and purity. The left side's counts go on the stack above it.
    """
    columns, enough = tree.columns, int(np.sqrt(len(tree.columns)))
    chosen, best, cut, tried = -1, 0, 0, 0
    while tried < enough or (not best and tried < len(columns)):
        group = columns[tried : tried + min(max(enough - tried, 1), _GROUP)]
        for place in range(tried, tried + len(group)):
            pick = place + draw(tree.stream, len(columns) - place)
            columns[place], columns[pick] = columns[pick], columns[place]
        tried += len(group)
        _count(forest.bins, group, sample, tree.cells)
        for slot, column in enumerate(group):
            vectors = (forest.levels[column] + LANES - 1) // LANES
            key = _scan(tree, slot, vectors, tree.counts[node], whole, forest.min_draws)
            if key & -_BINS > best:
                chosen, best, cut = column, key & -_BINS, ~key & _BINS - 1
                for c in range(len(tree.running)):
                    # The scan skips classes that the node lacks, and leaves old sums there.
                    left = tree.running[c, cut // LANES, cut % LANES]
                    tree.counts[node + 1, c] = min(left, tree.counts[node, c])
    return chosen, cut, float(np.int32(best).view(np.float32))


@inlined
def _count(bins: Ints, group: Ints, sample: Ints, cells: Ints) -> None:
    """Fill a histogram for each column of the group. Its empty slots get zeros."""
    last = len(group) - 1
    a, b, c, d = group[0], group[min(1, last)], group[min(2, last)], group[last]
    columns = bins[a], bins[b], bins[c], bins[d]
    for item in sample:
        row, first = np.uint64(item >> 32), (item >> 16 & 0xFFFF) * _GROUP
        for slot in range(_GROUP):
            cell = (first + slot) * _BINS + (columns[slot][row] & _BINS - 1)
            cells[cell] += item & (0xFFFF if slot <= last else 0)


@inlined
def _scan(
    tree: _Tree, slot: int, vectors: int, counts: Ints, whole: tuple[int, float], min_draws: int
) -> int:
    """A histogram's best cut, or 0: the bits of its gain, ending in the complement of its bin.

    The gain in Gini purity is that of the two sides less the node's, each `sum(n**2) / sum(n)`
    over the draws `n` of its classes.
    """
    weight, purity = whole
    best = lanes.zeros_like(tree.running)
    complements = lanes.running_sum(best - 1) + _BINS
    for vector in range(vectors):
        size = lefts = rights = lanes.to_floats(lanes.zeros_like(best))
        for c, count in enumerate(counts):
            if count:
                running = lanes.running_sum(load(tree.histograms, (c, slot, vector)))
                if vector:
                    running = running + tree.running[c, vector - 1, LANES - 1]
                store(tree.histograms, (c, slot, vector), 0)
                store(tree.running, (c, vector), running)
                left, right = lanes.to_floats(running), lanes.to_floats(running - count)
                size, lefts, rights = size + left, lefts + left * left, rights + right * right
        rest = size * -1 + weight
        gain = max((lefts * rest + rights * size) / (size * rest) - purity, 1e-20)
        key = lanes.to_bits(gain) & -_BINS | complements
        best = lanes.where_equal(min(min(size, rest), min_draws), min_draws, max(best, key), best)
        complements = complements - LANES
    return int(lanes.largest(best))


@inlined
def _partition(items: Ints, bins: Ints, cut: int, spare: Ints) -> tuple[int, int]:
    """Move the rows in bins up to `cut` to the front. Returns their number, and the next bin."""
    left = right = np.uint64(0)
    gap = np.uint64(_BINS)
    for item in items:
        beyond = np.int64(bins[np.uint64(item >> 32)]) - cut - 1
        items[left] = spare[right] = item
        left += np.uint64(beyond < 0)
        right += np.uint64(beyond >= 0)
        gap = min(gap, np.uint64(beyond))
    for place in range(right):
        items[left + np.uint64(place)] = spare[place]
    return int(np.int64(left)), cut + 1 + int(np.int64(gap))
