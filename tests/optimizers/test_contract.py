"""What every optimizer promises, whatever its rule."""

import subprocess
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError

from fscore.errors import LimitError
from fscore.optimizers import BA, BDA, DESFO, MDA, SFO, AnyOptimizer, Exhaustive, Random
from fscore.optimizers.base import Swarm
from fscore.optimizers.bda import StepTransfer
from fscore.optimizers.space import Positional, Transfer
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.classification.outcome import Classification
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.objective import BudgetSpent, Objective

CLASSES = get_args(AnyOptimizer)
SWARMS = [kind for kind in CLASSES if issubclass(kind, Swarm)]
SHORT = {"population": 7, "iterations": 12}
VARIANTS = [
    *(kind(**SHORT) for kind in SWARMS),
    *(
        kind(**SHORT, transfer=transfer)
        for kind in SWARMS
        if issubclass(kind, Positional)
        for transfer in get_args(Transfer)
        if transfer != kind().transfer
    ),
    *(MDA(**SHORT, transfer=transfer, mutation="one_bit") for transfer in get_args(StepTransfer)),
    BA(**SHORT, adaptive=True),
    SFO(**SHORT, attack=1, attack_decay=0.05),
    DESFO(**SHORT, grow_population=True),
    Exhaustive(),
]
every_variant = pytest.mark.parametrize(
    "optimizer", VARIANTS, ids=lambda each: f"{each.name}-{getattr(each, 'transfer', '')}"
)


class Problem:
    """An objective whose error is a given function of the masks. It records what it scores."""

    def __init__(self, features, error=None, constraints=None, budget=None, alpha=0.99):
        self.error = error or (lambda masks: (masks != (np.arange(features) % 3 == 0)).mean(axis=1))
        self.seen = []
        rows = np.arange(2)
        self.objective = Objective(
            Design(
                np.zeros((2, features), np.float32),
                np.arange(features + 1),
                rows,
                Classification.numbered(2),
            ),
            [Split(rows, rows)],
            self.probabilities,
            metric=METRICS["brier"],
            alpha=alpha,
            constraints=constraints or Constraints.free(features),
            rng=np.random.default_rng(0),
            max_evaluations=budget,
        )

    def probabilities(self, masks):
        self.seen.extend(masks.tolist())
        wrong = np.sqrt(self.error(masks))[:, None, None]
        return np.where(np.eye(2, dtype=bool), 1 - wrong, wrong)

    def solve(self, optimizer, seed=0):
        search = optimizer.search(self.objective, np.random.default_rng(seed))
        return [fitness.tolist() for fitness in search]


@every_variant
def test_the_seed_alone_decides_the_search(optimizer):
    first, again, other = Problem(10), Problem(10), Problem(10)
    assert first.solve(optimizer) == again.solve(optimizer)
    assert first.seen == again.seen
    other.solve(optimizer, seed=1)
    assert (first.seen == other.seen) == isinstance(optimizer, Exhaustive)


@every_variant
def test_scores_only_allowed_masks_and_returns_one_of_them(optimizer):
    costs = np.arange(10.0)
    problem = Problem(10, constraints=Constraints(costs == 4, 2, 4, costs, 15))
    history = problem.solve(optimizer)
    seen, best = np.array(problem.seen), problem.objective.best
    assert seen[:, 4].all()
    assert set(seen.sum(axis=1)) <= {2, 3, 4}
    assert (seen @ costs <= 15).all()
    assert best.mask.tolist() in problem.seen
    assert best.fitness <= min(map(min, history))


@every_variant
def test_stops_at_the_budget(optimizer):
    problem = Problem(10, budget=50)
    with pytest.raises(BudgetSpent):
        problem.solve(optimizer)
    assert problem.objective.evaluations == 50


@every_variant
def test_survives_one_column(optimizer):
    problem = Problem(1)
    problem.solve(optimizer)
    assert problem.objective.best.mask.tolist() == [True]


@every_variant
@pytest.mark.parametrize("error", [0.0, 1.0])
def test_survives_when_every_mask_ties(optimizer, error):
    problem = Problem(5, lambda masks: np.full(len(masks), error), alpha=1)
    history = problem.solve(optimizer)
    assert len({fitness for population in history for fitness in population}) == 1
    assert problem.objective.best.mask.any()


@pytest.mark.parametrize("kind", SWARMS)
@pytest.mark.parametrize("iterations", [1, 5])
def test_yields_the_start_and_each_iteration_from_the_smallest_population(kind, iterations):
    smallest = kind.model_json_schema()["properties"]["population"]["minimum"]
    history = Problem(6).solve(kind(population=smallest, iterations=iterations))
    assert len(history) == iterations + 1
    with pytest.raises(ValidationError):
        kind(population=smallest - 1)


@pytest.mark.parametrize("kind", SWARMS)
def test_derives_iterations_that_about_spend_a_budget(kind):
    problem = Problem(40)
    problem.solve(kind().spending(3000, 40))
    assert 2750 <= problem.objective.evaluations <= 3250


@pytest.mark.parametrize("kind", CLASSES)
def test_parameters_are_documented_and_bounded(kind):
    schema = kind.model_json_schema()
    assert len(schema["description"].splitlines()[0]) > 20
    for name, field in schema["properties"].items():
        assert name == "name" or field["description"]
        for form in field.get("anyOf", [field]):
            assert form["type"] not in ("integer", "number") or "maximum" in form


@pytest.mark.parametrize("kind", SWARMS)
def test_refuses_a_swarm_too_large_for_memory(kind):
    kind().check(Constraints.free(100_000))
    with pytest.raises(LimitError, match="population"):
        kind(population=1000).check(Constraints.free(100_000))


def test_random_search_learns_nothing_even_when_its_masks_need_repair():
    capped = replace(Constraints.free(30), max_features=3)
    one = Problem(30, lambda masks: masks[:, :15].mean(axis=1), capped)
    opposite = Problem(30, lambda masks: masks[:, 15:].mean(axis=1), capped)
    one.solve(Random(**SHORT))
    opposite.solve(Random(**SHORT))
    assert one.seen == opposite.seen


def test_evaluations_of_the_published_settings():
    assert (MDA().evaluations(2000), BDA().evaluations(2000)) == (4530, 3030)


def test_exhaustive_scores_each_allowed_mask_once_and_finds_the_optimum():
    errors = np.random.default_rng(0).random(2**11)
    constraints = replace(Constraints.free(11), max_features=3)
    problem = Problem(11, lambda masks: errors[masks @ 2 ** np.arange(11)], constraints, alpha=1)
    problem.solve(Exhaustive())
    allowed = [code for code in range(1, 2**11) if code.bit_count() <= 3]
    assert problem.objective.evaluations == len(allowed) == 11 + 55 + 165
    assert problem.objective.best.mask @ 2 ** np.arange(11) == min(allowed, key=errors.__getitem__)


@pytest.mark.parametrize("seed", range(40))
def test_exhaustive_counts_and_lists_exactly_the_allowed_masks(seed):
    rng = np.random.default_rng(seed)
    required, costs = rng.random(9) < 0.2, rng.integers(4, size=9) / 10
    fewest = int(rng.integers(1, 6))
    limits = Constraints(required, fewest, 9 - int(rng.integers(4)), costs, np.inf)
    if seed % 4:
        limits = replace(limits, max_cost=costs @ limits.cheapest_panel + rng.integers(8) / 10)
    masks = (np.arange(2**9)[:, None] & 2 ** np.arange(9)) > 0
    allowed = sorted(masks[limits.allows(masks)].tolist(), key=sum)
    problem = Problem(9, constraints=limits)
    problem.solve(Exhaustive())
    assert Exhaustive().workload(limits) == problem.objective.evaluations == len(allowed)
    assert sorted(problem.seen) == sorted(allowed)
    assert [*map(sum, problem.seen)] == [*map(sum, allowed)]
    assert limits.max_cost < np.inf or problem.seen == allowed


@pytest.mark.parametrize(
    ("features", "bounds", "masks"),
    [
        (20, {}, 2**20 - 1),
        (40, {"max_features": 3}, 40 + 780 + 9880),
        (30, {"required": np.arange(30) < 15}, 2**15),
        (500, {"min_features": 499}, 501),
        (60, {"costs": np.ones(60), "max_cost": 2}, 60 + 1770),
    ],
)
def test_exhaustive_takes_any_width_that_allows_few_masks(features, bounds, masks):
    limits = replace(Constraints.free(features), **bounds)
    Exhaustive().check(limits)
    assert Exhaustive().workload(limits) == masks


@pytest.mark.parametrize(
    ("features", "bounds"),
    [
        (21, {}),
        (100_000, {"min_features": 50_000}),
        pytest.param(5000, {"costs": np.ones(5000), "max_cost": 50}, marks=pytest.mark.slow),
    ],
)
def test_exhaustive_refuses_more_than_a_million_masks(features, bounds):
    with pytest.raises(LimitError, match="at most 1,048,576 panels"):
        Exhaustive().check(replace(Constraints.free(features), **bounds))


def test_reading_the_registry_does_not_load_numba():
    code = "import sys, fscore.optimizers; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
