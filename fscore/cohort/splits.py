"""Folds and samples that keep strata in proportion and a patient's rows together."""

import numpy as np
from numpy.random import Generator

from fscore.arrays import Ints
from fscore.scoring.design import Split


def assign_folds(strata: Ints, groups: Ints, folds: int, rng: Generator) -> Ints:
    """Give each row a fold by handing out whole groups in turn, stratum by stratum.

    A group counts under its rarest stratum, so rare strata reach as many folds as they can.
    With fewer groups than folds, the last folds stay empty.
    """
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, member, rarity[strata])
    order = np.lexsort((rng.random(len(sizes)), -sizes, stratum))
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = np.arange(len(sizes)) % folds
    return fold[member]


def cross_splits(strata: Ints, groups: Ints, folds: int, rng: Generator) -> list[Split]:
    """Splits in which every row is tested once."""
    fold = assign_folds(strata, groups, folds, rng)
    return [
        Split(np.flatnonzero(fold != number), np.flatnonzero(fold == number))
        for number in range(fold.max() + 1)
    ]


def pool_sites(sites: Ints, folds: int) -> Ints:
    """Give each row a fold by handing out whole sites, the largest first, to the emptiest fold."""
    sizes = np.bincount(sites)
    fold_of, loads = np.zeros(len(sizes), np.intp), np.zeros(folds, np.intp)
    for site in np.argsort(-sizes, kind="stable"):
        fold_of[site] = loads.argmin()
        loads[fold_of[site]] += sizes[site]
    return fold_of[sites]


def site_splits(sites: Ints, groups: Ints, folds: int) -> list[Split]:
    """Test each site once. Sites share a fold only if there are more of them than folds.

    A patient who was at two sites is never trained on while either is tested.
    """
    fold = pool_sites(sites, folds)
    tests = (np.flatnonzero(fold == number) for number in range(fold.max() + 1))
    return [Split(np.flatnonzero(~np.isin(groups, groups[test])), test) for test in tests]


def sample(rows: Ints, strata: Ints, limit: int, rng: Generator) -> Ints:
    """At most `limit` of the rows, shuffled, with every stratum present and in proportion."""
    rows = rng.permutation(rows)
    if len(rows) <= limit:
        return rows
    own = strata[rows]
    position = np.empty(len(rows))
    for stratum, count in enumerate(np.bincount(own).tolist()):
        position[own == stratum] = np.arange(count) / max(count, 1)
    return rows[np.sort(np.argsort(position, kind="stable")[:limit])]
