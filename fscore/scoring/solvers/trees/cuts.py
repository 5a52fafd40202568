"""Choose a node's split. Each column that is tried takes a histogram and one vectorised scan."""

from typing import Any

import numpy as np

from fscore.arrays import Ints
from fscore.compiled import lanes
from fscore.compiled.draws import draw
from fscore.compiled.kernel import inlined
from fscore.compiled.lanes import LANES, load, store
from fscore.scoring.solvers.trees.bins import BINS
from fscore.scoring.solvers.trees.state import GROUP, Forest, Tree


@inlined
def choose_cut(
    forest: Forest, tree: Tree, sample: Ints, node: int, whole: tuple[int, float]
) -> tuple[int, int]:
    """The best cut of some random columns, or of more until one of them can be cut.

    `whole` is the node's draws, and its purity or mean. The left side's counts go on the stack
    above it.
    """
    columns, start, end = tree.columns, tree.stack[node, 0], tree.stack[node, 1]
    # Nodes are visited from left to right, and trees in turn, so these only rise.
    start, end = tree.passed[0] + start, tree.passed[0] + end
    wanted = int(max(np.sqrt(len(columns)), forest.share_tried * len(columns)))
    enough = min(max(wanted, forest.min_tried), len(columns))
    chosen, best, cut, tried = -1, 0, 0, 0
    while tried < enough or (not best and tried < len(columns)):
        group = columns[tried : tried + min(max(enough - tried, 1), GROUP)]
        for place in range(tried, tried + len(group)):
            pick = place + draw(tree.stream, len(columns) - place)
            columns[place], columns[pick] = columns[pick], columns[place]
        tried += len(group)
        if tree.uncut_until[-1] > start:
            group = tree.group[: _keep_cuttable(group, start, tree)]
        if len(group) > 2:
            _count(forest, group, GROUP, sample, tree)
        elif len(group):
            _count(forest, group, 2, sample, tree)
        for slot, column in enumerate(group):
            vectors = (forest.levels[column] + LANES - 1) // LANES
            if len(forest.tallies):
                key = _scan_responses(tree, slot, vectors, whole, forest.min_draws)
            else:
                key = _scan_classes(tree, slot, vectors, tree.counts[node], whole, forest.min_draws)
            if not key:
                tree.uncut_until[column], tree.uncut_until[-1] = end, max(end, tree.uncut_until[-1])
            if key & -BINS > best:
                chosen, best, cut = column, key & -BINS, ~key & BINS - 1
                for c in range(len(tree.running)):
                    # The scan skips classes that the node lacks, and leaves old sums there.
                    left = tree.running[c, cut // LANES, cut % LANES]
                    tree.counts[node + 1, c] = min(left, tree.counts[node, c])
    return chosen, cut


@inlined
def _keep_cuttable(group: Ints, start: int, tree: Tree) -> int:
    """Copy the columns that may have a cut in this node to `tree.group`, and count them."""
    size = 0
    for column in group:
        tree.group[size] = column
        size += tree.uncut_until[column] <= start
    return size


@inlined
def _count(forest: Forest, group: Ints, slots: int, sample: Ints, tree: Tree) -> None:
    """Fill a histogram for each column of the group. Its empty slots get zeros."""
    bins, cells, last = forest.bins, tree.cells, len(group) - 1
    a, b, c, d = group[0], group[min(1, last)], group[min(2, last)], group[last]
    columns = bins[a], bins[b], bins[c], bins[d]
    if len(forest.tallies):
        for item in sample:
            row, draws = np.uint64(item >> 32), item & 0xFFFF
            pair = (item >> 16 & 0xFFFF) * draws << 32 | draws
            for slot in range(slots):
                cell = slot * BINS + (columns[slot][row] & BINS - 1)
                tree.pairs[cell] += pair if slot <= last else 0
        return
    for item in sample:
        row, first = np.uint64(item >> 32), (item >> 16 & 0xFFFF) * GROUP
        for slot in range(slots):
            cell = (first + slot) * BINS + (columns[slot][row] & BINS - 1)
            cells[cell] += item & (0xFFFF if slot <= last else 0)


@inlined
def _scan_classes(
    tree: Tree, slot: int, vectors: int, counts: Ints, whole: tuple[int, float], min_draws: int
) -> int:
    """A histogram's best cut, or 0: the bits of its gain, ending in the complement of its bin.

    The gain in Gini purity is that of the two sides less the node's, each `sum(n**2) / sum(n)`
    over the draws `n` of its classes.
    """
    weight, purity = whole
    best = lanes.zeros_like(tree.running)
    complements = lanes.running_sum(best - 1) + BINS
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
        gain = (lefts * rest + rights * size) / (size * rest) - purity
        best = _improve(best, gain, min(size, rest), min_draws, complements)
        complements = complements - LANES
    return int(lanes.largest(best))


@inlined
def _scan_responses(
    tree: Tree, slot: int, vectors: int, whole: tuple[int, float], min_draws: int
) -> int:
    """Likewise. The fall in squared error goes with `(sum - size * mean)**2 / (size * rest)`."""
    weight, mean = whole
    best = lanes.zeros_like(tree.running)
    complements = lanes.running_sum(best - 1) + BINS
    for vector in range(vectors):
        low, high = load(tree.paired, (slot, 2 * vector)), load(tree.paired, (slot, 2 * vector + 1))
        store(tree.paired, (slot, 2 * vector), 0)
        store(tree.paired, (slot, 2 * vector + 1), 0)
        draws = lanes.running_sum(lanes.evens(low, high))
        sums = lanes.running_sum(lanes.odds(low, high))
        if vector:
            draws = draws + tree.running[0, vector - 1, LANES - 1]
            sums = sums + tree.running[1, vector - 1, LANES - 1]
        store(tree.running, (0, vector), draws)
        store(tree.running, (1, vector), sums)
        size = lanes.to_floats(draws)
        rest, excess = size * -1 + weight, lanes.to_floats(sums) - size * mean
        gain = excess * excess / (size * rest)
        best = _improve(best, gain, min(size, rest), min_draws, complements)
        complements = complements - LANES
    return int(lanes.largest(best))


@inlined
def _improve(best: Any, gain: Any, smaller_side: Any, min_draws: int, complements: Any) -> Any:
    key = lanes.to_bits(max(gain, 1e-20)) & -BINS | complements
    return lanes.where_equal(min(smaller_side, min_draws), min_draws, max(best, key), best)
