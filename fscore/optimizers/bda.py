"""The binary dragonfly algorithm (Mirjalili)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats
from fscore.optimizers.base import Swarm

if TYPE_CHECKING:
    from fscore.scoring.objective import Objective

StepTransfer = Literal["s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4"]


class Flight(Swarm):
    """The parameters that BDA and mDA share."""

    transfer: StepTransfer = "v3"
    """Turns a step into a chance. `s1` to `s4` set a bit with it; `v1` to `v4` invert a bit."""


class Dragonflies:
    """Masks with their steps, drawn to the best mask ever seen and aware of the worst."""

    def __init__(self, flight: Flight, objective: "Objective", rng: Generator) -> None:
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
        from fscore.optimizers.kernels import fly

        q = max(0.0, 0.1 - 0.2 * progress)
        s, a, c, f = (2 * self.rng.random(4)).tolist()
        weights = (s * q, a * q, c * q, f, q, 0.9 - 0.5 * progress)
        seed = int(self.rng.integers(2**63))
        moved = fly(self.masks, self.steps, self.food, self.enemy, weights, self.transfer, seed)
        self.masks, self.fitness = self.score(moved)


class BDA(Flight):
    """Binary dragonfly: agents separate, align, gather, seek food and avoid an enemy."""

    name: Literal["bda"] = "bda"

    def search(self, objective: "Objective", rng: Generator) -> Iterator[Floats]:
        swarm = Dragonflies(self, objective, rng)
        yield swarm.fitness
        for t in range(1, self.iterations + 1):
            swarm.fly(t / self.iterations)
            yield swarm.fitness
