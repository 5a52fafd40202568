"""The kernels that grow random trees on binned columns.

A split is a histogram and one vectorised scan of it. Test rows descend while a tree grows, so a
scorer stores no tree, and a branch that no test row takes is not grown.
"""

from typing import NamedTuple

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.draws import Stream, draw
from fscore.compiled.kernel import inlined, kernel
from fscore.compiled.lanes import LANES, aligned, load, store

_BINS = 64
_GROUP = 4
"""Columns counted in one pass. Alone, each addition to a busy bin would wait for the last."""


class Forest(NamedTuple):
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
    max_draws: int
    """The largest bootstrap sample."""
    min_tried: int


class Nodes(NamedTuple):
    """Room to keep the trees in, or none. The roots come first."""

    splits: Ints
    """For each node: its column or -1, the last bin that goes left, and its left child."""
    counts: Ints
    """For each node, the draws of each class."""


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
    stack: Ints
    counts: Ints
    """Nodes to visit: ranges of `sample` and `asked`, depth and number; and draws by class."""
    stream: Stream


@kernel
def cut_into_bins(columns: Floats, ordered: Floats) -> tuple[Ints, Ints, Floats]:
    """Bins of near-equal counts that never part equal values; few values get a bin each.

    Also returns the bins that each column uses, and the threshold above each bin.
    """
    rows = columns.shape[1]
    bins, levels = np.empty(columns.shape, np.int8), np.empty(len(columns), np.int64)
    edges, thresholds = np.empty(_BINS, np.float32), np.zeros((len(columns), _BINS), np.float32)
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
                    halfway = np.float32((values[row - 1] + values[row]) / 2)
                    below = halfway if halfway < values[row] else values[row - 1]
                    thresholds[column, used - 1] = below
                    edges[used], used, opened = values[row], used + 1, row
                steps -= 1
        levels[column] = used
        for row in range(rows):
            found = 0
            for half in (32, 16, 8, 4, 2, 1):
                found += half * (columns[column, row] >= edges[found + half])
            bins[column, row] = found
    return bins, levels, thresholds


@kernel
def grow(
    forest: Forest, columns: Ints, train: Ints, test: Ints, seed: int, votes: Floats, kept: Nodes
) -> int:
    """Add each tree's leaf shares to the test rows' `votes`. Returns the number of nodes grown."""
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
        np.empty((forest.max_depth + 2, 6), np.int64),
        np.empty((forest.max_depth + 2, classes), np.int32),
        np.empty(1, np.uint64),
    )
    for place in range(len(test)):
        tree.asked[place] = test[place] << 32 | place
    grown = forest.trees
    for number in range(forest.trees):
        # Every mask gets the same bootstraps, so that masks differ by their columns alone.
        tree.stream[0] = seed + number
        _push(tree.stack, 0, (0, _bootstrap(forest, tree, train), 0, len(test), 0, number))
        grown = _descend(forest, tree, votes, kept, grown)
    return grown


@inlined
def _bootstrap(forest: Forest, tree: _Tree, train: Ints) -> int:
    """Fill the root, and return how many distinct rows it has."""
    draws, size = tree.spare, 0
    draws.fill(0)
    tree.counts[0].fill(0)
    for _ in range(min(len(train), forest.max_draws)):
        draws[draw(tree.stream, len(train))] += 1
    for place, row in enumerate(train):
        tree.sample[size] = row << 32 | forest.y[row] << 16 | draws[place]
        tree.counts[0, forest.y[row]] += draws[place]
        size += draws[place] > 0
    return size


@inlined
def _descend(forest: Forest, tree: _Tree, votes: Floats, kept: Nodes, grown: int) -> int:
    """Grow the tree whose root is on the stack. New nodes are numbered from `grown`."""
    top, keeping = 1, len(kept.splits) > 0
    while top:
        top -= 1
        start, end, first, last, depth, node = tree.stack[top]
        if first == last and not keeping:
            continue
        sample, asked, counts = tree.sample[start:end], tree.asked[first:last], tree.counts[top]
        weight = squares = 0
        for count in counts:
            weight, squares = weight + count, squares + count * count
        column, cut = -1, 0
        if depth < forest.max_depth and squares < weight**2 and weight >= 2 * forest.min_draws:
            column, cut = _choose(forest, tree, sample, top, (weight, squares / weight))
        if keeping:
            kept.splits[node, 0] = column
            for c, count in enumerate(counts):
                kept.counts[node, c] = count
        if column < 0:
            _vote(asked, counts, weight, votes)
            continue
        middle, above = _partition(sample, forest.bins[column], cut, tree.spare)
        # Unseen values part halfway between the two sides; a tie goes either way.
        halfway = (cut + above - (end & 1)) // 2
        if keeping:
            kept.splits[node, 1], kept.splits[node, 2] = halfway, grown
        divide, _ = _partition(asked, forest.bins[column], halfway, tree.spare)
        for c in range(len(counts)):
            counts[c] -= tree.counts[top + 1, c]
        middle, divide, depth = start + middle, first + divide, depth + 1
        top = _push(tree.stack, top, (middle, end, divide, last, depth, grown + 1))
        top = _push(tree.stack, top, (start, middle, first, divide, depth, grown))
        grown += 2
    return grown


@inlined
def _push(stack: Ints, top: int, node: tuple[int, ...]) -> int:
    for field in range(6):
        stack[top, field] = node[field]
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
    forest: Forest, tree: _Tree, sample: Ints, node: int, whole: tuple[int, float]
) -> tuple[int, int]:
    """The best cut of sqrt(columns) random columns, or of more until one of them can be cut.

    `whole` is the node's draws and purity. The left side's counts go on the stack above it.
    """
    columns = tree.columns
    enough = min(max(int(np.sqrt(len(columns))), forest.min_tried), len(columns))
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
    return chosen, cut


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
