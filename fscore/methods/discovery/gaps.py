"""Fill each term's gaps from the terms that correlate with it.

Were a gap filled with a typical value, a correlated column would tell what the missing value was,
and so seem to matter by itself.
"""

import numpy as np

from fscore.arrays import Bools, Floats, Ints

MOST_HELPERS, ROWS_PER_HELPER = 40, 6
CLEAR = 4
"""A helper correlates with the feature by this many standard errors."""
RIDGE_ROWS = 3


def filled(x: Floats, feature: Ints, gaps: Bools) -> Floats:
    """`x` is standardised terms by rows, and `gaps` is rows by features."""
    gappy = [own for own in np.unique(feature) if gaps[:, own].any()]
    if not gappy:
        return x
    out, gram = x.copy(), x @ x.T
    for own in gappy:
        missing, known = np.flatnonzero(gaps[:, own]), np.flatnonzero(~gaps[:, own])
        terms = np.flatnonzero(feature == own)
        # The term that says whether a value is missing stays as it is.
        terms = terms[np.ptp(x[terms][:, known], axis=1) > 0]
        closeness = np.abs(gram[terms]).max(axis=0, initial=0) * (feature != own)
        helpers = np.argsort(-closeness)[: min(MOST_HELPERS, len(known) // ROWS_PER_HELPER)]
        helpers = helpers[closeness[helpers] > CLEAR * len(gaps) ** 0.5]
        out[np.ix_(terms, missing)] = _predicted(x[terms], x[helpers], known, missing)
    return out - out.mean(axis=1, keepdims=True)


def _predicted(terms: Floats, helpers: Floats, known: Ints, missing: Ints) -> Floats:
    helpers = helpers - helpers[:, known].mean(axis=1, keepdims=True)
    seen, targets = helpers[:, known], terms[:, known]
    weights = np.linalg.solve(seen @ seen.T + RIDGE_ROWS * np.eye(len(seen)), seen @ targets.T)
    predicted: Floats = targets.mean(axis=1, keepdims=True) + weights.T @ helpers[:, missing]
    return predicted
