"""Find the rows that a join has copied: equal in all but a column or two, and not by chance.

Tables of a few binary columns are full of equal rows. So a match counts by its surprise, which
is the sum of -log(share of rows with the value) over the columns that agree.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fscore.arrays import Bools, Floats, Ints

BLOCKS = 6
MIN_COPIES = 5
MIN_SHARE = 0.04
"""Fewer copies than this share of any one class cannot move a score."""
RARE_VALUE = -np.log(0.05)

Hashes = NDArray[np.uint64]


def find_copies(columns: Sequence[Floats], y: Floats, patients: Ints) -> Ints:
    """Pairs of rows, [2, pairs], that link each set of copies. `y` is NaN where it is unknown.

    Rows that `patients` already joins are no evidence.
    """
    if len(columns) < 2:
        return np.empty((2, 0), np.intp)
    table = _Rows(columns, y, patients)
    pairs = table.near_pairs()
    differ = table.codes[pairs[0]] != table.codes[pairs[1]]
    joined = _joined_columns(differ)
    links = table.equal_apart_from(joined)
    if not links.size and joined.any():
        links = table.equal_apart_from(np.zeros_like(joined))
    # Where each copy differs in other columns, only a match on rare values tells.
    shared = np.where(differ, 0, table.surprise[pairs[0]])
    rare = np.where(shared > RARE_VALUE, shared, 0).sum(axis=1)
    edited = pairs[:, (differ.sum(axis=1) <= 2) & (rare >= 2 * np.log(len(y)))]
    return np.hstack([links, edited]) if table.matter(edited) else links


def join(groups: Ints, links: Ints) -> Ints:
    """The groups of the rows, with those that a link connects made one."""
    if not links.size:
        return groups
    size = groups.max() + 1
    graph = coo_array((np.ones(links.shape[1]), tuple(groups[links])), shape=(size, size))
    merged: Ints = connected_components(graph, directed=False)[1][groups]
    return merged


def _joined_columns(differ: Bools) -> Bools:
    """The few columns in which many of the near pairs differ."""
    columns = differ.shape[1]
    most = min(max(2, columns // 4), (columns - 1) // 2)
    counts = differ.sum(axis=0)
    place = np.argsort(np.argsort(-counts, kind="stable"))
    joined: Bools = (counts > len(differ) / 4) & (place < most)
    return joined


def _equal_neighbours(hashes: Hashes, rows: Ints) -> Ints:
    """Pairs of these rows that chain together all with the same hash."""
    order = rows[np.argsort(hashes[rows], kind="stable")]
    pairs = np.stack([order[:-1], order[1:]])
    return pairs[:, hashes[pairs[0]] == hashes[pairs[1]]]


class _Rows:
    def __init__(self, columns: Sequence[Floats], y: Floats, patients: Ints) -> None:
        self._y, self._patients = y, patients
        self.codes = np.empty((len(y), len(columns)), np.int32, order="F")
        self.surprise = np.empty(self.codes.shape, np.float32, order="F")
        for place, column in enumerate(columns):
            levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
            # Tests go missing together, so shared gaps prove nothing.
            surprises = np.where(np.isnan(levels), 0, np.log(len(column) / counts))
            self.codes[:, place], self.surprise[:, place] = codes, surprises[codes]

    def near_pairs(self) -> Ints:
        """Unlikely pairs that agree on all but two blocks of columns, found by sorting."""
        rows, columns = self.codes.shape
        blocks = np.array_split(np.arange(columns), min(BLOCKS, columns))
        hashes = np.array([self._hash(block) for block in blocks])
        surprises = np.array([self.surprise[:, block].sum(axis=1) for block in blocks])
        found = [np.empty((2, 0), np.intp)]
        for kept in map(list, combinations(range(len(blocks)), max(1, len(blocks) - 2))):
            unlikely = np.flatnonzero(surprises[kept].sum(axis=0) > np.log(10 * rows))
            found.append(_equal_neighbours(hashes[kept].sum(axis=0), unlikely))
        pairs = self._strangers(np.hstack(found))
        return np.array(np.divmod(np.unique(pairs[0] * rows + pairs[1]), rows))

    def equal_apart_from(self, joined: Bools) -> Ints:
        """The links among rows that are equal in the other columns, if those rows are copies."""
        columns = np.flatnonzero(~joined)
        hashes, surprise = self._hash(columns), self.surprise @ ~joined
        distinct = np.unique(hashes, return_index=True)[1]
        expected = len(distinct) * np.exp(-surprise)
        links = self._strangers(_equal_neighbours(hashes, np.flatnonzero(expected < 1)))
        # Columns depend on each other, so common patterns repeat more than `expected` says.
        rarer = distinct[surprise[distinct] >= np.median(surprise[distinct]) - 1e-3]
        repeated = int(np.isin(hashes[rarer], hashes[links[0]]).sum())
        chance = -np.expm1(-expected[rarer]).sum()
        if repeated < 3 * chance + MIN_COPIES or not self.matter(links):
            return links[:, :0]
        # Where rows repeat by nature, still more rows miss each other by one value.
        missed = np.zeros(len(hashes), dtype=bool)
        for column in columns[:, None]:
            missed[_equal_neighbours(np.subtract(hashes, self._hash(column)), distinct)] = True
        margin = 2 if joined.any() else 1.2
        return links if repeated >= margin * missed[rarer].sum() else links[:, :0]

    def matter(self, links: Ints) -> bool:
        """Whether the linked rows share their outcome, and are enough to flatter a score."""
        first, second = self._y[links[:, ~np.isnan(self._y[links]).any(axis=0)]]
        if len(first) < MIN_COPIES:
            return False
        known = ~np.isnan(self._y)
        classes = self._y[known].astype(np.intp)
        counts = np.bincount(classes)
        linked = np.bincount(classes, np.isin(np.flatnonzero(known), links))
        by_chance = 1 - (counts @ counts) / len(classes) ** 2
        common = (linked >= np.maximum(MIN_COPIES, MIN_SHARE * counts)).any()
        return bool(common and (first != second).mean() <= 0.4 * by_chance)

    def _strangers(self, pairs: Ints) -> Ints:
        return pairs[:, self._patients[pairs[0]] != self._patients[pairs[1]]]

    def _hash(self, columns: Ints) -> Hashes:
        """A sum over the columns, so that one of them can be taken out again."""
        total = np.zeros(len(self.codes), np.uint64)
        for column in columns.tolist():
            codes = self.codes[:, column]
            rng = np.random.default_rng(column)
            total += rng.integers(2**64, size=codes.max() + 1, dtype=np.uint64)[codes]
        return total
