"""The salp swarm algorithm (Mirjalili and others)."""

from collections.abc import Iterator
from math import exp
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.optimizers.space import Positional, Space


class SSA(Positional):
    """Salp swarm: half of the agents circle the best, and the rest follow in a chain."""

    name: Literal["ssa"] = "ssa"

    def explore(self, space: Space) -> Iterator[Floats]:
        leaders = self.population // 2
        agents = space.draw(self.population)
        yield agents.fitness
        for t in range(1, self.iterations + 1):
            c1 = 2 * exp(-((4 * t / self.iterations) ** 2))
            reach = c1 * (space.width * space.r_d(leaders) + space.low)
            y = agents.x.copy()
            y[:leaders] = space.g + np.sign(space.r_d(leaders) - 0.5) * reach
            for i in range(leaders, self.population):
                y[i] = (y[i] + y[i - 1]) / 2
            agents = space.score(y)
            yield agents.fitness
