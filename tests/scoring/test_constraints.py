"""Repair gives allowed masks, and leaves the search a search."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fscore.optimizers.desfo import DESFO
from fscore.optimizers.mda import MDA
from fscore.scoring.constraints import Constraints
from tests.scoring.designs import design_of, objective_of


@settings(max_examples=200, deadline=None, derandomize=True)
@given(features=st.integers(1, 30), seed=st.integers(0, 999), slack=st.sampled_from([0, 1, 5, inf]))
def test_every_repaired_mask_meets_every_constraint(features, seed, slack):
    rng = np.random.default_rng(seed)
    required, costs = rng.random(features) < 0.1, rng.integers(0, 30, features) / 10
    fewest = rng.integers(1, features + 1)
    most = rng.integers(max(fewest, required.sum()), features + 1)
    filling = np.sort(costs[~required])[: max(fewest - required.sum(), 0)]
    budget = costs[required].sum() + filling.sum() + slack
    constraints = Constraints(required, fewest, most, costs, budget)

    def legal(masks):
        sizes = masks.sum(axis=1)
        affordable = masks @ costs <= budget + 1e-9
        return masks[:, required].all(axis=1) & (sizes >= fewest) & (sizes <= most) & affordable

    masks = rng.random((20, features)) < np.linspace(0, 1, 20)[:, None]
    repaired = constraints.repair(masks, masks[7], rng)
    assert legal(repaired).all()
    assert constraints.allows(repaired).all()
    np.testing.assert_array_equal(constraints.allows(masks), legal(masks))
    np.testing.assert_array_equal(repaired[legal(masks)], masks[legal(masks)])


def test_repair_changes_no_more_than_it_must_and_favours_no_column():
    rng, nothing = np.random.default_rng(0), np.zeros(10, bool)
    constraints = replace(Constraints.free(10), min_features=2, max_features=3)
    grown = constraints.repair(np.tile(np.arange(10) == 4, (2_000, 1)), nothing, rng)
    cut = constraints.repair(np.tile(np.arange(10) < 6, (2_000, 1)), nothing, rng)
    np.testing.assert_allclose(
        grown.mean(axis=0), np.where(np.arange(10) == 4, 1, 1 / 9), atol=0.03
    )
    np.testing.assert_allclose(cut.mean(axis=0), np.where(np.arange(10) < 6, 0.5, 0), atol=0.04)


@pytest.mark.parametrize("optimizer", [MDA(), DESFO()], ids=lambda o: o.name)
@pytest.mark.parametrize("seed", range(3))
def test_a_capped_search_beats_as_many_random_panels(optimizer, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.standard_normal((72, 3_000)), np.arange(72) % 2
    x[:, rng.choice(3_000, 40, replace=False)] += 0.9 * y[:, None]
    constraints = replace(Constraints.free(3_000), max_features=10)
    searched, drawn = (objective_of(design_of(x, y), constraints=constraints) for _ in range(2))
    list(optimizer.search(searched, rng))
    panels = np.zeros((searched.evaluations, 3_000), bool)
    for panel in panels:
        panel[rng.choice(3_000, 10, replace=False)] = True
    drawn(panels)
    assert searched.best.mask.sum() <= 10
    assert searched.best.fitness < drawn.best.fitness - 0.01
