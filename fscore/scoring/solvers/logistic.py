"""Compiled logistic regression: a scorer, and a fit."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.lanes import LANES
from fscore.outcomes.classification.probabilities import NEVER
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.logistic_kernels import LogisticProblem, solve


class LogisticScorer:
    def __init__(self, design: Design, splits: Sequence[Split], c: float) -> None:
        self._design, self._owners = design, design.owners
        self._slots = np.pad(np.arange(len(design.y)), (0, -len(design.y) % LANES))
        self._table, self._squares = self._lay_out(design.x)
        weights = [np.bincount(split.train, minlength=len(self._slots)) for split in splits]
        self._problem = LogisticProblem(
            design.y[self._slots].astype(np.int32).reshape(-1, LANES),
            np.array(weights, np.float32).reshape(len(splits), -1, LANES),
            np.array([np.bincount(design.y[s.train], minlength=design.outputs) for s in splits]),
            np.concatenate([split.test for split in splits]).astype(np.int64),
            np.cumsum([0, *(len(split.test) for split in splits)]),
            1 / c,
        )

    def __call__(self, masks: Bools, divisors: Ints | None = None) -> Floats:
        """Each mask's `c` is divided by its divisor."""
        shape = len(masks), len(self._problem.tests), self._design.outputs
        risks, columns = np.empty(shape, np.float32), masks.take(self._owners, axis=1)
        penalties = self._problem.penalty * (np.ones(len(masks)) if divisors is None else divisors)
        for kept, penalty, out in zip(columns, penalties.tolist(), risks, strict=True):
            self._solve(kept.nonzero()[0], penalty, out)
        return risks

    def fit(self) -> Linear:
        """Of every column, on the training rows of the last split."""
        x, outputs = self._design.x, self._design.outputs
        risks = np.empty((len(self._problem.tests), outputs), np.float32)
        fitted, rotated = self._solve(np.arange(x.shape[1]), self._problem.penalty, risks)
        coefficients = np.vstack([np.zeros((outputs - len(fitted), fitted.shape[1])), fitted])
        weights, centre = coefficients[:, 1 : 1 + x.shape[1]], x.mean(axis=0)
        if rotated is not None:
            duals = np.linalg.solve(rotated.T, coefficients[:, 1 : 1 + len(x)].T).T
            weights = (duals - duals.mean(axis=1, keepdims=True)).astype(x.dtype) @ x
        present = self._problem.counts[-1] > 0
        intercepts = np.where(present, coefficients[:, 0] - weights @ centre, NEVER)
        return Linear(weights=weights * present[:, None], intercepts=intercepts)

    def _solve(self, chosen: Ints, penalty: float, out: Floats) -> tuple[Floats, Floats | None]:
        """The coefficients, and the rotated rows if they are for those."""
        table, squares, rotated = self._table, self._squares, None
        if len(chosen) > 2 * len(self._design.y):
            rotated = self._rotated(chosen)
            (table, squares), chosen = self._lay_out(rotated), np.arange(len(rotated))
        return solve(table, squares, chosen, self._problem._replace(penalty=penalty), out), rotated

    def _lay_out(self, x: Floats) -> tuple[Floats, Floats]:
        """Centred columns, then one of ones and one of zeros; and the mean square of each."""
        wider = np.zeros((len(x), x.shape[1] + 2), np.float32)
        wider[:, :-2], wider[:, -2] = x - x.mean(axis=0), 1
        return lanes.by_column(wider, self._slots), np.square(wider).mean(axis=0)

    def _rotated(self, chosen: Ints) -> Floats:
        """The same rows in as many dimensions as there are rows. A ridge fit ignores rotations."""
        x = self._table[chosen].reshape(len(chosen), -1)
        gram = (x.T @ x).astype(float)[: len(self._design.y), : len(self._design.y)]
        # The matrix is singular, and the errors of single precision add up over its rows.
        return np.linalg.cholesky(gram + np.diag(1e-6 * len(gram) * gram.diagonal() + 1e-9))
