"""Which masks are allowed, and the repair that turns any mask into one of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.draws import Stream, draw
from fscore.compiled.kernel import inlined, kernel

_ROUNDING = 1e-12
"""Costs of 0.1 and 0.2 fit a budget of 0.3."""
_LOYALTY = 80
"""The chance, in percent, that a repair prefers a feature because the best mask has it."""


@dataclass(frozen=True)
class Constraints:
    """Bounds on a panel. At least one panel must meet them all."""

    required: Bools
    min_features: int
    max_features: int
    costs: Floats
    max_cost: float

    @classmethod
    def free(cls, features: int) -> Self:
        """Anything but the empty mask."""
        return cls(np.zeros(features, bool), 1, features, np.zeros(features), inf)

    @property
    def features(self) -> int:
        return len(self.required)

    @property
    def allowance(self) -> float:
        """What a panel may spend: `max_cost`, with room for the rounding of a sum."""
        return self.max_cost * (1 + _ROUNDING)

    @property
    def cheapest_panel(self) -> Bools:
        """Of those with the required features and `min_features`. If it is not allowed, none is."""
        mask = self.required.copy()
        mask[self._cheapest] = True
        return mask

    def take(self, features: Ints) -> Self:
        """The bounds on a panel of some features, among which are the required ones."""
        return replace(
            self,
            required=self.required[features],
            max_features=min(self.max_features, len(features)),
            costs=self.costs[features],
        )

    def screened_width(self, count: int) -> int:
        """How many features `screen` keeps."""
        return min(max(len(self._required) + count, self.min_features), self.features)

    def screen(self, count: int, ranking: Ints) -> Ints:
        """The required features and the first `count` others of a ranking, in their own order.

        A feature that no panel can afford goes to the end of the ranking. If those that are kept
        are then too dear to reach `min_features`, the cheapest come in until it is reached.
        """
        ranked, width = self.take(ranking), self.screened_width(count)
        replaceable = ranked.costs[ranked._cheapest].max(initial=0)
        spare = self.allowance - ranked.costs[ranked.cheapest_panel].sum() + replaceable
        tiers = np.where(ranked.required, 0, np.where(ranked.costs <= spare, 1, 2))
        for feature in ranked._cheapest:
            kept = ranked.take(tiers.argsort(kind="stable")[:width])
            if kept.allows(kept.cheapest_panel):
                break
            tiers[feature] = 0
        return np.sort(ranking[tiers.argsort(kind="stable")[:width]])

    def allows(self, masks: Bools) -> Bools:
        sizes = np.bitwise_count(np.packbits(masks, axis=-1)).sum(axis=-1)
        allowed: Bools = (sizes >= self.min_features) & (sizes <= self.max_features)
        if len(self._required):
            allowed &= masks[..., self._required].all(axis=-1)
        if self.max_cost < inf:
            allowed &= (masks * self.costs).sum(axis=-1) <= self.allowance * (1 + _ROUNDING)
        return allowed

    def repair(self, masks: Bools, best: Bools, rng: Generator) -> Bools:
        """A copy in which every mask is allowed; those that already were are unchanged.

        A mask keeps as many of its own features as fit, and gains random ones to reach
        `min_features`. But cutting thousands of features down to ten at random would be random
        search. So most features of `best` come first: those that the mask shares and, if it is
        many times larger, those that it lacks. An empty `best` makes the repair blind.
        """
        repaired = np.array(masks, bool, order="C")
        broken = (~self.allows(repaired)).nonzero()[0]
        if len(broken):
            _rebuild(
                repaired,
                broken,
                np.array(best),
                self._required,
                self._cheapest,
                self.max_features,
                np.array(self.costs, float),
                self.allowance,
                rng.integers(2**64, size=1, dtype=np.uint64),
            )
        return repaired

    @cached_property
    def _required(self) -> Ints:
        return np.flatnonzero(self.required)

    @cached_property
    def _cheapest(self) -> Ints:
        """The cheapest way from the required features to `min_features`, in ascending cost."""
        order = np.argsort(self.costs, kind="stable")
        return order[~self.required[order]][: max(self.min_features - len(self._required), 0)]


@kernel
def _rebuild(
    masks: Bools,
    broken: Ints,
    best: Bools,
    required: Ints,
    cheapest: Ints,
    most: int,
    costs: Floats,
    budget: float,
    stream: Stream,
) -> None:
    """Refill each broken mask from its queue of features, taking each one that still fits.

    Money is held back for the cheapest features that would complete the panel. A feature that is
    taken releases its own reservation or else the dearest, so `min_features` stays in reach.
    """
    queue = np.empty(len(best), np.int64)
    for row in broken:
        mask = masks[row]
        favoured, own = _line_up(mask, best, queue, stream)
        reserved = np.zeros(len(best), np.bool_)
        mask[:] = False
        spent, size, missing, dearest = 0.0, len(required), len(cheapest), len(cheapest) - 1
        for feature in required:
            mask[feature] = True
            spent += costs[feature]
        for feature in cheapest:
            reserved[feature] = True
            spent += costs[feature]
        for place in range(len(queue)):
            if size >= most or (place >= own and not missing):
                break
            end = favoured if place < favoured else own if place < own else len(queue)
            pick = place + draw(stream, end - place)
            feature, queue[pick] = queue[pick], queue[place]
            while missing and not reserved[cheapest[dearest]]:
                dearest -= 1
            released = feature if reserved[feature] or not missing else cheapest[dearest]
            extra = costs[feature] - (costs[released] if missing else 0.0)
            if not mask[feature] and (reserved[feature] or spent + extra <= budget):
                mask[feature], reserved[released] = True, False
                spent, size, missing = spent + extra, size + 1, max(missing - 1, 0)


@inlined
def _line_up(mask: Bools, best: Bools, queue: Ints, stream: Stream) -> tuple[int, int]:
    """Queue the favoured features, the mask's others, then the rest; say where the two end."""
    size = best_size = 0
    for feature in range(len(mask)):
        size, best_size = size + mask[feature], best_size + best[feature]
    borrowing = _LOYALTY * (1 - 2 * best_size / max(size, 1))
    favoured, own, back = 0, 0, len(mask) - 1
    for feature in range(len(mask)):
        kept = mask[feature]
        queue[own] = queue[back] = feature
        if best[feature] and draw(stream, 100) < (_LOYALTY if kept else borrowing):
            queue[own], queue[favoured] = queue[favoured], feature
            favoured, kept = favoured + 1, True
        own, back = own + kept, back - 1 + kept
    return favoured, own
