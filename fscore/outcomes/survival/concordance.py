"""How often risks put a pair of patients in the right order, in n log n time."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.kernel import inlined, kernel
from fscore.outcomes.metric import Judge
from fscore.outcomes.survival.times import COMPETING, EVENT, RiskSets


class Pairs(NamedTuple):
    """Rows in an order in which each case is compared with every control before it.

    A pair weighs the product of its two weights.
    """

    rows: Ints
    weights: Floats
    is_case: Bools

    @classmethod
    def of(cls, keys: Ints, cases: Floats, controls: Floats) -> Pairs:
        """`keys` are the rows' as cases and then as controls. A case meets those of a lower key.

        A row with a weight of 0 has no such role.
        """
        weights = np.r_[cases, controls].astype(float)
        roles = np.flatnonzero(weights)
        # Sorting the keys with their places inside is much faster than `argsort`.
        order = np.sort(keys[roles] * len(weights) + roles) % len(weights)
        return cls(order % len(cases), weights[order], order < len(cases))

    @property
    def total(self) -> float:
        return float(np.cumsum(self.weights * ~self.is_case) @ (self.weights * self.is_case))


def ordered_in_time(sets: RiskSets, weights: Floats, until: float) -> list[Pairs]:
    """Each event up to a time, with the rows that outlasted it or had a competing event before.

    `weights` is a row's chance of being followed for as long as it was, inverted; or 1.
    """
    event = sets.status == EVENT
    cases = weights * (event & (sets.times[sets.place] <= until))
    later = Pairs.of(
        np.r_[-2 * sets.place, -2 * sets.place - ~event], cases**2, np.ones(len(weights))
    )
    rivals = weights * (sets.status == COMPETING)
    return [later, Pairs.of(np.tile(sets.place, 2), cases, rivals)] if rivals.any() else [later]


def cases_and_controls(cases: Bools, weights: Floats) -> list[Pairs]:
    keys = np.repeat([1, 0], len(cases))
    return [Pairs.of(keys, weights * cases, weights * ~cases)]


def discordance(pairs: Sequence[Pairs]) -> Judge:
    """The weighted share of pairs whose control has the higher risk. A tie counts as half."""
    return partial(_discordance, pairs, sum(part.total for part in pairs))


def _discordance(pairs: Sequence[Pairs], total: float, batch: Floats) -> Floats:
    if not total:
        return np.full(len(batch), 0.5)
    risks = np.ascontiguousarray(batch[..., 0])
    ranks = _dense_ranks(risks, risks.argsort(axis=1))
    right = np.sum([_concordant(ranks, *part) for part in pairs], axis=0)
    errors: Floats = (1 - right / total).clip(0, 1)
    return errors


@kernel
def _dense_ranks(risks: Floats, orders: Ints) -> Ints:
    """From 1, and equal for equal risks."""
    ranks = np.empty(risks.shape, np.int32)
    for table, order in enumerate(orders):
        rank, last = 0, -np.inf
        for row in order:
            rank += risks[table, row] > last
            ranks[table, row], last = rank, risks[table, row]
    return ranks


@kernel
def _concordant(ranks: Ints, rows: Ints, weights: Floats, is_case: Bools) -> Floats:
    """A Fenwick tree holds the weight of the controls so far, by the rank of their risk."""
    found = np.zeros(len(ranks))
    tree, tied = np.empty(ranks.shape[1] + 2), np.empty(ranks.shape[1] + 2)
    for table in range(len(ranks)):
        tree.fill(0)
        tied.fill(0)
        for place, row in enumerate(rows):
            rank = ranks[table, row]
            if is_case[place]:
                found[table] += weights[place] * (_up_to(tree, rank) - tied[rank] / 2)
            else:
                tied[rank] += weights[place]
                while rank < len(tree):
                    tree[rank] += weights[place]
                    rank += rank & -rank
    return found


@inlined
def _up_to(tree: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank &= rank - 1
    return total
