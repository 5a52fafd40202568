"""The predictor of one tree, a forest or boosted trees."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.outcomes.links import LINKS
from fscore.scoring.predictors.base import Predictor, link_width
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
_RANK_BITS, _INDEX_BITS = 32, 31
_LEVELS_AT_ONCE = 12
"""After this many levels, the rows that have reached a leaf are set aside."""


class _Steps(NamedTuple):
    """The nodes in slots: first the roots, and then each right child just after its sibling."""

    word: Ints
    """From the top bit down: the left child's slot, the complement of the threshold's rank, and
    the column. Adding a value's rank carries into the slot exactly if it is above the threshold.
    A leaf is its own child, and never carries."""
    column_bits: int
    column: Ints | None
    """Apart from the words, if the trees are so large that those have no room."""
    value: Floats
    """Outputs by slots."""


class Trees(Predictor):
    """The values of the leaves that a row reaches are added to `offsets`.

    The nodes of all trees are numbered in one sequence, in which a child comes after its parent.
    """

    kind: Literal["trees"] = "trees"
    link: Literal["identity", "softmax", "hazard"] = "identity"
    """From that sum to the prediction."""
    offsets: Vector
    roots: PackedIndices
    column: PackedIndices
    """The design column that each node tests, or -1 at a leaf."""
    threshold: PackedSingleVector
    """A row goes right if its value, in single precision, is above this."""
    left: PackedIndices
    right: PackedIndices
    leaves: PackedSingleMatrix
    """Leaves, in the order of their nodes, by the numbers that the link takes."""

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
        trees, steps = len(self.roots), self._steps
        cells = _ranks(x).ravel() << steps.column_bits
        slots = np.arange(trees)[:, None].repeat(len(x), axis=1)
        starts = (np.arange(len(x)) * x.shape[1])[None].repeat(trees, axis=0)
        self._descend(cells, starts.ravel(), slots.ravel(), self._depth)
        # With the trees last, every row is summed in one order, whatever the batch.
        sums: Floats = steps.value.take(slots.T, axis=1, mode="wrap").sum(axis=2).T + self.offsets
        return LINKS[self.link](sums)

    def check(self, columns: int, outputs: int) -> None:
        nodes, inner = len(self.column), np.flatnonzero(self.column != LEAF)
        sizes = {len(part) for part in (self.threshold, self.left, self.right)}
        require(sizes == {nodes} and len(self.roots), "the trees' parts differ in length")
        require(within(self.column[inner], columns), "a tree tests a column that does not exist")
        shapes = self.leaves.shape, self.offsets.shape
        width = link_width(self.link, outputs)
        require(shapes == ((nodes - len(inner), width), (width,)), "the leaves do not fit")
        left, right = self.left[inner], self.right[inner]
        require((left > inner).all() and (right > inner).all(), "a tree leads round in a circle")
        reached = np.sort(np.concatenate([self.roots, left, right]))
        require(np.array_equal(reached, np.arange(nodes)), "a node has no parent, or two")
        require(self._depth <= MAX_DEPTH, f"a tree has more than {MAX_DEPTH:,} levels")

    def _descend(self, cells: Ints, starts: Ints, slots: Ints, levels: int) -> None:
        """Move the slot of every pair of a tree and a row down, a level at a time."""
        word, bits, column, _ = self._steps
        mask, shift = np.array((1 << bits) - 1), np.array(bits + _RANK_BITS)
        words, ranks = np.empty_like(slots), np.empty_like(slots)
        for _level in range(min(levels, _LEVELS_AT_ONCE)):
            word.take(slots, None, words, "wrap")
            places = np.bitwise_and(words, mask, slots) if column is None else column[slots]
            places += starts
            words += cells.take(places, None, ranks, "wrap")
            np.right_shift(words, shift, slots)
        if levels > _LEVELS_AT_ONCE and len(going := np.flatnonzero(word[slots] >> shift != slots)):
            self._descend(cells, starts[going], rest := slots[going], levels - _LEVELS_AT_ONCE)
            slots[going] = rest

    @cached_property
    def _depth(self) -> int:
        depth, level = 0, self.roots
        while depth <= MAX_DEPTH and len(inner := level[self.column[level] != LEAF]):
            depth, level = depth + 1, np.concatenate([self.left[inner], self.right[inner]])
        return depth

    @cached_property
    def _steps(self) -> _Steps:
        leaf = self.column == LEAF
        children = np.column_stack([self.left[~leaf], self.right[~leaf]]).ravel()
        nodes = np.concatenate([self.roots, children])
        slot = np.empty(len(nodes), np.int64)
        slot[nodes] = np.arange(len(nodes))
        value = np.zeros((len(self.offsets), len(nodes)))
        value[:, slot[leaf]] = self.leaves.T
        child = np.where(leaf, slot, slot.take(self.left, mode="clip"))
        gap = np.where(leaf, 0, 2**_RANK_BITS - 1 - _ranks(self.threshold))
        word = (child << _RANK_BITS | gap)[nodes]
        column = self.column.clip(0)[nodes].astype(np.intp)
        bits = int(column.max()).bit_length()
        if bits + len(nodes).bit_length() > _INDEX_BITS:
            return _Steps(word, 0, column, value)
        return _Steps(word << bits | column, bits, None, value)


def _ranks(values: Floats) -> Ints:
    """Each value's place among all numbers of single precision."""
    bits = values.astype(np.float32, order="C").view(np.int32).astype(np.int64)
    # The bits are a sign and a size. The two zeros get one rank.
    return np.where(bits < 0, -bits, bits + 2**31)
