"""The compiled random forest: a scorer, and the importance of each feature.

Columns are cut into quantile bins once. A split is then a histogram and one vectorised scan of
it. No tree is stored: test rows descend while it grows, and a branch that none takes is not grown.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring import lanes
from fscore.scoring.compiled import Stream, draw, inlined, kernel
from fscore.scoring.design import Design, Split
from fscore.scoring.lanes import LANES, aligned, load, store

if TYPE_CHECKING:
    from fscore.scoring.classifiers import RandomForest

_BINS = 64
_DRAWS_PER_ROW = 1.58
"""The mean number of times that a bootstrap draws a row that it draws at all: 1 / (1 - 1 / e)."""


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
    counts: Ints
    """The node's draws of each class."""
    cells: Ints
    histogram: Ints
    """The draws in each bin, flat and as (class, vector, lane). All zeros between uses."""
    carried: Ints
    """Class, lane: the draws in the bins that a scan has passed."""
    nodes: Ints
    """A stack of each node's range of `sample`, its range of `asked`, and its depth."""
    stream: Stream


class ForestScorer:
    def __init__(
        self, design: Design, splits: Sequence[Split], forest: "RandomForest", seed: int
    ) -> None:
        self._forest, self._owners, self._classes = (
            _plant(design, forest),
            design.owners,
            design.classes,
        )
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


def importances(design: Design, forest: "RandomForest", seed: int) -> Floats:
    """Each feature's share of the Gini impurity that a forest on all the rows removes."""
    rows, gains = np.arange(len(design.y)), np.zeros(design.x.shape[1])
    votes = np.empty((0, design.classes), np.float32)
    columns = np.arange(len(gains))
    _grow(_plant(design, forest), columns, rows, rows[:0], _seeds(seed, 1)[0], votes, gains)
    return np.add.reduceat(gains, design.starts[:-1]) / (gains.sum() or 1.0)


def _seeds(seed: int, count: int) -> Ints:
    return np.random.default_rng(seed).integers(2**63, size=count)


def _plant(design: Design, forest: "RandomForest") -> _Forest:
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
    classes = votes.shape[1]
    cells = aligned(classes * _BINS).view(np.int32)
    cells.fill(0)
    tree = _Tree(
        np.empty(len(train), np.int64),
        np.empty(len(test), np.int64),
        np.empty(max(len(train), len(test)), np.int64),
        columns,
        np.empty(classes, np.int64),
        cells,
        cells.reshape(classes, _BINS // LANES, LANES),
        aligned(classes * LANES).view(np.int32).reshape(classes, LANES),
        np.empty((forest.max_depth + 2, 5), np.int64),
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
    draws, size = tree.spare, 0
    for place in range(len(train)):
        draws[place] = 0
    for _ in range(len(train)):
        draws[draw(tree.stream, len(train))] += 1
    for place, row in enumerate(train):
        tree.sample[size] = row << 32 | forest.y[row] << 16 | draws[place]
        size += draws[place] > 0
    return size


@inlined
def _descend(forest: _Forest, tree: _Tree, size: int, votes: Floats, gains: Floats) -> None:
    nodes, counts = tree.nodes, tree.counts
    top = _push(nodes, 0, (0, size, 0, len(tree.asked), 0))
    while top:
        top -= 1
        start, end, first, last, depth = nodes[top]
        if first == last and not len(gains):
            continue
        sample, asked = tree.sample[start:end], tree.asked[first:last]
        weight, purity = _count(sample, counts)
        column, cut, gain = -1, 0, 0.0
        if depth < forest.max_depth and purity < weight * weight and weight >= 2 * forest.min_draws:
            column, cut, gain = _choose(forest, tree, sample, weight)
        if column < 0:
            for c in range(len(counts)):
                share = np.float32(counts[c] / weight)
                for item in asked:
                    votes[item & 0xFFFFFFFF, c] += share
            continue
        if len(gains):
            gains[column] += max(gain - purity / weight, 0.0)
        middle, above = _partition(sample, forest.bins[column], cut, tree.spare)
        # Unseen values part halfway between the two sides.
        halfway = (cut + above - (end & 1)) // 2
        divide, _ = _partition(asked, forest.bins[column], halfway, tree.spare)
        top = _push(nodes, top, (start + middle, end, first + divide, last, depth + 1))
        top = _push(nodes, top, (start, start + middle, first, first + divide, depth + 1))


@inlined
def _push(nodes: Ints, top: int, node: tuple[int, ...]) -> int:
    for field in range(5):
        nodes[top, field] = node[field]
    return top + 1


@inlined
def _count(sample: Ints, counts: Ints) -> tuple[int, int]:
    """Count the draws of each class. Returns their sum, and the sum of their squares."""
    for c in range(len(counts)):
        counts[c] = 0
    for item in sample:
        counts[item >> 16 & 0xFFFF] += item & 0xFFFF
    weight = purity = 0
    for count in counts:
        weight, purity = weight + count, purity + count * count
    return weight, purity


@inlined
def _choose(forest: _Forest, tree: _Tree, sample: Ints, weight: int) -> tuple[int, int, float]:
    """The best cut of sqrt(columns) random columns, or of more until one of them can be cut."""
    columns, enough = tree.columns, int(np.sqrt(len(tree.columns)))
    chosen, best = -1, 0
    for tried in range(len(columns)):
        if tried >= enough and best:
            break
        pick = tried + draw(tree.stream, len(columns) - tried)
        column, columns[pick] = columns[pick], columns[tried]
        columns[tried], bins = column, forest.bins[column]
        for item in sample:
            cell = (item >> 16 & 0xFFFF) * _BINS + (bins[np.uint64(item >> 32)] & _BINS - 1)
            tree.cells[cell] += item & 0xFFFF
        key = _scan(tree, (forest.levels[column] - 1) // LANES + 1, weight, forest.min_draws)
        if key // _BINS > best // _BINS:
            chosen, best = column, key
    return chosen, ~best % _BINS, float(np.int32(best).view(np.float32))


@inlined
def _scan(tree: _Tree, vectors: int, weight: int, min_draws: int) -> int:
    """The histogram's best cut, or 0: the bits of its score, ending in the complement of its bin.

    The score is `sum(left**2) / sum(left) + sum(right**2) / sum(right)` over the classes, which
    rises as Gini impurity falls.
    """
    best = lanes.zeros_like(tree.histogram)
    complements = lanes.running_sum(best - 1) + _BINS
    for c in range(len(tree.counts)):
        store(tree.carried, c, 0)
    for vector in range(vectors):
        size = lefts = rights = lanes.to_floats(lanes.zeros_like(best))
        for c in range(len(tree.counts)):
            if tree.counts[c]:
                running = lanes.running_sum(load(tree.histogram, (c, vector))) + load(
                    tree.carried, c
                )
                store(tree.histogram, (c, vector), 0)
                store(tree.carried, c, lanes.last(running))
                left = lanes.to_floats(running)
                right = left - tree.counts[c]
                size, lefts, rights = size + left, lefts + left * left, rights + right * right
        rest = size * -1 + weight
        key = lanes.to_bits((lefts * rest + rights * size) / (size * rest)) & -_BINS | complements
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
