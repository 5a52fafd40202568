"""DESFO: differential evolution, then sailfish, in a periodic box and with a local search."""

from collections.abc import Iterator
from math import sqrt
from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats
from fscore.optimizers.de import Evolution
from fscore.optimizers.sfo import Hunt
from fscore.optimizers.space import Space, Transfer


class DESFO(Hunt, Evolution):
    """Differential evolution, then sailfish, with a local search after every iteration."""

    name: Literal["desfo"] = "desfo"
    transfer: Transfer = "printed"
    """How a position becomes a mask. `printed` is the paper's V function, which keeps a column
    with a chance of at most 0.36. `threshold` suits tables where most columns are needed."""
    grow_population: bool = False
    """Use round(10 + 2 sqrt(columns)) agents in place of `population`."""
    local_masks: int = Field(10, ge=1, le=100)
    """LSmax: distinct masks in each local search, counting the best. 1 turns the search off."""
    local_spread: float = Field(0.4, gt=0, le=10)
    """The standard deviation of the local search's relative step."""

    def sailfish(self, features: int) -> int:
        return round(10 + 2 * sqrt(features)) if self.grow_population else self.population

    def evaluations(self, features: int) -> int:
        generations = self.iterations // 2
        # Under `threshold` a small relative step seldom changes a sign, so few masks are new.
        local = min(self.local_masks - 1, features // (5 if self.transfer == "threshold" else 1))
        return (
            generations * self.sailfish(features)
            + self.hunt_evaluations(features, self.iterations - generations)
            + self.iterations * local
        )

    def explore(self, space: Space) -> Iterator[Floats]:
        space.periodic = True
        agents = space.draw(self.sailfish(space.features))
        yield agents.fitness
        generations = self.iterations // 2
        for _ in range(generations):
            agents = self.evolve(space, agents)
            self.search_locally(space)
            yield agents.fitness
        sardines = space.draw(self.sardines(space.features))
        for t in range(1, self.iterations - generations + 1):
            agents = self.hunt(space, agents, sardines, t)
            self.search_locally(space)
            yield agents.fitness

    def search_locally(self, space: Space) -> None:
        """Score new masks around g, which a better one replaces at once."""
        archive = {space.objective.best.mask.tobytes()}
        for _ in range(3 * self.local_masks):
            if len(archive) == self.local_masks:
                return
            step = self.local_spread * space.rng.standard_normal((1, space.features), np.float32)
            y = space.bound(space.g * (1 + step))
            mask = space.masks(y)
            if (key := mask.tobytes()) not in archive:
                archive.add(key)
                space.score(y, mask)
