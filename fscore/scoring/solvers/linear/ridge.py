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
        self._count, self._owners = len(design.y), design.owners
        self._rows, slots = _lay_out(design, splits)
        self._splits = [Split(slots[train], slots[test]) for train, test in splits]
        cell_bytes = self._rows.weights[0].nbytes
        self._widest = int((_MOMENT_BYTES / cell_bytes) ** 0.5)
        self._moments: Floats = np.empty((0, 0, 0, 0))
        if design.x.shape[1] <= self._widest:
            self._moments = kernels.moments(self._rows, np.arange(design.x.shape[1]))

    def __call__(self, masks: Bools, penalties: Floats) -> Floats:
        amounts = np.empty((len(masks), len(self._rows.tests), 1), np.float32)
        columns = masks.take(self._owners, axis=1)
        widest = min(self._widest, self._count)
        for left in kernels.score(self._rows, self._moments, columns, penalties, widest, amounts):
            amounts[left, :, 0] = self._score_wide(columns[left].nonzero()[0], penalties[left])
        return amounts

    @staticmethod
    def fit(design: Design, penalty: float) -> Linear:
        centre, mean = design.x.mean(axis=0, dtype=float), design.y.mean()
        x, y = design.x - centre, design.y - mean
        if x.shape[1] > len(x):
            weights = x.T @ _solve(x @ x.T, y, penalty)
        else:
            weights = _solve(x.T @ x, x.T @ y, penalty)
        return Linear(link="identity", weights=weights[None], intercepts=[mean - centre @ weights])

    def _score_wide(self, chosen: Ints, penalty: float) -> Floats:
        """One matrix product serves all the splits."""
        rows, x = self._rows, self._rows.table[chosen].astype(float)
        x -= rows.centres[chosen, None]
        dual = len(chosen) > self._count
        products, amounts = x.T @ x if dual else x @ x.T, []
        for train, test in self._splits:
            mean = rows.y[train].mean()
            gaps = rows.y[train] - mean
            if dual:
                near = products.take(np.r_[train, test], axis=0).take(train, axis=1)
                near -= near[: len(train)].mean(axis=0)
                near -= near.mean(axis=1, keepdims=True)
                found = near[len(train) :] @ _solve(near[: len(train)], gaps, penalty)
            else:
                weights = np.bincount(train, minlength=x.shape[1])
                others, centre = np.flatnonzero(weights != 1), x @ weights / len(train)
                own = products + x[:, others] * (weights[others] - 1) @ x[:, others].T
                own -= np.outer(len(train) * centre, centre)
                pulls = x @ np.bincount(train, gaps, x.shape[1])
                found = (x.T[test] - centre) @ _solve(own, pulls, penalty)
            amounts.append(rows.level + mean + found)
        return np.concatenate(amounts)


def _solve(products: Floats, targets: Floats, penalty: float) -> Floats:
    """The penalty is added to `products` in place."""
    products.flat[:: len(products) + 1] += penalty
    return np.linalg.solve(products, targets)


def _lay_out(design: Design, splits: Sequence[Split]) -> tuple[kernels.Rows, Ints]:
    """Also returns the slot of each row."""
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
    laid_out = kernels.Rows(
        table=by_column(x, rows).reshape(x.shape[1], -1),
        centres=x.mean(axis=0, dtype=float),
        y=y,
        level=float(level),
        runs=np.column_stack([starts[:-1], starts[:-1] + sizes]),
        weights=weights.T[order[firsts]].reshape(len(firsts), -1, DOUBLES).copy(),
        tests=slots[np.concatenate([split.test for split in splits])],
        bounds=np.cumsum([0, *(len(split.test) for split in splits)]),
    )
    return laid_out, slots
