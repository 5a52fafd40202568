"""Drop from a panel the columns that the rest of it determine."""

import numpy as np

from fscore.arrays import Bools, Ints
from fscore.methods.stepwise import Moments
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design

OWN_VARIANCE = 0.01
"""A feature is determined by the others if they leave less than this share of its variance."""
OWN_GAIN = 3.0
"""It stays if even that remainder explains this many residual variances: spectra do so."""
MAX_ROWS = 5_000


def without_redundant(design: Design, panel: Bools, order: Ints, limits: Constraints) -> Bools:
    """Of two that determine each other, the later in `order` goes."""
    kept, widths = order[panel[order]], np.diff(design.starts)
    # With few rows for the columns, any column is a sum of the others.
    while len(kept) > limits.min_features and 2 * widths[kept].sum() < len(design.y):
        spare = _redundant(Moments.of(design.take(slice(MAX_ROWS), kept))) & ~limits.required[kept]
        if not spare.any():
            break
        kept = np.delete(kept, np.flatnonzero(spare)[-1])
    return np.isin(np.arange(design.features), kept)


def _redundant(moments: Moments) -> Bools:
    x, y, gram, starts = moments
    squares = gram.diagonal().astype(float)
    inverse = np.linalg.inv(gram + np.diag(1e-4 * squares + 1e-6))
    covariance = x.T @ y
    weights = inverse @ covariance
    residual = max(1 - np.vdot(weights, covariance) / len(x), 0.01)
    redundant = np.zeros(len(starts) - 1, bool)
    for feature, block in enumerate(map(slice, starts[:-1], starts[1:], strict=True)):
        left = np.linalg.inv(inverse[block, block])
        gain = np.vdot(weights[block], left @ weights[block])
        determined = left.trace() < OWN_VARIANCE * squares[block].sum()
        redundant[feature] = determined and gain < OWN_GAIN * residual + 1e-3 * len(x)
    return redundant
