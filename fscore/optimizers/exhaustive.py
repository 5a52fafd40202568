"""Every mask that the constraints allow."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from math import comb, inf
from typing import Literal

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.errors import LimitError
from fscore.optimizers.base import Optimizer
from fscore.scoring.constraints import Constraints
from fscore.scoring.objective import Objective

MAX_MASKS = 2**20
BATCH = 512

Picks = tuple[int, ...]
"""The features that a mask adds to the required ones, as ascending places among the optional."""


class Exhaustive(Optimizer):
    """Scores every allowed panel, up to about a million, so its fitness is a proven optimum."""

    name: Literal["exhaustive"] = "exhaustive"

    def workload(self, constraints: Constraints) -> int:
        """Exact up to `MAX_MASKS`, past which the counting stops."""
        if constraints.max_cost < inf:
            return sum(1 for _ in islice(_allowed(constraints), MAX_MASKS + 1))
        optional, masks = len(_optional(constraints)), 0
        for size in _sizes(constraints):
            if (masks := masks + comb(optional, size)) > MAX_MASKS:
                return MAX_MASKS + 1
        return masks

    def check(self, constraints: Constraints) -> None:
        if self.workload(constraints) > MAX_MASKS:
            raise LimitError(
                "too_many_candidates",
                f"`exhaustive` scores at most {MAX_MASKS:,} panels, and {constraints.features:,} "
                "candidate columns allow more. Lower `max_features`, narrow the candidates with "
                "`screen`, `include` or `exclude`, or use `auto`.",
            )

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        constraints = objective.constraints
        optional, allowed = _optional(constraints), _allowed(constraints)
        while batch := list(islice(allowed, BATCH)):
            masks = np.tile(constraints.required, (len(batch), 1))
            rows = np.repeat(np.arange(len(batch)), [*map(len, batch)])
            masks[rows, optional[np.fromiter(chain.from_iterable(batch), np.intp)]] = True
            yield objective(masks).fitness


def _optional(constraints: Constraints) -> Ints:
    """The features that are not required; under a budget, cheapest first."""
    features = np.flatnonzero(~constraints.required)
    if constraints.max_cost == inf:
        return features
    return features[constraints.costs[features].argsort(kind="stable")]


def _sizes(constraints: Constraints) -> range:
    """How many optional features a mask may have."""
    required = int(constraints.required.sum())
    return range(
        max(constraints.min_features - required, 0), constraints.max_features - required + 1
    )


def _allowed(constraints: Constraints) -> Iterator[Picks]:
    """Smallest first, so a search that is stopped early has covered the small panels."""
    costs = constraints.costs[_optional(constraints)].tolist()
    budget = float(constraints.allowance - constraints.costs[constraints.required].sum())
    for size in _sizes(constraints):
        if (spare := budget - sum(costs[:size])) < 0:
            return
        yield from _affordable(costs, size, spare)


def _affordable(costs: list[float], size: int, spare: float) -> Iterator[Picks]:
    """The `size` cheapest features, and every other choice that costs at most `spare` more.

    Each choice comes from a cheaper one, by moving its last unmoved pick to a later place. So a
    choice that is over the budget is never visited.
    """
    stack = [(tuple(range(size)), size - 1, len(costs), spare)]
    while stack:
        picks, last, end, spare = stack.pop()
        yield picks
        if last < 0 or last + 1 == end:
            continue
        spare += costs[last]
        before, after = picks[:last], picks[last + 1 :]
        for place in reversed(range(last + 1, bisect_right(costs, spare, last + 1, end))):
            stack.append(((*before, place, *after), last - 1, place, spare - costs[place]))
