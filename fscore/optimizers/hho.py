"""Harris hawks optimization (Heidari and others)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.optimizers.space import Positional, Space


class HHO(Positional):
    """Harris hawks: agents perch at random, then besiege the best and dive at it."""

    name: Literal["hho"] = "hho"

    def evaluations(self, features: int) -> int:
        # A dive scores a second mask, and (1 + ln 2) / 4 of all moves are dives.
        return super().evaluations(features) + round(0.423 * self.population * self.iterations)

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        hawks = space.draw(n)
        yield hawks.fitness
        for t in range(1, self.iterations + 1):
            energy = 2 * (2 * space.r(n) - 1) * (1 - t / self.iterations)
            jump, u = 2 * (1 - space.r(n)), space.r(n)
            moved = space.score(aim(space, hawks.x, energy, jump, u))
            dives = ((abs(energy) < 1) & (u < 0.5)).ravel()
            hawks = hawks.where(~dives | (moved.fitness <= hawks.fitness), moved)
            divers, y = hawks[dives], moved.x[dives]
            swoops = space.score(y + space.r_d(len(y)) * levy(space, len(y)))
            hawks[dives] = divers.where(swoops.fitness <= divers.fitness, swoops)
            yield hawks.fitness


def aim(space: Space, x: Floats, energy: Floats, jump: Floats, u: Floats) -> Floats:
    """Each hawk's next position, by its prey's energy E, jump strength J and chance u."""
    n, g, mean = len(x), space.g, x.mean(axis=0)
    r1, r2, other = space.r(n), space.r(n), x[space.rng.integers(n, size=n)]
    exploring, soft, high = abs(energy) >= 1, abs(energy) >= 0.5, u >= 0.5
    y: Floats = np.select(
        [exploring & high, exploring, soft & high, high],
        [
            other - r1 * abs(other - 2 * r2 * x),
            g - mean - r1 * (space.low + r2 * space.width),
            g - x - energy * abs(jump * g - x),
            g - energy * abs(g - x),
        ],
        g - energy * abs(jump * g - np.where(soft, x, mean)),
    )
    return y


def levy(space: Space, agents: int) -> Floats:
    """Levy steps of exponent 1.5, by Mantegna's method."""
    n1, n2 = space.rng.standard_normal((2, agents, space.features), np.float32)
    steps: Floats = 0.01 * 0.6966 * n1 / np.cbrt(n2 * n2 + 1e-30)
    return steps
