"""Which counts of patients to hide: the small ones, and those that would give them away."""

import numpy as np
from numpy.typing import ArrayLike

from fscore.arrays import Bools, Ints

FEWEST = 5
"""The smallest count, other than 0, that may be shown."""


def is_small(count: float) -> bool:
    return 0 < count < FEWEST - 1e-6


def hidden_parts(counts: ArrayLike, already: Bools | None = None) -> Bools:
    """Of counts whose sum is known."""
    sizes = np.asarray(counts)
    small = (sizes > 0) & (sizes < FEWEST)
    hidden: Bools = small if already is None else small | already
    for place in np.argsort(sizes, kind="stable"):
        if not hidden.any() or _leaves_doubt(sizes[hidden]):
            break
        hidden = hidden | ((np.arange(len(sizes)) == place) & (sizes > 0))
    return hidden


def hidden_cells(counts: Ints, already: Bools | None = None) -> Bools:
    """Of a table whose rows and columns all have known sums."""
    hidden = np.zeros(counts.shape, dtype=bool) if already is None else already
    while True:
        by_row = np.array(list(map(hidden_parts, counts, hidden, strict=True)))
        more = np.array(list(map(hidden_parts, counts.T, by_row.T, strict=True))).T
        if (more == hidden).all():
            return hidden
        hidden = more


def _leaves_doubt(hidden: Ints) -> bool:
    """Whether a reader who knows their sum, and which are small, could shift a patient about."""
    small = hidden < FEWEST
    can_give, can_take = hidden > np.where(small, 1, FEWEST), ~small | (hidden < FEWEST - 1)
    others_give, others_take = can_give.sum() > can_give, can_take.sum() > can_take
    return bool(((can_give & others_take) | (can_take & others_give)).all())
