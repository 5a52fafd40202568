"""Ways to order features, best first, from one set of training rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.cohort.splits import cross_splits
from fscore.methods.base import SearchContext
from fscore.methods.forward import forward_order
from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Design
from fscore.scoring.forest import importances
from fscore.scoring.learners import Knn, RandomForest

FORWARD_STEPS = 50
RANKING_FOREST = RandomForest(trees=50, max_depth=10, min_leaf=3)
NEIGHBOURS = Knn(k=9)
NEIGHBOUR_FEATURES = 16
NEIGHBOUR_ROWS = 1500


def f_scores(design: Design) -> Floats:
    """Per feature, the share of variance between strata of its best design column.

    This orders features as the ANOVA F score does.
    """
    x = design.x - design.x.mean(axis=0)
    members = np.eye(design.strata.max() + 1, dtype=x.dtype)[design.strata]
    between = ((members.T @ x) ** 2 / np.maximum(members.sum(axis=0), 1)[:, None]).sum(axis=0)
    share = between / np.maximum(np.einsum("ij,ij->j", x, x), 1e-6)
    return np.maximum.reduceat(share, design.starts[:-1])


def descending(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


class Rankings:
    """Each order has every feature, and is worked out when first asked for."""

    def __init__(self, context: SearchContext, rows: Ints, curved: Callable[[], Design]) -> None:
        self._context, self._rows, self._curved = context, rows, curved
        self._design = context.design.take(rows)

    @cached_property
    def univariate(self) -> Ints:
        """By F score. It repeats information, but varies least on few rows."""
        return descending(f_scores(self._design))

    @cached_property
    def linear(self) -> Ints:
        return self._forward(self._design, shrink=0.1)

    @cached_property
    def cost_effective(self) -> Ints:
        """By gain for the money, so that one dear column does not crowd out several cheap ones."""
        limits = self._context.constraints
        weights = 1 / (limits.costs / (limits.max_cost or 1) + 0.01)
        return self._forward(self._design, shrink=0.1, weights=weights)

    @cached_property
    def nonlinear(self) -> Ints:
        return self._forward(self._curved().take(self._rows), shrink=0.05)

    @cached_property
    def forest(self) -> Ints:
        """Drop the least important features and grow the forest again, which finds interactions."""
        order, kept = np.arange(self._design.features), self._design.features
        while True:
            design = self._design.take(slice(RANKING_FOREST.search_rows), order[:kept])
            gains = importances(design, RANKING_FOREST, int(self._context.rng.integers(2**32)))
            order[:kept] = order[descending(gains)]
            if kept <= 4:
                return order
            kept = max(4, min(int(0.6 * kept), max(100, kept // 10)))

    @cached_property
    def neighbours(self) -> Ints:
        """The forest's best, in reverse of the order in which k-NN can spare them."""
        best, context = self.forest[:NEIGHBOUR_FEATURES], self._context
        design = self._design.take(slice(NEIGHBOUR_ROWS), best)
        splits = cross_splits(
            design.strata, context.groups[self._rows[:NEIGHBOUR_ROWS]], 5, context.rng
        )
        order, left = np.arange(len(best)), np.ones(len(best), dtype=bool)
        for place in range(len(best) - 1, 0, -1) if len(splits) > 1 else ():
            without = left & ~np.eye(len(best), dtype=bool)[left]
            spared = context.try_masks(
                NEIGHBOURS, design, splits, without, METRICS["brier"]
            ).argmin()
            order[place] = np.flatnonzero(left)[spared]
            left[order[place]] = False
        order[0] = left.argmax()
        return np.concatenate([best[order], self.forest[NEIGHBOUR_FEATURES:]])

    def _forward(self, design: Design, shrink: float, weights: Floats | float = 1) -> Ints:
        first = forward_order(design, self._context.constraints, FORWARD_STEPS, shrink, weights)
        return np.concatenate([first, self.univariate[~np.isin(self.univariate, first)]])
