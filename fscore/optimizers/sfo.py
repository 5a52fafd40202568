"""The sailfish optimizer (Shadravan, Naji and Bardsiri)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats
from fscore.optimizers.base import MAX_POPULATION, Weight
from fscore.optimizers.space import Agents, Positional, Space


class Hunt(Positional):
    """Sailfish hunting sardines, which DESFO shares."""

    population: int = Field(10, ge=4, le=MAX_POPULATION)
    """Sailfish."""
    sailfish_ratio: float = Field(0.1, ge=0.01, le=1)
    """PP, sailfish per sardine."""
    attack: Weight = 4
    """A, the attack power at the start."""
    attack_decay: float = Field(0.001, ge=0, le=0.5)
    """Epsilon: the attack power at iteration t is A (1 - 2 t epsilon)."""

    def sailfish(self, features: int) -> int:
        return self.population

    def sardines(self, features: int) -> int:
        return round(self.sailfish(features) / self.sailfish_ratio)

    def agents(self, features: int) -> int:
        return self.sailfish(features) + self.sardines(features)

    def hunt_evaluations(self, features: int, iterations: int) -> int:
        """Both shoals once, then the sailfish and the sardines that flee. Refills add a few."""
        n, m = self.sailfish(features), self.sardines(features)
        power = self.attack * (1 - 2 * np.arange(1, iterations + 1) * self.attack_decay)
        fleeing = np.where(power >= 0.5, m, np.floor(m * power.clip(0))).sum()
        return n + m + int(fleeing) + iterations * n

    def hunt(self, space: Space, sailfish: Agents, sardines: Agents, t: int) -> Agents:
        """One iteration. Returns the sailfish, and changes the sardines in place."""
        n, m = len(sailfish), len(sardines)
        elite, injured = space.g, sardines.x[sardines.fitness.argmin()]
        density = 1 - n / (n + m)
        lam = (2 * space.r(n) - 1) * density
        sailfish = space.score(elite - lam * (space.r(n) * (elite + injured) / 2 - sailfish.x))

        power = self.attack * (1 - 2 * t * self.attack_decay)
        if power >= 0.5:
            fled = space.score(space.r(m) * (elite + power - sardines.x))
            sardines.x, sardines.fitness = fled.x, fled.fitness
        elif power > 0:
            rows = space.rng.permutation(m)[: int(m * power)]
            z = sardines.x[rows]
            moves = np.arange(space.features) < int(space.features * power)
            moves = space.rng.permuted(np.broadcast_to(moves, z.shape), axis=1)
            fled_to = space.r_d(len(rows)) * (elite + power - z)
            sardines[rows] = space.score(np.where(moves, fled_to, z))

        hunters, prey = sailfish.ranking(), sardines.ranking()[:n]
        caught = sardines.fitness[prey] < sailfish.fitness[hunters]
        sailfish[hunters[caught]] = sardines[prey[caught]]
        sardines[prey[caught]] = space.draw(int(caught.sum()))
        return sailfish


class SFO(Hunt):
    """Sailfish optimizer: a few hunters circle the best, and take over better sardines."""

    name: Literal["sfo"] = "sfo"

    def evaluations(self, features: int) -> int:
        return self.hunt_evaluations(features, self.iterations)

    def explore(self, space: Space) -> Iterator[Floats]:
        sailfish = space.draw(self.population)
        sardines = space.draw(self.sardines(space.features))
        yield sailfish.fitness
        for t in range(1, self.iterations + 1):
            sailfish = self.hunt(space, sailfish, sardines, t)
            yield sailfish.fitness
