"""What the scorers of logistic and Cox regression share: the table that a descent works on."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.lanes import LANES
from fscore.scoring.design import Design, Split
from fscore.scoring.solvers.linear.descent import solve
from fscore.scoring.solvers.linear.problem import Problem

SEARCH_TOLERANCE = 2e-3
"""A search stops a fit when a step would move a typical row's log-odds or log hazard by less."""


class LikelihoodScorer:
    """A subclass may order the table's rows, and fills in the outcome of `_problem`."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        slots = self._slots_of(design)
        self._design, self._owners, self._slots = design, design.owners, slots
        self._rows = np.zeros(len(slots) + -len(slots) % LANES, np.int64)
        self._rows[slots] = np.arange(len(slots))
        self._table, self._squares = self._lay_out(design.x)
        weights = [np.bincount(slots[split.train], minlength=len(self._rows)) for split in splits]
        self._problem = Problem(
            weights=np.array(weights, np.float32).reshape(len(splits), -1, LANES),
            tests=slots[np.concatenate([split.test for split in splits])],
            bounds=np.cumsum([0, *(len(split.test) for split in splits)]),
            y=np.empty((0, 0), np.int32),
            counts=np.empty((0, 0), np.int64),
            risk_sets=np.empty((0, 0, 0, 0), np.float32),
            last_events=np.empty(0, np.int64),
        )

    def __call__(self, masks: Bools, penalties: Floats) -> Floats:
        shape = len(masks), len(self._problem.tests), self._design.outputs
        risks, columns = np.empty(shape, np.float32), masks.take(self._owners, axis=1)
        for kept, penalty, out in zip(columns, penalties.tolist(), risks, strict=True):
            self._solve(kept.nonzero()[0], penalty, SEARCH_TOLERANCE, out)
        return risks

    @classmethod
    def on_all_rows(cls, design: Design) -> Self:
        return cls(design, [Split(np.arange(len(design.y)), np.arange(0))])

    def _slots_of(self, design: Design) -> Ints:
        """Each row's place in the table."""
        return np.arange(len(design.y))

    def _coefficients(self, penalty: float, tolerance: float) -> tuple[Floats, Floats]:
        """The weights of every column and the intercepts, on the last split's training rows."""
        x, outputs = self._design.x, self._design.outputs
        risks = np.empty((len(self._problem.tests), outputs), np.float32)
        fitted, rotated = self._solve(np.arange(x.shape[1]), penalty, tolerance, risks)
        coefficients = np.vstack([np.zeros((outputs - len(fitted), fitted.shape[1])), fitted])
        weights, centre = coefficients[:, 1 : 1 + x.shape[1]], x.mean(axis=0)
        if rotated is not None:
            duals = np.linalg.solve(rotated.T, coefficients[:, 1 : 1 + len(x)].T).T
            weights = (duals - duals.mean(axis=1, keepdims=True)).astype(x.dtype) @ x
        return weights, coefficients[:, 0] - weights @ centre

    def _solve(
        self, chosen: Ints, penalty: float, tolerance: float, out: Floats
    ) -> tuple[Floats, Floats | None]:
        """The coefficients, and the rotated rows if they are for those."""
        table, squares, rotated = self._table, self._squares, None
        if len(chosen) > 2 * len(self._design.y):
            rotated = self._rotated(chosen)
            (table, squares), chosen = self._lay_out(rotated), np.arange(len(rotated))
        return solve(table, squares, chosen, self._problem, penalty, tolerance, out), rotated

    def _lay_out(self, x: Floats) -> tuple[Floats, Floats]:
        """Centred columns, then one of ones and one of zeros; and the mean square of each."""
        wider = np.zeros((len(x), x.shape[1] + 2), np.float32)
        wider[:, :-2], wider[:, -2] = x - x.mean(axis=0), 1
        return lanes.by_column(wider, self._rows), np.square(wider).mean(axis=0)

    def _rotated(self, chosen: Ints) -> Floats:
        """The same rows in as many dimensions as there are rows. A ridge fit ignores rotations."""
        x = self._table[chosen].reshape(len(chosen), -1)
        gram = (x.T @ x).take(self._slots, axis=0).take(self._slots, axis=1).astype(float)
        # The matrix is singular, and the errors of single precision add up over its rows.
        return np.linalg.cholesky(gram + np.diag(1e-6 * len(gram) * gram.diagonal() + 1e-9))
