"""Arithmetic on rows of class probabilities."""

import numpy as np

from fscore.arrays import Floats, Ints

NEVER = -1e4
"""The log-odds of a class with no training row."""


def widen(values: Floats, classes: Ints, outputs: int, absent: float = 0) -> Floats:
    """From a last axis over the classes that training had, to one over all of them."""
    wide = np.full((*values.shape[:-1], outputs), absent, dtype=float)
    wide[..., classes] = values
    return wide
