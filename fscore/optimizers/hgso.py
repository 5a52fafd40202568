"""Henry gas solubility optimization (Hashim and others)."""

from collections.abc import Iterator
from math import exp
from typing import Literal

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.optimizers.space import Agents, Positional, Space


class HGSO(Positional):
    """Henry gas solubility: two clusters drift as they cool, and the worst are redrawn."""

    name: Literal["hgso"] = "hgso"

    def evaluations(self, features: int) -> int:
        return super().evaluations(features) + round(0.15 * self.population * self.iterations)

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        cluster = np.arange(n) * 2 // n
        gases = space.draw(n)
        henry, constant, pressure = 0.005 * space.r(2), 0.01 * space.r(2), 100 * space.r(n)
        best = cluster_best(gases, cluster)
        yield gases.fitness
        for t in range(1, self.iterations + 1):
            henry = henry * np.exp(-constant * (exp(t / self.iterations) - 1 / 298.15))
            x, solubility = gases.x, henry[cluster] * pressure
            gamma = np.exp(-(space.g_fitness + 0.05) / (gases.fitness + 0.05), dtype=np.float32)
            pull = gamma[:, None] * (best.x[cluster] - x) + solubility * space.g - x
            gases = space.score(x + np.sign(space.r(n) - 0.5) * space.r_d(n) * pull)
            worst = gases.ranking()[n - round(n * (0.1 + 0.1 * space.rng.random())) :]
            gases[worst] = space.draw(len(worst))
            now = cluster_best(gases, cluster)
            best = best.where(now.fitness < best.fitness, now)
            yield gases.fitness


def cluster_best(gases: Agents, cluster: Ints) -> Agents:
    """The best agent of each of the two clusters."""
    return gases[np.where(cluster == [[0], [1]], gases.fitness, np.inf).argmin(axis=1)]
