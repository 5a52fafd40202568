"""Arithmetic on rows of class probabilities."""

import numpy as np

from fscore.arrays import Floats, Ints

NEVER = -1e4
"""The log-odds of a class with no training row."""


def softmax(log_odds: Floats) -> Floats:
    """Of each row. Classes are few, so the loops run along the rows, which is much faster."""
    by_class = np.array(log_odds.T, order="C")
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.cumsum(axis=0)[-1]  # `sum` would add a single row in another order.
    return by_class.T


def widen(values: Floats, classes: Ints, outputs: int, absent: float = 0) -> Floats:
    """From a last axis over the classes that training had, to one over all of them."""
    wide = np.full((*values.shape[:-1], outputs), absent, dtype=float)
    wide[..., classes] = values
    return wide
