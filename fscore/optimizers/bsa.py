"""The bird swarm algorithm (Meng and others)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats
from fscore.optimizers.base import Weight
from fscore.optimizers.space import Agents, Positional, Space


class BSA(Positional):
    """Bird swarm: agents forage or keep watch, and now and then fly and regroup."""

    name: Literal["bsa"] = "bsa"
    flight_every: int = Field(10, ge=1, le=10_000)
    """Iterations from one flight to the next."""
    pull: Weight = 1.5
    """c1 and c2, the pull of the swarm's best and of a bird's own."""

    def explore(self, space: Space) -> Iterator[Floats]:
        birds = own_best = space.draw(self.population)
        yield birds.fitness
        for t in range(1, self.iterations + 1):
            move = self.forage_or_watch if t % self.flight_every else self.fly
            birds = space.score(move(space, birds.x, own_best))
            own_best = own_best.where(birds.fitness < own_best.fitness, birds)
            yield birds.fitness

    def forage_or_watch(self, space: Space, x: Floats, own_best: Agents) -> Floats:
        n, p, f = len(x), own_best.x, own_best.fitness[:, None]
        forages = space.r(n) < 0.8 + 0.2 * space.r(n)
        r1, r2, k = space.r(n), space.r(n), space.other(np.arange(n), n)
        # A share can reach N, whose exponential is more than float32 holds.
        share = np.minimum(n * f / (f.sum() + 1e-300), 80).astype(np.float32)
        a1, a2 = np.exp(-share), np.exp(np.sign(f - f[k], dtype=np.float32) * share[k])
        forage = self.pull * (r1 * (space.g - x) + r2 * (p - x))
        watch = a1 * r1 * (p.mean(axis=0) - x) + a2 * (2 * r2 - 1) * (p[k] - x)
        return x + np.where(forages, forage, watch)

    def fly(self, space: Space, x: Floats, own_best: Agents) -> Floats:
        n, ranking = len(x), own_best.ranking()
        produces = space.r(n) < 0.5
        produces[ranking[0]], produces[ranking[-1]] = True, False
        producers = np.flatnonzero(produces)
        followed = own_best.x[producers[space.rng.integers(len(producers), size=n)]]
        produce = x * space.rng.standard_normal((n, 1), np.float32)
        return x + np.where(produces, produce, (0.5 + 0.4 * space.r(n)) * (followed - x))
