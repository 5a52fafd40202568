"""Folds and samples that keep classes in proportion and a patient's rows together."""

import numpy as np
from numpy.random import Generator

from fscore.arrays import Ints
from fscore.scoring.design import Split


def deal(y: Ints, groups: Ints, folds: int, rng: Generator) -> Ints:
    """Give each row a fold by dealing whole groups round the table, class by class.

    A group counts under its rarest class, so rare classes reach as many folds as they can.
    With fewer groups than folds, the last folds stay empty.
    """
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, member, rarity[y])
    order = np.lexsort((rng.random(len(sizes)), -sizes, stratum))
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = np.arange(len(sizes)) % folds
    return fold[member]


def cross_splits(y: Ints, groups: Ints, folds: int, rng: Generator) -> list[Split]:
    """Splits in which every row is tested once."""
    fold = deal(y, groups, folds, rng)
    return [
        Split(np.flatnonzero(fold != number), np.flatnonzero(fold == number))
        for number in range(fold.max() + 1)
    ]


def sample(rows: Ints, y: Ints, limit: int, rng: Generator) -> Ints:
    """At most `limit` of the rows, shuffled, with every class present and in proportion."""
    rows = rng.permutation(rows)
    if len(rows) <= limit:
        return rows
    labels = y[rows]
    position = np.empty(len(rows))
    for label, count in enumerate(np.bincount(labels)):
        position[labels == label] = np.arange(count) / max(count, 1)
    return rows[np.sort(np.argsort(position, kind="stable")[:limit])]
