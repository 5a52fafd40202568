"""The candidates that could stand in for a panel's columns."""

import numpy as np

from fscore.arrays import Bools
from fscore.methods.rankings import descending
from fscore.result import Substitute
from fscore.scoring.design import Design

MIN_CORRELATION = 0.7
MAX_SUBSTITUTES = 3
MAX_PANEL = 100
"""Substitutes are for panels that a person can read."""
CORRELATION_ROWS = 2000


def substitutes(design: Design, mask: Bools, names: list[str]) -> dict[str, list[Substitute]]:
    """For a block of several design columns, the correlation is a variance-weighted mean."""
    if mask.sum() > MAX_PANEL:
        return {}
    x = design.x[:CORRELATION_ROWS] - design.x[:CORRELATION_ROWS].mean(axis=0)
    variance = np.maximum(np.einsum("ij,ij->j", x, x), 1e-6)
    found = {}
    for f in np.flatnonzero(mask):
        block = slice(design.starts[f], design.starts[f + 1])
        explained = np.maximum.reduceat((x[:, block].T @ x) ** 2 / variance, design.starts[:-1], 1)
        closeness = np.sqrt(explained.sum(axis=0) / variance[block].sum()) * ~mask
        close = np.flatnonzero(closeness >= MIN_CORRELATION)
        if len(close):
            found[names[f]] = [
                Substitute(name=names[other], correlation=min(1, round(float(closeness[other]), 4)))
                for other in close[descending(closeness[close])[:MAX_SUBSTITUTES]]
            ]
    return found
