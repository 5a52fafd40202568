"""Differential evolution, DE/rand/1/bin (Storn and Price)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats
from fscore.optimizers.base import Share
from fscore.optimizers.space import Agents, Positional, Space


class Evolution(Positional):
    """The generation step, which DESFO shares."""

    scale: float = Field(0.5, gt=0, le=2)
    """F, the weight of the difference in the donor."""
    crossover: Share = 0.9
    """CR, the chance that a coordinate comes from the donor."""

    def evolve(self, space: Space, agents: Agents) -> Agents:
        n, x, rows = len(agents), agents.x, np.arange(len(agents))
        # Distinct offsets in 1..n-1 give three agents that differ from each other and from i.
        a, b, c = (rows + 1 + space.rng.random((n - 1, n)).argsort(axis=0)[:3]) % n
        donor = x[a] + self.scale * (x[b] - x[c])
        crossed = space.r_d(n) <= self.crossover
        crossed[rows, space.rng.integers(space.features, size=n)] = True
        trials = space.score(np.where(crossed, donor, x))
        return agents.where(trials.fitness <= agents.fitness, trials)


class DE(Evolution):
    """Differential evolution: each agent is challenged by a blend of three others."""

    name: Literal["de"] = "de"

    def explore(self, space: Space) -> Iterator[Floats]:
        agents = space.draw(self.population)
        yield agents.fitness
        for _ in range(self.iterations):
            agents = self.evolve(space, agents)
            yield agents.fitness
