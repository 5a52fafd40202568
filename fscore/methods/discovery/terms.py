"""The ways in which each feature may act on the outcome: straight, curved, or by level."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import called, kernel
from fscore.scoring.design import Design
from fscore.scoring.solvers.splines import has_inner_values

SHAPE_PRIORS = np.array([0.34, 0.08, 0.14, 0.08, 0.1, 0.14, 0.06, 0.03, 0.02, 0.01])
"""Of the value, its square, its normal score, the square of that, and six waves in its rank."""
WAVES = 6
GAP_PRIOR = 0.15
"""Of being unmeasured, beside a number's shapes."""
CHUNK_CELLS, KEPT_CELLS = 2**18, 2**25

_Ranks = NDArray[np.uint32]
"""Unsigned, so that indexing by them needs no check for negative ones."""


class Terms:
    """A term is one shape of one design column. A column with two values has just the first."""

    def __init__(self, design: Design) -> None:
        self.features = design.features
        self._values = np.ascontiguousarray(design.x.T)
        self._ranks = _double_ranks(self._values, np.argsort(self._values))
        share = (np.arange(2 * len(design.y) - 1) + 1) / (2 * len(design.y))
        score, waves = ndtri(share), np.cos(np.pi * np.arange(1, WAVES + 1)[:, None] * share)
        self._by_rank = np.array([score, score**2, *waves], np.float32)

        low, high = design.x.min(axis=0), design.x.max(axis=0)
        numeric = has_inner_values(design.x, low, high)
        priors = np.where(numeric[:, None], SHAPE_PRIORS, np.arange(len(SHAPE_PRIORS)) == 0)
        # Only a number with its indicator of gaps has two design columns.
        priors[design.starts[:-1][np.diff(design.starts) == 2] + 1] *= GAP_PRIOR
        self.column, self.shape = np.nonzero(priors * (high > low)[:, None])
        self.feature = design.owners[self.column]
        prior = priors[self.column, self.shape]
        self.prior = prior / np.bincount(self.feature, prior)[self.feature]
        """Those of a feature add up to 1."""

    def __len__(self) -> int:
        return len(self.column)

    def take(self, terms: Ints) -> Floats:
        """Terms by rows, standardised."""
        columns, shapes = self.column[terms], self.shape[terms]
        return _shaped(self._values, self._ranks, self._by_rank, columns, shapes)

    def chunks(self) -> Iterable[Floats]:
        """All terms, a few at a time. They are ten times the design, so may be too many to keep."""
        return self._kept if len(self) * self._values.shape[1] <= KEPT_CELLS else self._made()

    @cached_property
    def _kept(self) -> list[Floats]:
        return list(self._made())

    def _made(self) -> Iterator[Floats]:
        step = max(CHUNK_CELLS // self._values.shape[1], 16)
        for start in range(0, len(self), step):
            yield self.take(np.arange(start, min(start + step, len(self))))


@kernel
def _double_ranks(values: Floats, orders: Ints) -> _Ranks:
    """Twice each value's rank from 0, so that the mean rank of ties is whole."""
    ranks = np.empty(values.shape, np.uint32)
    for column, order in enumerate(orders):
        own, first = values[column], 0
        for last in range(len(order)):
            if last + 1 == len(order) or own[order[last + 1]] > own[order[last]]:
                for place in range(first, last + 1):
                    ranks[column, order[place]] = first + last
                first = last + 1
    return ranks


@kernel
def _shaped(values: Floats, ranks: _Ranks, by_rank: Floats, columns: Ints, shapes: Ints) -> Floats:
    x = np.empty((len(columns), values.shape[1]), np.float32)
    for term in range(len(x)):
        out = x[term]
        own, rank, shape = values[columns[term]], ranks[columns[term]], shapes[term]
        if shape >= 2:
            heights = by_rank[shape - 2]
            for row in range(len(out)):
                out[row] = heights[rank[row]]
        elif shape:
            for row in range(len(out)):
                out[row] = own[row] * own[row]
        else:
            for row in range(len(out)):
                out[row] = own[row]
        _standardise(out)
    return x


@called
def _standardise(values: Floats) -> None:
    total = squares = np.float32(0)
    for row in range(len(values)):
        total += values[row]
    mean = total / np.float32(len(values))
    for row in range(len(values)):
        squares += (values[row] - mean) * (values[row] - mean)
    variance = squares / len(values)
    scale = np.float32(variance**-0.5 if variance > 1e-9 else 0)
    for row in range(len(values)):
        values[row] = (values[row] - mean) * scale
