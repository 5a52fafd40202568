"""The compiled random forest: a scorer, a fit, and the importance of each feature."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.trees import LEAF, Trees
from fscore.scoring.solvers.growth import Growth
from fscore.scoring.solvers.tallies import SplitTallies, Tallies
from fscore.scoring.solvers.trees.bins import cut_into_bins
from fscore.scoring.solvers.trees.grower import grow
from fscore.scoring.solvers.trees.state import Forest, Nodes

_DRAWS_PER_ROW = 1.58
"""The mean number of times that a bootstrap draws a row that it draws at all: 1 / (1 - 1 / e)."""
_TRIED_FOR_AMOUNTS = 1 / 3
_MOST_TRIED_TO_RANK = 300
"""A third of many thousand columns would make the ranking the slowest part of a job."""
_NO_TALLIES = np.empty((0, 0), np.float32)


class BinnedDesign:
    """A design whose columns are cut into quantile bins once, for any number of forests."""

    def __init__(self, design: Design) -> None:
        columns = np.array(design.x.T, np.float32, order="C")
        self._bins, self._levels, self._thresholds = cut_into_bins(columns, np.sort(columns))
        self._design, self._owners = design, design.owners
        self._counts = design.outputs if design.has_classes else 2

    def forest(self, growth: Growth, rows: Ints, tallies: Floats | None) -> Forest:
        """For trees that train on these rows. Without `tallies`, leaves average the response and
        its square. Classes need none."""
        design = self._design
        if design.has_classes:
            y, tallies = design.y.astype(np.int64, copy=False), _NO_TALLIES
        else:
            responses = np.zeros((len(design.y), 1), np.float32)
            responses[rows] = design.outcome.responses(design.y[rows])
            y = _whole_numbers(responses[:, 0], min(len(rows), growth.max_draws))
            tallies = np.hstack([responses, responses**2]) if tallies is None else tallies
        return Forest(
            self._bins,
            self._levels,
            y,
            tallies,
            growth.trees,
            growth.max_depth,
            min_draws=round(1 + (growth.min_leaf - 1) * _DRAWS_PER_ROW),
            max_draws=growth.max_draws,
            min_tried=growth.min_tried,
            share_tried=_TRIED_FOR_AMOUNTS if design.outcome.task == "regression" else 0.0,
        )

    def vote(self, forest: Forest, mask: Bools, split: Split, seed: int, votes: Floats) -> None:
        """Add each tree's class shares, or mean tallies, to the split's test rows' `votes`."""
        self._grow(forest, mask, split, seed, votes, 0)

    def importances(
        self, growth: Growth, mask: Bools, rows: Ints, seed: int, luck: float
    ) -> Floats:
        """The share of the rows' impurity that each feature removes in a mean tree.

        That is Gini's for classes, and otherwise the variance of the response. Any split removes
        some by luck, so each is charged `luck` times its node's impurity.
        """
        forest = self.forest(growth, rows, None)
        columns = int(mask[self._owners].sum())
        share = min(forest.share_tried, _MOST_TRIED_TO_RANK / max(columns, 1))
        splits, counts, sums = self._nodes(forest._replace(share_tried=share), mask, rows, seed)
        if self._design.has_classes:
            draws = counts @ np.ones(self._counts)
            impurity = draws - np.square(counts, dtype=float) @ np.ones(self._counts) / draws
        else:
            draws = counts[:, 0].astype(float)
            impurity = sums[:, 1] - sums[:, 0] ** 2 / draws
        inner = np.flatnonzero(splits[:, 0] != LEAF)
        column, _, left = splits[inner].T
        gains = impurity[inner] * (1 - luck / draws[inner]) - impurity[left] - impurity[left + 1]
        removed = np.bincount(self._owners[column], np.maximum(gains, 0), self._design.features)
        shares: Floats = removed / (impurity[: growth.trees].sum() or 1)
        return shares

    def fit(self, growth: Growth, seed: int) -> Trees:
        design = self._design
        everything, rows = np.ones(design.features, bool), np.arange(len(design.y))
        tallies = None if design.has_classes else Tallies.of(design, rows)
        forest = self.forest(growth, rows, tallies.gaps if tallies else None)
        splits, counts, sums = self._nodes(forest, everything, rows, seed)
        leaf = splits[:, 0] == LEAF
        column, last_bin, left = np.where(leaf, LEAF, splits.T)
        draws = counts[leaf, :1] if tallies else counts[leaf].sum(axis=1, keepdims=True)
        return Trees(
            link=design.outcome.mean_link if tallies else "identity",
            offsets=tallies.centre if tallies else np.zeros(design.outputs),
            roots=np.arange(growth.trees),
            column=column,
            threshold=np.where(leaf, 0, self._thresholds[column, last_bin]),
            left=left,
            right=np.where(leaf, LEAF, left + 1),
            leaves=(sums if tallies else counts)[leaf] / (growth.trees * draws.astype(float)),
        )

    def _nodes(self, forest: Forest, mask: Bools, rows: Ints, seed: int) -> Nodes:
        leaves = min(min(len(rows), forest.max_draws) // forest.min_draws + 1, 2**forest.max_depth)
        votes, room = np.empty((0, 0), np.float32), 2 * leaves * forest.trees
        return self._grow(forest, mask, Split(rows, rows[:0]), seed, votes, room)

    def _grow(
        self, forest: Forest, mask: Bools, split: Split, seed: int, votes: Floats, room: int
    ) -> Nodes:
        """The nodes, as far as there is room for them."""
        columns = mask.take(self._owners).nonzero()[0]
        kept = Nodes(
            np.empty((room, 3), np.int32),
            np.empty((room, self._counts), np.int32),
            np.empty((room, forest.tallies.shape[1])),
        )
        grown = grow(forest, columns, *split, seed, votes, kept)
        return Nodes(kept.splits[:grown], kept.counts[:grown], kept.sums[:grown])


def _whole_numbers(responses: Floats, draws: int) -> Ints:
    """From 0 up to as much as fits 16 bits, and lets the sum of so many draws fit 31."""
    lowest, top = responses.min(), min(2**16 - 1, (2**31 - 1) // draws)
    whole: Ints = np.rint((responses - lowest) / (np.ptp(responses) or 1) * top).astype(np.int64)
    return whole


class ForestScorer:
    def __init__(self, design: Design, splits: Sequence[Split], growth: Growth, seed: int) -> None:
        self._binned, self._trees = BinnedDesign(design), growth.trees
        self._splits = [Split(*(np.array(rows, np.int64) for rows in split)) for split in splits]
        self._seeds = np.random.default_rng(seed).integers(2**63, size=len(splits))
        self._tallies = None if design.has_classes else SplitTallies(design, splits)
        self._width = self._tallies.gaps.shape[2] if self._tallies else design.outputs
        self._forests = [
            self._binned.forest(growth, train, self._tallies.gaps[place] if self._tallies else None)
            for place, (train, _) in enumerate(splits)
        ]

    def __call__(self, masks: Bools) -> Floats:
        ends = np.cumsum([len(split.test) for split in self._splits])
        votes = np.zeros((len(masks), ends[-1], self._width), np.float32)
        folds = list(zip(self._forests, self._splits, ends, self._seeds, strict=True))
        for mask, out in zip(masks, votes, strict=True):
            for forest, split, end, seed in folds:
                self._binned.vote(forest, mask, split, seed, out[end - len(split.test) : end])
        if self._tallies:
            return self._tallies.predict(votes / self._trees)
        votes /= votes.sum(axis=2, keepdims=True)
        return votes
