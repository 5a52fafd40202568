"""Compiled ridge regression: a scorer, and a fit. Both work in double precision.

A narrow design's moments are summed once, and each mask only solves its equations. A mask that is
wider than the rows is solved in the dual form, which has an unknown for each row.
"""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.lanes import DOUBLES, LANES, by_column
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.linear import ridge_kernels as kernels

_MOMENT_BYTES = 2**25
"""The most that the equations of all splits may take at once. LAPACK solves larger ones."""
_RUN_ROWS = 512
"""Moments are summed over this many rows at a time, which stay in the CPU's cache."""


class RidgeScorer:
    """Its penalty is scikit-learn's `alpha`."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        self._design, self._splits, self._owners = design, splits, design.owners
        self._rows = _lay_out(design, splits)
        cell_bytes = self._rows.weights[0].nbytes
        self._widest = int((_MOMENT_BYTES / cell_bytes) ** 0.5)
        self._moments: Floats = np.empty((0, 0, 0, 0))
        if design.x.shape[1] <= self._widest:
            self._moments = kernels.moments(self._rows, np.arange(design.x.shape[1]))

    def __call__(self, masks: Bools, penalties: Floats) -> Floats:
        amounts = np.empty((len(masks), len(self._rows.tests), 1), np.float32)
        columns = masks.take(self._owners, axis=1)
        widest = min(self._widest, len(self._design.y))
        for left in kernels.score(self._rows, self._moments, columns, penalties, widest, amounts):
            amounts[left, :, 0] = self._score_wide(columns[left].nonzero()[0], penalties[left])
        return amounts

    @staticmethod
    def fit(design: Design, penalty: float) -> Linear:
        centre, mean = design.x.mean(axis=0, dtype=float), design.y.mean()
        weights = _weights(design.x - centre, design.y - mean, penalty)
        return Linear(link="identity", weights=weights[None], intercepts=[mean - centre @ weights])

    def _score_wide(self, chosen: Ints, penalty: float) -> Floats:
        x, y, amounts = self._design.x.take(chosen, axis=1), self._design.y, []
        for train, test in self._splits:
            centre, mean = x[train].mean(axis=0, dtype=float), y[train].mean()
            weights = _weights(x[train] - centre, y[train] - mean, penalty)
            amounts.append(mean + (x[test] - centre) @ weights)
        return np.concatenate(amounts)


def _weights(x: Floats, y: Floats, penalty: float) -> Floats:
    """For centred rows."""
    if x.shape[1] > len(x):
        return x.T @ np.linalg.solve(x @ x.T + penalty * np.eye(len(x)), y)
    return np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y)


def _lay_out(design: Design, splits: Sequence[Split]) -> kernels.Rows:
    count = len(design.y)
    weights = np.zeros((len(splits) + -len(splits) % DOUBLES, count))
    for own, split in zip(weights, splits, strict=False):
        own += np.bincount(split.train, minlength=count)
    order = np.lexsort(weights[: len(splits)])
    opens = np.abs(np.diff(weights.take(order, axis=1), prepend=-1)).sum(axis=0) > 0
    opens[::_RUN_ROWS] = True
    firsts = np.flatnonzero(opens)
    sizes = np.diff(firsts, append=count)
    # Each run is padded to whole vectors.
    starts = np.r_[0, np.cumsum(sizes + -sizes % DOUBLES)]
    slots = np.empty(count, np.int64)
    slots[order] = np.arange(count) + np.repeat(starts[:-1] - firsts, sizes)
    rows = np.zeros(starts[-1] + -starts[-1] % LANES, np.int64)
    rows[slots] = np.arange(count)
    level, y = design.y[splits[0].train].mean(), np.zeros(len(rows))
    y[slots] = design.y - level
    x = np.ascontiguousarray(design.x, np.float32)
    return kernels.Rows(
        table=by_column(x, rows).reshape(x.shape[1], -1),
        centres=x.mean(axis=0, dtype=float),
        y=y,
        level=float(level),
        runs=np.column_stack([starts[:-1], starts[:-1] + sizes]),
        weights=weights.T[order[firsts]].reshape(len(firsts), -1, DOUBLES).copy(),
        tests=slots[np.concatenate([split.test for split in splits])],
        bounds=np.cumsum([0, *(len(split.test) for split in splits)]),
    )
