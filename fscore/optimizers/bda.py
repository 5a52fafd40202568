"""The binary dragonfly algorithm (Mirjalili).

Each of N agents has a mask X and a step dX. Its neighbours j are all the other agents.

    S = sum(X - Xj)       separation        F = food - X     the best mask ever seen
    A = mean(dXj)         alignment         E = enemy + X    the worst mask ever seen
    C = mean(Xj) - X      cohesion

    dX = clamp(s S + a A + c C + f F + e E + w dX, -6, 6)

A transfer function turns each entry of dX into the chance that its bit is set, or inverted. All
agents move at once, from the swarm as it stood, and every move is accepted.
"""

import math
from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats
from fscore.compiled.draws import uniform
from fscore.compiled.kernel import kernel
from fscore.optimizers.base import Swarm
from fscore.scoring.objective import Objective

StepTransfer = Literal["s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4"]
S1, S2, S3, S4, V1, V2, V3, V4 = range(8)
"""The transfers as kernels know them."""


class Flight(Swarm):
    """The parameters that BDA and mDA share."""

    transfer: StepTransfer = "v3"
    """Turns a step into a chance. `s1` to `s4` set a bit with it; `v1` to `v4` invert a bit."""


class Dragonflies:
    """Masks with their steps, drawn to the best mask ever seen and aware of the worst."""

    def __init__(self, flight: Flight, objective: Objective, rng: Generator) -> None:
        self.objective, self.rng = objective, rng
        self.transfer = get_args(StepTransfer).index(flight.transfer)
        self.best, self.worst = np.inf, -np.inf
        shape = (flight.population, objective.features)
        self.masks, self.fitness = self.score(rng.integers(2, size=shape, dtype=np.bool_))
        self.steps = rng.integers(2, size=shape, dtype=np.bool_).astype(np.float32)

    def score(self, masks: Bools) -> tuple[Bools, Floats]:
        masks, fitness = self.objective(masks)
        best, worst = fitness.argmin(), fitness.argmax()
        if fitness[best] < self.best:
            self.food, self.best = masks[best].copy(), fitness[best]
        if fitness[worst] > self.worst:
            self.enemy, self.worst = masks[worst].copy(), fitness[worst]
        return masks, fitness

    def fly(self, progress: float) -> None:
        """Move and score every agent. `progress` is t / T."""
        w = 0.9 - 0.5 * progress
        e = max(0.0, 0.1 - 0.2 * progress)  # From half-way on, only food and inertia act.
        s, a, c, f = (2 * self.rng.random(4) * (e, e, e, 1)).tolist()
        weights = s, a, c, f, e, w
        seed = int(self.rng.integers(2**63))
        moved = fly(self.masks, self.steps, self.food, self.enemy, weights, self.transfer, seed)
        self.masks, self.fitness = self.score(moved)


class BDA(Flight):
    """Binary dragonfly: agents separate, align, gather, seek food and avoid an enemy."""

    name: Literal["bda"] = "bda"

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        swarm = Dragonflies(self, objective, rng)
        yield swarm.fitness
        for t in range(1, self.iterations + 1):
            swarm.fly(t / self.iterations)
            yield swarm.fitness


@kernel
def chance(transfer: int, v: float) -> float:
    """The transfer function of a step."""
    if transfer <= S4:
        return 1 / (1 + math.exp(-v * (2.0, 1.0, 1 / 2, 1 / 3)[transfer]))
    if transfer == V1:
        return abs(math.erf(v * math.sqrt(math.pi) / 2))
    if transfer == V2:
        return abs(math.tanh(v))
    if transfer == V3:
        return abs(v) / math.sqrt(1 + v * v)
    return abs(2 / math.pi * math.atan(v * math.pi / 2))


@kernel
def fly(
    masks: Bools,
    steps: Floats,
    food: Bools,
    enemy: Bools,
    weights: tuple[float, float, float, float, float, float],
    transfer: int,
    seed: int,
) -> Bools:
    """Update the dragonflies' steps in place, and return their new masks.

    Collecting the terms of the step leaves one part that the whole swarm shares, one in the
    agent's own mask and one in its old step. So a move costs N, not N squared, for each column.
    """
    n, features = masks.shape
    s, a, c, f, e, w = weights
    # With sums over all N agents, S = N X - sum(X), A = (sum(dX) - dX) / (N - 1) and
    # C = (sum(X) - N X) / (N - 1).
    a, c = a / (n - 1), c / (n - 1)
    shared = np.float32(f) * food + np.float32(e) * enemy
    if s or a or c:
        for i in range(n):
            for d in range(features):
                shared[d] += np.float32(c - s) * masks[i, d] + np.float32(a) * steps[i, d]
    own, inertia = np.float32((s - c) * n - f + e), np.float32(w - a)

    moved = np.empty_like(masks)
    for i in range(n):
        x, step, first = masks[i], steps[i], i * features
        for d in range(features):
            v = shared[d] + own * x[d] + inertia * step[d]
            v = min(max(v, np.float32(-6)), np.float32(6))
            # A step that is left to decay would turn denormal, which is slow.
            step[d] = v if abs(v) > np.float32(1e-12) else np.float32(0)
        if transfer == V3:  # r < |v| / sqrt(1 + v^2), squared so that the loop vectorises
            for d in range(features):
                r, square = uniform(seed, first + d), step[d] * step[d]
                moved[i, d] = x[d] ^ (r * r * (np.float32(1) + square) < square)
        else:
            for d in range(features):
                drawn = uniform(seed, first + d) < chance(transfer, step[d])
                moved[i, d] = drawn if transfer <= S4 else drawn ^ x[d]
    return moved
