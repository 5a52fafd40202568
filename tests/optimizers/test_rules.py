"""Update rules against small cases worked out from their equations.

Four agents start on a line at -0.5, 0, 0.25 and 0.75. Fitness is the distance from 0.2, so they
have 0.7, 0.2, 0.05 and 0.55, and g is 0.25. Every uniform draw is the same number r.
"""

from math import exp
from types import SimpleNamespace

import numpy as np
import pytest

from fscore import optimizers as o
from fscore.optimizers.goa import social_forces
from fscore.optimizers.hho import aim, levy
from fscore.optimizers.space import Agents, Space, roulette

X = np.array([-0.5, 0, 0.25, 0.75])


class Loaded:
    """A generator whose uniform draws are all r, normals all n, and integers the lowest."""

    def __init__(self, r, n=0.5):
        self.r, self.n = r, n

    def random(self, size=(), dtype=float):
        return np.full(size, self.r, dtype)[()]

    def standard_normal(self, size, dtype):
        return np.full(size, self.n, dtype)

    def integers(self, low, high=None, size=None):
        return np.full(size, 0 if high is None else low)


class Line(Space):
    """Starts from X, and records each batch of moves before it is bounded."""

    def __init__(self, r, transfer="threshold"):
        best = SimpleNamespace(mask=np.array([False]))
        super().__init__(SimpleNamespace(features=1, best=best), Loaded(r), transfer)
        self.moves, self.drawn = [], []

    def draw(self, agents):
        self.drawn.append(agents)
        return self.place(np.resize(X, agents)[:, None].astype(np.float32))

    def score(self, y, masks=None):
        self.moves.append(y.ravel().tolist())
        return self.place(self.bound(y))

    def place(self, x):
        fitness = abs(x[:, 0].astype(float) - 0.2)
        if len(x) and fitness.min() < self.g_fitness:
            self.g, self.g_fitness = x[fitness.argmin()].copy(), float(fitness.min())
        return Agents(x, fitness)


def play(kind, r, steps=1, transfer="threshold", **parameters):
    """The space after some of four iterations, and the swarm's fitness."""
    space = Line(r, transfer)
    search = kind(**{"population": 4, "iterations": 4, **parameters}).explore(space)
    *_, fitness = (next(search) for _ in range(steps + 1))
    return space, fitness.tolist()


def near(values):
    return pytest.approx(list(values), abs=1e-4)


def space_of(features, transfer="threshold"):
    return Space(SimpleNamespace(features=features), np.random.default_rng(0), transfer)


def test_periodic_boundary_wraps_only_what_is_outside():
    space, y = space_of(6), np.array([1.3, -1.2, 4.5, 0.3, 1, -1])
    assert space.bound(y).tolist() == [1, -1, 1, 0.3, 1, -1]
    space.periodic = True
    assert space.bound(y).tolist() == near([-0.7, 0.8, 0.5, 0.3, 1, -1])


@pytest.mark.parametrize(
    ("transfer", "shares"),
    [
        ("printed", [0, 0, 0.1521, 0.2654, 0.3554]),
        ("threshold", [0, 0, 1, 1, 1]),
        ("s2", [0.2689, 0.5, 0.5622, 0.6225, 0.7311]),
    ],
)
def test_transfers_keep_columns_with_their_chance(transfer, shares):
    y = np.tile(np.float32([-1, 0, 0.25, 0.5, 1]), (40_000, 1))
    assert space_of(5, transfer).masks(y).mean(axis=0) == pytest.approx(shares, abs=0.007)


def test_roulette_weighs_by_one_over_one_plus_fitness():
    rows = roulette(np.array([0.0, 1.0, 1.0]), 20_000, np.random.default_rng(0))
    assert np.bincount(rows) / 20_000 == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_de_challenges_each_agent_with_a_plus_half_of_b_minus_c():
    space, fitness = play(o.DE, r=0.95)  # Above CR, so only the forced coordinate crosses.
    assert space.moves == [near([-0.25, 0.875, 0.5, -0.625])]
    assert fitness == near([0.45, 0.2, 0.05, 0.55])


def test_sfo_moves_both_shoals():
    space, _ = play(o.SFO, r=0.75, sailfish_ratio=1)
    lam = 0.5 * (1 - 4 / 8)
    assert space.moves[0] == near(0.25 - lam * (0.75 * 0.25 - X))
    assert space.moves[1] == near(0.75 * (0.25 - X + 4 * 0.998))


def test_sailfish_take_over_better_sardines_rank_by_rank():
    # r = 0.5 sends every sailfish to g, at fitness 0.05. With no attack power, sardines stay.
    space, sfo = Line(0.5), o.SFO(attack=0)
    sailfish = space.draw(4)
    sardines = Agents(np.float32([[0.9], [0.21], [0.8], [0.18]]), np.array([0.7, 0.01, 0.6, 0.02]))
    assert sfo.hunt(space, sailfish, sardines, 1).x.ravel().tolist() == near(
        [0.21, 0.18, 0.25, 0.25]
    )
    assert sardines.x.ravel().tolist() == near([0.9, -0.5, 0.8, 0])


def test_a_weak_attack_moves_a_share_of_sardines_and_coordinates():
    space = space_of(20)
    space.objective = lambda masks: (masks, np.ones(len(masks)))
    sailfish, sardines = space.draw(4), space.draw(40)
    before = sardines.x.copy()
    o.SFO(attack=0.25, attack_decay=0).hunt(space, sailfish, sardines, 1)
    assert sorted((sardines.x != before).sum(axis=1)) == [0] * 30 + [5] * 10


def test_desfo_evolves_then_hunts_in_a_periodic_box():
    space, _ = play(o.DESFO, r=0.75, steps=3, sailfish_ratio=0.5, local_masks=1)
    assert space.drawn[:2] == [4, 8]
    assert [len(moves) for moves in space.moves] == [4, 4, 4, 8]
    assert space.moves[0] == near([-0.25, 0.875, 0.5, -0.625])
    assert space.moves[3][0] == pytest.approx(
        0.75 * (0.25 + 0.5 + 4 * 0.998)
    )  # Its t starts again.
    assert space.periodic


def test_local_search_scores_each_new_mask_once():
    space = Line(0.1, "printed")
    space.draw(4)
    o.DESFO().search_locally(space)
    assert space.moves == [near([0.25 * (1 + 0.4 * 0.5)])]


def test_desfo_can_size_its_population_by_the_columns():
    sizes = [o.DESFO(grow_population=True).sailfish(features) for features in (9, 325, 7129)]
    assert sizes == [16, 46, 179]


def test_ga_swaps_tails_and_mutates():
    class Wheel(Loaded):
        def random(self, size=(), dtype=float):
            return np.array([0.25, 0.75]) if size == 2 else super().random(size, dtype)

    parents, fitness = np.array([[1, 1, 1], [0, 0, 0]], bool), np.zeros(2)
    assert o.GA().breed(parents, fitness, Wheel(0.5)).tolist() == [[1, 0, 0], [0, 1, 1]]
    assert o.GA().breed(parents, fitness, Wheel(0.9)).tolist() == parents.tolist()
    assert o.GA().breed(parents, fitness, Wheel(0.005)).tolist() == [[0, 1, 1], [1, 0, 0]]


def test_pso_keeps_velocity_and_own_best():
    space, _ = play(o.PSO, r=0.25, steps=2)
    v = 0.3 * (0.25 - X)
    assert space.moves[0] == near(X + v)
    # No agent got worse, so p = x. None got nearer than g.
    assert space.moves[1] == near(X + v + 0.65 * v + 0.3 * (0.25 - X - v))


def test_binary_pso_draws_bits_from_its_velocity():
    space, _ = play(o.PSO, r=0.5, transfer="bits")
    assert space.moves == [near(0.25 - X)]


def test_gwo_averages_three_leaders():
    # a = 1.5, A = 0.75, C = 1.5; the leaders are 0.25, 0 and 0.75.
    y = np.array([-0.4167, -0.0417, 0.0208, -0.0417])
    assert play(o.GWO, r=0.75)[0].moves == [near(y)]
    assert play(o.GWO, r=0.75, transfer="bits")[0].moves == [
        pytest.approx(10 * (y - 0.5), abs=1e-3)
    ]


def test_ssa_leads_and_follows():
    leader = 0.25 + 2 * exp(-1) * (2 * 0.75 - 1)
    third = (0.25 + leader) / 2
    assert play(o.SSA, r=0.75)[0].moves == [near([leader, leader, third, (0.75 + third) / 2])]


@pytest.mark.parametrize("features", [1, 4, 37])
def test_grasshopper_forces_match_the_sum_over_pairs(features):
    x = np.random.default_rng(0).uniform(-1, 1, (6, features)).astype(np.float32)
    x[1] = x[0]
    expected = np.zeros(x.shape)
    for start in range(0, features, 2):
        pair = x[:, start : start + 2].astype(float)
        towards = pair[None] - pair[:, None]
        distance = np.linalg.norm(towards, axis=2, keepdims=True)
        u = 2 + distance % 2
        s = 0.5 * np.exp(-u / 1.5) - np.exp(-u)
        expected[:, start : start + 2] = (s * towards / (distance + 1e-16)).sum(axis=1)
    np.testing.assert_allclose(social_forces(x), expected, atol=1e-6)


def test_goa_moves_around_the_best():
    forces = social_forces(X[:, None].astype(np.float32)).ravel()
    assert play(o.GOA, r=0.5)[0].moves == [near(0.25 + 0.75001**2 * forces)]


@pytest.mark.parametrize(
    ("energy", "u", "y"),
    [
        (1.2, 0.6, -0.5 - 0.75 * abs(-0.5 - 1.5 * X)),
        (-1.2, 0.4, [0.25 - 0.125 - 0.75 * 0.5] * 4),
        (0.8, 0.6, 0.25 - X - 0.8 * abs(0.375 - X)),
        (-0.3, 0.6, 0.25 + 0.3 * abs(0.25 - X)),
        (0.8, 0.4, 0.25 - 0.8 * abs(0.375 - X)),
        (0.3, 0.4, [0.25 - 0.3 * abs(0.375 - 0.125)] * 4),
    ],
)
def test_hawks_aim_by_energy_and_chance(energy, u, y):
    space, column = Line(0.75), np.ones((4, 1))
    moved = aim(space, space.draw(4).x, energy * column, 1.5 * column, u * column)
    assert moved.ravel().tolist() == near(y)


def test_a_dive_is_kept_only_if_no_worse():
    space, fitness = play(o.HHO, r=0.25)  # E = -0.75, J = 1.5
    y, flight = 0.25 + 0.75 * abs(0.375 - X), 0.01 * 0.6966 * 0.5 ** (1 / 3)
    assert levy(space, 1).item() == pytest.approx(flight)
    assert space.moves == [near(y), near(y + 0.25 * flight)]
    assert fitness == near([0.7, 0.2, 0.05, y[3] - 0.2])


def test_bees_keep_improvements_and_abandon_stale_sources():
    space, fitness = play(o.ABC, r=0.25, population=8, limit=2)
    # Each source goes half way to the next; all four onlookers then pick the second source.
    assert space.moves[0] == near([-0.25, 0.125, 0.5, 0.125])
    assert space.moves[1:] == [near([y]) for y in (0.1875, 0.21875, 0.21875, 0.21875)]
    assert space.drawn == [4, 1]
    assert fitness == near([0.45, 0.7, 0.05, 0.075])


def test_bats_fly_or_walk():
    space, fitness = play(o.BA, r=0.1)
    assert space.moves == [near(X + (X - 0.25))]
    assert fitness == near([0.7, 0.2, 0.05, 0.55])
    space, fitness = play(o.BA, r=0.6, pulse_rate=0.5)
    assert space.moves == [near([0.25 + 0.2 * 0.8] * 4)]
    assert fitness == near([0.21, 0.2, 0.05, 0.21])
    assert play(o.BA, r=0.6, pulse_rate=0.5, loudness=0.5)[1] == near([0.7, 0.2, 0.05, 0.55])


@pytest.mark.parametrize(
    ("r", "y"),
    [
        (0.25, 0.25 + 0.75 * abs(0.5 * 0.25 - X)),
        (0.1, -0.5 + 1.2 * abs(0.2 * -0.5 - X)),
        (0.75, 0.25 - exp(0.5) * abs(0.25 - X)),
    ],
)
def test_whales_encircle_explore_or_spiral(r, y):
    assert play(o.WOA, r=r)[0].moves == [near(y)]


def test_birds_forage_watch_and_fly():
    assert play(o.BSA, r=0.5)[0].moves == [near(X + 0.75 * (0.25 - X))]
    f, k = np.array([0.7, 0.2, 0.05, 0.55]), [1, 2, 3, 0]
    a1, a2 = np.exp(-4 * f / 1.5), np.exp(np.array([1, 1, -1, -1]) * 4 * f[k] / 1.5)
    assert play(o.BSA, r=1)[0].moves == [near(X + a1 * (0.125 - X) + a2 * (X[k] - X))]
    flown = play(o.BSA, r=0.75, flight_every=1)[0]
    assert flown.moves == [near([0.1, 0.2, 0.375, 0.35])]


def test_gases_drift_to_their_cluster_and_the_worst_is_redrawn():
    space, _ = play(o.HGSO, r=0.75)
    solubility = 0.00375 * exp(-0.0075 * (1 / exp(-0.25) - 1 / 298.15)) * 75
    gamma = np.exp(-0.1 / np.array([0.75, 0.25, 0.1, 0.6]))
    best = np.array([0, 0, 0.25, 0.25])
    assert space.moves == [near(X + 0.75 * (gamma * (best - X) + solubility * 0.25 - X))]
    assert space.drawn == [4, 1]
