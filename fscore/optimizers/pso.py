"""Particle swarm optimization (Kennedy and Eberhart)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.optimizers.base import Weight
from fscore.optimizers.space import Positional, Space


class PSO(Positional):
    """Particle swarm: each agent is pulled to its own best position and to the swarm's."""

    name: Literal["pso"] = "pso"
    pull: Weight | None = None
    """c1 and c2. The default is 2 for `bits`, and 1.2 for real positions."""

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        pull, limit = (2.0, 6.0) if space.bits else (1.2, space.width / 2)
        pull = pull if self.pull is None else self.pull
        agents = own_best = space.draw(n)
        v = np.zeros_like(agents.x)
        yield agents.fitness
        for t in range(1, self.iterations + 1):
            x, w = agents.x, 0.9 - 0.5 * t / self.iterations
            v = w * v + pull * (space.r_d(n) * (own_best.x - x) + space.r_d(n) * (space.g - x))
            v = v.clip(-limit, limit)
            agents = space.score(v if space.bits else x + v)
            own_best = own_best.where(agents.fitness < own_best.fitness, agents)
            yield agents.fitness
