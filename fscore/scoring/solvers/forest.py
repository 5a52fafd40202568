"""The compiled random forest: a scorer, a fit, and the importance of each feature."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.trees import LEAF, Trees
from fscore.scoring.solvers.growth import Growth
from fscore.scoring.solvers.tree_kernels import Forest, Nodes, cut_into_bins, grow

_DRAWS_PER_ROW = 1.58
"""The mean number of times that a bootstrap draws a row that it draws at all: 1 / (1 - 1 / e)."""


class BinnedDesign:
    """A design whose columns are cut into quantile bins once, for any number of forests."""

    def __init__(self, design: Design) -> None:
        columns = np.array(design.x.T, np.float32, order="C")
        self._bins, self._levels, self._thresholds = cut_into_bins(columns, np.sort(columns))
        self._y, self._classes = design.y.astype(np.int64), design.outputs
        self._design, self._owners = design, design.owners

    def vote(self, growth: Growth, mask: Bools, split: Split, seed: int, votes: Floats) -> None:
        """Add each tree's class shares to the `votes` of the split's test rows."""
        columns = mask.take(self._owners).nonzero()[0]
        grow(self._forest(growth), columns, *split, seed, votes, self._room(0))

    def importances(
        self, growth: Growth, mask: Bools, rows: Ints, seed: int, luck: float
    ) -> Floats:
        """The share of the rows' Gini impurity that each feature removes in a mean tree.

        Any split removes some by luck, so each is charged `luck` times its node's impurity.
        """
        splits, counts = self._nodes(growth, mask, rows, seed)
        draws = counts @ np.ones(self._classes)
        impurity = draws - np.square(counts, dtype=float) @ np.ones(self._classes) / draws
        inner = np.flatnonzero(splits[:, 0] != LEAF)
        column, _, left = splits[inner].T
        gains = impurity[inner] * (1 - luck / draws[inner]) - impurity[left] - impurity[left + 1]
        removed = np.bincount(self._owners[column], np.maximum(gains, 0), self._design.features)
        shares: Floats = removed / (impurity[: growth.trees].sum() or 1)
        return shares

    def _nodes(self, growth: Growth, mask: Bools, rows: Ints, seed: int) -> Nodes:
        forest, columns = self._forest(growth), mask.take(self._owners).nonzero()[0]
        leaves = min(min(len(rows), forest.max_draws) // forest.min_draws + 1, 2**forest.max_depth)
        kept = self._room(2 * leaves * forest.trees)
        votes = np.empty((0, self._classes), np.float32)
        grown = grow(forest, columns, rows, rows[:0], seed, votes, kept)
        return Nodes(kept.splits[:grown], kept.counts[:grown])

    def fit(self, growth: Growth, seed: int) -> Trees:
        everything, rows = np.ones(self._design.features, bool), np.arange(len(self._y))
        splits, counts = self._nodes(growth, everything, rows, seed)
        leaf = splits[:, 0] == LEAF
        column, last_bin, left = np.where(leaf, LEAF, splits.T)
        return Trees(
            offsets=np.zeros(self._classes),
            roots=np.arange(growth.trees),
            column=column,
            threshold=np.where(leaf, 0, self._thresholds[column, last_bin]),
            left=left,
            right=np.where(leaf, LEAF, left + 1),
            leaves=counts[leaf] / (growth.trees * counts[leaf].sum(axis=1, keepdims=True)),
        )

    def _forest(self, growth: Growth) -> Forest:
        min_draws = round(1 + (growth.min_leaf - 1) * _DRAWS_PER_ROW)
        trees, max_depth, _, *limits = growth
        return Forest(self._bins, self._levels, self._y, trees, max_depth, min_draws, *limits)

    def _room(self, nodes: int) -> Nodes:
        return Nodes(np.empty((nodes, 3), np.int32), np.empty((nodes, self._classes), np.int32))


class ForestScorer:
    def __init__(self, design: Design, splits: Sequence[Split], growth: Growth, seed: int) -> None:
        self._binned, self._growth, self._classes = BinnedDesign(design), growth, design.outputs
        self._splits = [Split(*(np.array(rows, np.int64) for rows in split)) for split in splits]
        self._seeds = np.random.default_rng(seed).integers(2**63, size=len(splits))

    def __call__(self, masks: Bools) -> Floats:
        ends = np.cumsum([len(split.test) for split in self._splits])
        risks = np.zeros((len(masks), ends[-1], self._classes), np.float32)
        for mask, out in zip(masks, risks, strict=True):
            for split, end, seed in zip(self._splits, ends, self._seeds, strict=True):
                self._binned.vote(self._growth, mask, split, seed, out[end - len(split.test) : end])
        risks /= risks.sum(axis=2, keepdims=True)
        return risks
