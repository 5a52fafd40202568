"""The grey wolf optimizer (Mirjalili, Mirjalili and Lewis)."""

from collections.abc import Iterator
from typing import Literal

from fscore.arrays import Floats
from fscore.optimizers.space import Positional, Space


class GWO(Positional):
    """Grey wolf: each agent moves to the mean of three points around the three best so far."""

    name: Literal["gwo"] = "gwo"

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        agents = space.draw(n)
        leaders = agents[agents.ranking()[:3]]
        yield agents.fitness
        for t in range(1, self.iterations + 1):
            a = 2 - 2 * t / self.iterations
            y = leaders.x.mean(axis=0)
            for leader in leaders.x:
                y = y - a / 3 * (2 * space.r_d(n) - 1) * abs(space.r_d(n) * (2 * leader) - agents.x)
            agents = space.score(10 * (y - 0.5) if space.bits else y)
            leaders += agents[agents.ranking()[:3]]
            leaders = leaders[leaders.ranking()[:3]]
            yield agents.fitness
