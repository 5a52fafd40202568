"""Forward selection by ridge regression, which orders features without repeating information."""

import numpy as np
from scipy.stats import rankdata

from fscore.arrays import Floats, Ints
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design

RIDGE_ROWS = 25
"""The part of the penalty that does not grow with the rows, so it steadies small tables most."""


def forward_order(
    design: Design, constraints: Constraints, steps: int, shrink: float, weights: Floats | float = 1
) -> Ints:
    """The required features, then each time the one that most lowers the penalised squared error.

    The outcome's responses are standardised. A step extends the Cholesky factor of
    `x'x + penalty` by a row, so it costs one pass over the design and nothing is refitted.
    Each column's penalty has `shrink` times its sum of squares. `weights` scale the gains.
    """
    x = design.x - design.x.mean(axis=0)
    y = design.responses
    y = (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-6)
    squares = np.einsum("ij,ij->j", x, x)
    penalty = RIDGE_ROWS + shrink * squares
    covariance, variance = x.T @ y, squares + penalty
    residual, extra = float(np.vdot(y, y)), np.diff(design.starts) - 1
    factor = np.empty((0, x.shape[1]), x.dtype)
    free, room, order = np.ones(design.features, dtype=bool), constraints.allowance, []

    for _ in range(steps):
        gains = np.add.reduceat((covariance**2).sum(axis=1) / variance, design.starts[:-1])
        # A wide block gains by luck alone: one residual variance for each further column.
        gains = (gains - extra * residual / len(x)) * weights
        owed = free & constraints.required
        allowed = owed if owed.any() else free & (constraints.costs <= room)
        if not allowed.any():
            break
        feature = int(np.where(allowed, gains, -np.inf).argmax())
        order.append(feature)
        free[feature], room = False, room - constraints.costs[feature]
        block = slice(design.starts[feature], design.starts[feature + 1])
        rows = x[:, block].T @ x - factor[:, block].T @ factor
        for done, (column, row) in enumerate(enumerate(rows, block.start)):
            pivot = np.sqrt(variance[column])
            row -= rows[:done, column] @ rows[:done]
            row /= pivot
            explained = covariance[column] / pivot
            covariance -= np.outer(row, explained)
            variance = np.maximum(variance - row**2, penalty)
            residual -= float(explained @ explained)
        factor = np.vstack([factor, rows])
    return np.array(order, dtype=np.intp)


def curved(design: Design) -> Design:
    """Each number as its rank and its squared rank, so a linear fit sees bends and U shapes."""
    x = design.x
    numeric = ~((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    line = _standard(rankdata(x.compress(numeric, axis=1), axis=0).astype(x.dtype))
    bend = _standard(line**2 - line * (line**3).mean(axis=0))
    places = np.r_[0, np.cumsum(1 + numeric)]
    both = x.repeat(1 + numeric, axis=1)
    both[:, places[:-1][numeric]], both[:, places[:-1][numeric] + 1] = line, bend
    return Design(both, places[design.starts], design.y, design.outcome)


def _standard(x: Floats) -> Floats:
    standard: Floats = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-3)
    return standard
