"""The predictors of k nearest neighbours, which are their training rows."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
lazy from sklearn.neighbors import NearestNeighbors

from fscore.arrays import Floats, Ints
from fscore.outcomes.links import LINKS
from fscore.scoring.predictors.base import Predictor, link_width
from fscore.stored_arrays import (
    PackedIndices,
    PackedMatrix,
    PackedSingleMatrix,
    Vector,
    require,
    within,
)

MAX_K = 100
_BLOCKS_PER_NEIGHBOUR = 16
_ROUNDING = 1e-11
"""More than a matrix product can be off by, relative to the squares that it adds."""


class _Nearest(Predictor):
    """Finds the `k` rows that are nearest by Euclidean distance. Of equal ones, the earlier."""

    holds_rows: ClassVar[bool] = True

    k: int
    rows: PackedMatrix

    @property
    def cells_per_row(self) -> int:
        return len(self.rows) // 4

    def _check_rows(self, count: int, columns: int) -> None:
        require(self.rows.shape == (count, columns), "the rows do not fit the columns")
        require(1 <= self.k <= min(count, MAX_K), "k is out of range")

    def _nearest(self, x: Floats) -> Ints:
        """A matrix product finds a short list quickly. Its rounding must not decide the order."""
        rows, squares, places = self._voters
        rough = (-2 * x) @ rows.T
        rough += squares
        # The least of each of k blocks are k different rows, so they bound the k-th distance.
        blocks = min(_BLOCKS_PER_NEIGHBOUR * self.k, len(rows))
        least = rough[:, : len(rows) // blocks * blocks].reshape(len(x), -1, blocks).min(axis=1)
        bound = np.partition(least, self.k - 1, axis=1)[:, self.k - 1]
        bound += _ROUNDING * (squares.max() + np.square(x).sum(axis=1))
        asker, voter = np.divmod(np.flatnonzero(rough <= bound[:, None]), len(rows))
        order = np.lexsort((np.square(x[asker] - rows[voter]).sum(axis=1), asker))
        first = np.searchsorted(asker, np.arange(len(x)))
        nearest: Ints = places[voter[order[first[:, None] + np.arange(self.k)]]]
        return nearest

    @cached_property
    def _voters(self) -> tuple[Floats, Floats, Ints]:
        """The rows that can vote, their squares and their places: the first k of identical ones."""
        whole_rows = self.rows.view(f"V{self.rows.strides[0]}").ravel()
        order = np.argsort(whole_rows, kind="stable")
        crowded = whole_rows[order[self.k :]] == whole_rows[order[: len(order) - self.k]]
        places = np.delete(np.arange(len(order)), order[self.k :][crowded])
        return self.rows[places], np.square(self.rows[places]).sum(axis=1), places


class Neighbours(_Nearest):
    """The share of each class among the nearest rows."""

    kind: Literal["neighbours"] = "neighbours"
    outputs: int
    labels: PackedIndices
    ties: Literal["earlier", "scikit-learn"] = "earlier"
    """Which of several equally distant rows vote. The jobs of release 0.1.0 left that to
    scikit-learn, whose choice no other code can repeat."""

    def predict(self, x: Floats) -> Floats:
        if self.ties == "earlier":
            nearest = self._nearest(x)
        else:
            search = NearestNeighbors(n_neighbors=self.k, algorithm="brute").fit(self.rows)
            nearest = search.kneighbors(x, return_distance=False)
        shares: Floats = (self.labels[nearest, None] == np.arange(self.outputs)).mean(axis=1)
        return shares

    def check(self, columns: int, outputs: int) -> None:
        self._check_rows(len(self.labels), columns)
        require(self.outputs == outputs and within(self.labels, outputs), "a label is unknown")


class NeighbourMeans(_Nearest):
    """The link of `offsets` plus the mean tallies of the nearest rows."""

    kind: Literal["neighbour_means"] = "neighbour_means"
    link: Literal["identity", "hazard"]
    offsets: Vector
    tallies: PackedSingleMatrix

    def predict(self, x: Floats) -> Floats:
        # With the neighbours last, every row is summed in one order, whatever the batch.
        near = self.tallies.T.take(self._nearest(x), axis=1).astype(float)
        return LINKS[self.link](near.mean(axis=2).T + self.offsets)

    def check(self, columns: int, outputs: int) -> None:
        self._check_rows(len(self.tallies), columns)
        widths = {self.tallies.shape[1], len(self.offsets)}
        require(widths == {link_width(self.link, outputs)}, "the tallies do not fit the outcome")
