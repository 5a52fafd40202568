"""A genetic algorithm on masks."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats
from fscore.optimizers.base import Share, Swarm
from fscore.optimizers.space import roulette
from fscore.scoring.objective import Objective


class GA(Swarm):
    """Genetic algorithm: roulette parents, one-point crossover, and the best survive."""

    name: Literal["ga"] = "ga"
    crossover: Share = 0.8
    """The chance that two parents swap tails."""
    mutation: Share = 0.01
    """The chance that each bit of a child is inverted."""

    def breed(self, masks: Bools, fitness: Floats, rng: Generator) -> Bools:
        n, features = masks.shape
        pairs = (n + 1) // 2
        mothers, fathers = masks[roulette(fitness, 2 * pairs, rng)].reshape(2, pairs, features)
        cuts = rng.integers(1, max(2, features), (pairs, 1))
        tails = (np.arange(features) >= cuts) & (rng.random((pairs, 1)) < self.crossover)
        swapped = tails & (mothers ^ fathers)
        children = np.vstack([mothers ^ swapped, fathers ^ swapped])[:n]
        return children ^ (rng.random(children.shape, np.float32) < self.mutation)

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        shape = (self.population, objective.features)
        masks, fitness = objective(rng.integers(2, size=shape, dtype=np.bool_))
        yield fitness
        for _ in range(self.iterations):
            children = objective(self.breed(masks, fitness, rng))
            fitness = np.hstack([fitness, children.fitness])
            survivors = fitness.argsort(kind="stable")[: self.population]
            masks, fitness = np.vstack([masks, children.masks])[survivors], fitness[survivors]
            yield fitness
