"""The kernel that grows a forest.

Test rows descend while a tree grows, so a scorer stores no tree, and a branch that no test row
takes is not grown.
"""

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled.draws import draw
from fscore.compiled.kernel import inlined, kernel
from fscore.compiled.lanes import LANES, aligned
from fscore.scoring.solvers.trees.bins import BINS
from fscore.scoring.solvers.trees.cuts import choose_cut
from fscore.scoring.solvers.trees.state import GROUP, Forest, Nodes, Tree


@kernel
def grow(
    forest: Forest, columns: Ints, train: Ints, test: Ints, seed: int, votes: Floats, kept: Nodes
) -> int:
    """Add each tree's leaf means to the test rows' `votes`. Returns the number of nodes grown."""
    classes, vectors = kept.counts.shape[1], BINS // LANES
    room = aligned((GROUP + 1) * classes * BINS).view(np.int32).reshape(GROUP + 1, -1)
    room.fill(0)
    tree = Tree(
        np.empty(len(train), np.int64),
        np.empty(len(test), np.int64),
        np.empty(max(len(train), len(test)), np.int64),
        columns,
        np.empty(GROUP, np.int64),
        np.zeros(len(forest.bins) + 1, np.int64),
        np.empty(1, np.int64),
        room.ravel(),
        room[:GROUP].reshape(classes, GROUP, vectors, LANES),
        room.ravel().view(np.int64),
        room[:GROUP].reshape(GROUP, -1, LANES),
        room[GROUP].reshape(classes, vectors, LANES),
        np.empty((forest.max_depth + 2, 6), np.int64),
        np.empty((forest.max_depth + 2, classes), np.int32),
        np.empty(1, np.uint64),
    )
    for place in range(len(test)):
        tree.asked[place] = test[place] << 32 | place
    grown = forest.trees
    for number in range(forest.trees):
        # Every mask gets the same bootstraps, so that masks differ by their columns alone.
        tree.stream[0], tree.passed[0] = seed + number, number * len(train)
        _push(tree.stack, 0, (0, _bootstrap(forest, tree, train), 0, len(test), 0, number))
        grown = _descend(forest, tree, votes, kept, grown)
    _add_up(kept, min(grown, len(kept.splits)))
    return grown


@inlined
def _bootstrap(forest: Forest, tree: Tree, train: Ints) -> int:
    """Fill the root, and return how many distinct rows it has."""
    draws, size, total = tree.spare, 0, 0
    draws.fill(0)
    tree.counts[0].fill(0)
    for _ in range(min(len(train), forest.max_draws)):
        draws[np.uint64(draw(tree.stream, len(train)))] += 1
    for place, row in enumerate(train):
        y = forest.y[np.uint64(row)]
        tree.sample[np.uint64(size)] = row << 32 | y << 16 | draws[place]
        size, total = size + (draws[place] > 0), total + y * draws[place]
    if len(forest.tallies):
        tree.counts[0, 0], tree.counts[0, 1] = min(len(train), forest.max_draws), total
    else:
        for item in tree.sample[:size]:
            tree.counts[0, item >> 16 & 0xFFFF] += item & 0xFFFF
    return size


@inlined
def _descend(forest: Forest, tree: Tree, votes: Floats, kept: Nodes, grown: int) -> int:
    """Grow the tree whose root is on the stack. New nodes are numbered from `grown`."""
    top, keeping = 1, len(kept.splits) > 0
    while top:
        top -= 1
        start, end, first, last, depth, node = tree.stack[top]
        if first == last and not keeping:
            continue
        sample, asked, counts = tree.sample[start:end], tree.asked[first:last], tree.counts[top]
        weight, purity, mixed = _weigh(forest, sample, counts)
        column, cut = -1, 0
        if depth < forest.max_depth and mixed and weight >= 2 * forest.min_draws:
            column, cut = choose_cut(forest, tree, sample, top, (weight, purity))
        if keeping:
            kept.splits[node, 0] = column
            for c, count in enumerate(counts):
                kept.counts[node, c] = count
        if column < 0:
            if len(forest.tallies):
                _average(forest.tallies, sample, asked, weight, votes, kept.sums[node : node + 1])
            else:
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
def _weigh(forest: Forest, sample: Ints, counts: Ints) -> tuple[int, float, bool]:
    """A node's draws, its Gini purity or mean response, and whether its rows differ in `y`."""
    if len(forest.tallies):
        place = 1
        while place < len(sample) and not (sample[place] ^ sample[0]) & 0xFFFF0000:
            place += 1
        return counts[0], counts[1] / counts[0], place < len(sample)
    weight = squares = 0
    for count in counts:
        weight, squares = weight + count, squares + count * count
    return weight, squares / weight, squares < weight**2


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
def _average(
    tallies: Floats, sample: Ints, asked: Ints, weight: int, votes: Floats, kept: Floats
) -> None:
    for tally in range(tallies.shape[1]):
        total = 0.0
        for item in sample:
            total += tallies[np.uint64(item >> 32), tally] * (item & 0xFFFF)
        if len(kept):
            kept[0, tally] = total
        mean = np.float32(total / weight)
        for item in asked:
            votes[item & 0xFFFFFFFF, tally] += mean


@inlined
def _add_up(kept: Nodes, nodes: int) -> None:
    """Give each inner node the sums of its children, which come after it."""
    for tally in range(kept.sums.shape[1]):
        for node in range(nodes - 1, -1, -1):
            if kept.splits[node, 0] >= 0:
                left = kept.splits[node, 2]
                kept.sums[node, tally] = kept.sums[left, tally] + kept.sums[left + 1, tally]


@inlined
def _partition(items: Ints, bins: Ints, cut: int, spare: Ints) -> tuple[int, int]:
    """Move the rows in bins up to `cut` to the front. Returns their number, and the next bin."""
    left = right = np.uint64(0)
    gap = np.uint64(BINS)
    for item in items:
        beyond = np.int64(bins[np.uint64(item >> 32)]) - cut - 1
        items[left] = spare[right] = item
        left += np.uint64(beyond < 0)
        right += np.uint64(beyond >= 0)
        gap = min(gap, np.uint64(beyond))
    for place in range(right):
        items[left + np.uint64(place)] = spare[place]
    return int(np.int64(left)), cut + 1 + int(np.int64(gap))
