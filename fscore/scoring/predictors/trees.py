"""The predictor of one tree, a forest or boosted trees."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.outcomes.classification.probabilities import softmax
from fscore.scoring.predictors.base import Predictor
from fscore.stored_arrays import (
    PackedIndices,
    PackedSingleMatrix,
    PackedSingleVector,
    Vector,
    require,
    within,
)

LEAF = -1
MAX_DEPTH = 2_000
_LEVELS_AT_ONCE = 12
"""After this many levels, the rows that have reached a leaf are set aside."""


class _Steps(NamedTuple):
    """Two slots for each node, so that `slot + (x > threshold)` picks the next node's slot."""

    column: Ints
    threshold: Floats
    child: Ints
    """A leaf is its own child."""
    value: Floats
    """Outputs by slots."""


class Trees(Predictor):
    """The values of the leaves that a row reaches are added to `offsets`.

    The nodes of all trees are numbered in one sequence, in which a child comes after its parent.
    """

    kind: Literal["trees"] = "trees"
    link: Literal["identity", "softmax"] = "identity"
    """Whether that sum is the prediction, or its log-odds."""
    offsets: Vector
    roots: PackedIndices
    column: PackedIndices
    """The design column that each node tests, or -1 at a leaf."""
    threshold: PackedSingleVector
    """A row goes right if its value, in single precision, is above this."""
    left: PackedIndices
    right: PackedIndices
    leaves: PackedSingleMatrix
    """Leaves, in the order of their nodes, by outputs."""

    @classmethod
    def of(
        cls,
        trees: Sequence[Any],
        values: Sequence[Floats],
        columns: Sequence[Ints] | None = None,
        **fields: Any,
    ) -> Self:
        """From the `tree_` of scikit-learn's trees, with `values` for each one's nodes.

        `columns` are the design columns that each tree was given, if not all in order.
        """
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        left, right, exact = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("children_left", "children_right", "threshold")
        )
        tested = [tree.feature.clip(0) for tree in trees]
        if columns is not None:
            tested = [given[own] for given, own in zip(columns, tested, strict=True)]
        leaf, shift, rounded = left < 0, np.repeat(roots, sizes), exact.astype(np.float32)
        return cls(
            roots=roots,
            column=np.where(leaf, LEAF, np.concatenate(tested)),
            # Rounded down, it parts single-precision values as the exact threshold does.
            threshold=np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded),
            left=np.where(leaf, LEAF, left + shift),
            right=np.where(leaf, LEAF, right + shift),
            leaves=np.concatenate(values)[leaf],
            **{"offsets": np.zeros(values[0].shape[1])} | fields,
        )

    @property
    def cells_per_row(self) -> int:
        return 8 * len(self.roots)

    def predict(self, x: Floats) -> Floats:
        starts = np.repeat(np.arange(len(x)) * x.shape[1], len(self.roots))
        slots = np.tile(2 * self.roots.astype(np.intp), len(x))
        slots = self._descend(x.astype(np.float32).ravel(), starts, slots, self._depth)
        reached = self._steps.value.take(slots.reshape(len(x), len(self.roots)), axis=1)
        sums: Floats = reached.sum(axis=2).T + self.offsets
        return softmax(sums) if self.link == "softmax" else sums

    def check(self, columns: int, outputs: int) -> None:
        nodes, inner = len(self.column), np.flatnonzero(self.column != LEAF)
        sizes = {len(part) for part in (self.threshold, self.left, self.right)}
        require(sizes == {nodes} and len(self.roots), "the trees' parts differ in length")
        require(within(self.column[inner], columns), "a tree tests a column that does not exist")
        shapes = self.leaves.shape, self.offsets.shape
        require(shapes == ((nodes - len(inner), outputs), (outputs,)), "the leaves do not fit")
        left, right = self.left[inner], self.right[inner]
        require((left > inner).all() and (right > inner).all(), "a tree leads round in a circle")
        reached = np.sort(np.concatenate([self.roots, left, right]))
        require(np.array_equal(reached, np.arange(nodes)), "a node has no parent, or two")
        require(self._depth <= MAX_DEPTH, f"a tree has more than {MAX_DEPTH:,} levels")

    def _descend(self, cells: Floats, starts: Ints, slots: Ints, levels: int) -> Ints:
        """Take every pair of a row and a tree down together, a level at a time."""
        column, threshold, child, _ = self._steps
        for _level in range(min(levels, _LEVELS_AT_ONCE)):
            places = column.take(slots, mode="wrap")
            places += starts
            slots += cells.take(places, mode="wrap") > threshold.take(slots, mode="wrap")
            slots = child.take(slots, mode="wrap")
        if levels > _LEVELS_AT_ONCE:
            going = np.flatnonzero(child.take(slots) != slots)
            rest = (levels - _LEVELS_AT_ONCE) * bool(len(going))
            slots[going] = self._descend(cells, starts[going], slots[going], rest)
        return slots

    @cached_property
    def _depth(self) -> int:
        depth, level = 0, self.roots
        while depth <= MAX_DEPTH and len(inner := level[self.column[level] != LEAF]):
            depth, level = depth + 1, np.concatenate([self.left[inner], self.right[inner]])
        return depth

    @cached_property
    def _steps(self) -> _Steps:
        leaf, own = self.column == LEAF, np.arange(len(self.column))
        children = np.column_stack([np.where(leaf, own, side) for side in (self.left, self.right)])
        value = np.zeros((len(self.offsets), 2 * len(own)))
        value[:, 2 * own[leaf]] = self.leaves.T
        column = self.column.clip(0).astype(np.intp).repeat(2)
        return _Steps(column, self.threshold.repeat(2), 2 * children.ravel(), value)
