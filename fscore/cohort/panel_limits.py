"""Turn a spec's limits on the panel into constraints, or show that they cannot be met."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fscore.errors import InputError
from fscore.scoring.constraints import Constraints
from fscore.spec import Search
from fscore.tables.lookup import ColumnLookup


def column_costs(search: Search, header: ColumnLookup, names: list[str]) -> list[float]:
    priced = {header.find(name, "costs").name: cost for name, cost in search.costs.items()}
    return [priced.get(name, 0.0) for name in names]


def panel_constraints(
    search: Search, header: ColumnLookup, candidates: list[str], required: Collection[str]
) -> Constraints:
    costs = np.array(column_costs(search, header, candidates))
    forced = np.array([name in required for name in candidates])
    most = min(search.max_features or len(candidates), len(candidates))
    budget = np.inf if search.max_cost is None else search.max_cost

    if search.min_features > len(candidates):
        raise InputError(
            "impossible_constraints",
            f"min_features is {search.min_features}, but only {len(candidates)} columns are "
            "candidates. Lower it.",
        )
    if forced.sum() > most:
        raise InputError(
            "impossible_constraints",
            f"require names {forced.sum()} columns, but max_features is {most}. "
            "Require fewer, or raise it.",
        )
    constraints = Constraints(forced, search.min_features, most, costs, budget)
    if not constraints.allows(cheapest := constraints.cheapest_panel):
        raise InputError(
            "impossible_constraints",
            f"max_cost is {budget:g}, but the cheapest panel that meets require and "
            f"min_features costs {costs[cheapest].sum():g}. Raise it.",
        )
    if search.screen:
        return replace(
            constraints, max_features=min(most, constraints.screened_width(search.screen))
        )
    return constraints


def searched_constraints(
    search: Search, header: ColumnLookup, candidates: Collection[str], required: Collection[str]
) -> Constraints:
    """What a run's optimizer faces at worst: if it screens, the cheapest columns allow the most."""
    constraints = panel_constraints(search, header, list(candidates), required)
    if search.screen is None:
        return constraints
    return constraints.take(constraints.screen(search.screen, constraints.costs.argsort()))
