"""BDA and mDA against their equations."""

from typing import get_args

import numpy as np
import pytest
from scipy import stats

from fscore.compiled.draws import uniform
from fscore.optimizers import BDA, MDA
from fscore.optimizers.bda import V3, Dragonflies, StepTransfer, chance, fly
from fscore.optimizers.mda import follow_leaders
from fscore.scoring.objective import Scored

TRANSFERS = get_args(StepTransfer)
AT_ONE = [0.8808, 0.7311, 0.6225, 0.5826, 0.7899, 0.7616, 0.7071, 0.6391]


class CountingBits:
    """An objective that prefers few bits, and keeps each batch."""

    def __init__(self, features):
        self.features, self.batches = features, []

    def __call__(self, masks):
        self.batches.append(masks.copy())
        return Scored(masks.copy(), masks.mean(axis=1))


def test_compiled_draws_are_uniform_and_unrelated_to_their_neighbours():
    draws = np.array([uniform(5, index) for index in range(20_000)])
    assert stats.kstest(draws, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.02


@pytest.mark.parametrize("transfer", range(8), ids=TRANSFERS)
@pytest.mark.parametrize("step", [1, -1])
def test_s_transfers_set_bits_and_v_transfers_invert_them(transfer, step):
    assert chance(transfer, 1.0) == pytest.approx(AT_ONE[transfer], abs=5e-5)
    masks = np.repeat([[False], [True]], 40_000, axis=1)
    steps = np.full(masks.shape, step, np.float32)
    inertia_only = (0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
    kept = fly(masks, steps, masks[0], masks[0], inertia_only, transfer, 1).mean(axis=1)
    p = AT_ONE[transfer]
    expected = [p, 1 - p] if transfer >= 4 else [p if step > 0 else 1 - p] * 2
    assert kept == pytest.approx(expected, abs=0.008)


def test_step_is_the_weighted_sum_of_the_five_behaviours():
    rng = np.random.default_rng(0)
    masks, steps = rng.random((5, 40)) < 0.5, rng.uniform(-6, 6, (5, 40)).astype(np.float32)
    food, enemy = rng.random((2, 40)) < 0.5
    weights = s, a, c, f, e, w = 0.15, 0.07, 0.19, 1.7, 0.09, 0.88
    x, expected = masks.astype(float), []
    for i in range(5):
        others = np.arange(5) != i
        step = (
            s * (x[i] - x[others]).sum(axis=0)
            + a * steps[others].mean(axis=0)
            + c * (x[others].mean(axis=0) - x[i])
            + f * (food - x[i])
            + e * (enemy + x[i])
            + w * steps[i]
        )
        expected.append(step.clip(-6, 6))
    fly(masks, steps, food, enemy, weights, V3, 0)
    assert abs(steps).max() == 6
    np.testing.assert_allclose(steps, expected, atol=1e-5)


def test_only_food_and_inertia_act_in_the_second_half():
    swarm = Dragonflies(BDA(), CountingBits(50), np.random.default_rng(0))
    to_food, before = swarm.food.astype(float) - swarm.masks, swarm.steps.copy()
    swarm.rng = np.random.default_rng(1)
    f = 2 * np.random.default_rng(1).random(4)[3]
    swarm.fly(0.6)
    np.testing.assert_allclose(swarm.steps, f * to_food + 0.6 * before, atol=1e-6)


def test_food_and_enemy_are_the_best_and_worst_ever_seen():
    objective = CountingBits(200)
    swarm = Dragonflies(BDA(), objective, np.random.default_rng(0))
    for t in range(1, 11):
        swarm.fly(t / 10)
    sizes = np.vstack(objective.batches).sum(axis=1)
    assert (swarm.food.sum(), swarm.enemy.sum()) == (sizes.min(), sizes.max())


def test_mutants_copy_each_of_the_four_leaders_equally_often():
    masks = np.random.default_rng(0).random((6, 64)) < 0.5
    mutants = follow_leaders(masks, np.array([4, 0, 2, 1, 3, 5]), 4000, 0.0, 7)
    leaders, counts = np.unique(mutants, axis=0, return_counts=True)
    assert counts / 4000 == pytest.approx([0.25] * 4, abs=0.025)
    assert [mask in leaders.tolist() for mask in masks.tolist()] == [1, 0, 1, 0, 1, 0]


def test_mutation_inverts_bits_at_its_rate():
    mutants = follow_leaders(np.zeros((3, 5000), bool), np.arange(3), 20, 0.1, 7)
    shares = mutants.mean(axis=1)
    assert shares[shares < 0.4].mean() == pytest.approx(0.1, abs=0.005)
    assert [MDA(iterations=3).inversion_rate(t, 50) for t in (1, 2, 3)] == [0.45, 0.225, 0]
    assert MDA(iterations=1).inversion_rate(1, 50) == 0.45
    assert MDA(mutation="one_bit").inversion_rate(1, 50) == 0.02


def test_mda_replaces_the_worse_half_unconditionally():
    objective = CountingBits(300)
    *_, fitness = MDA(population=7, iterations=1).search(objective, np.random.default_rng(0))
    _, moved, mutants = (batch.mean(axis=1) for batch in objective.batches)
    assert len(mutants) == 4
    assert sorted(fitness) == sorted([*sorted(moved)[:3], *mutants])
