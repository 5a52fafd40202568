"""mDA: the binary dragonfly algorithm with evolutionary population dynamics."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from fscore.arrays import Floats
from fscore.optimizers.base import MAX_POPULATION
from fscore.optimizers.bda import Dragonflies, Flight

if TYPE_CHECKING:
    from fscore.scoring.objective import Objective


class MDA(Flight):
    """Binary dragonfly whose worse half is replaced each iteration by mutants of its leaders."""

    name: Literal["mda"] = "mda"
    population: int = Field(30, ge=6, le=MAX_POPULATION)
    """Agents in the swarm."""
    mutation: Literal["decaying", "one_bit"] = "decaying"
    """`decaying` redraws each bit with a chance that falls from 0.9 to 0. `one_bit` inverts each
    with chance 1 / columns."""

    def evaluations(self, features: int) -> int:
        replaced = self.population - self.population // 2
        return super().evaluations(features) + self.iterations * replaced

    def inversion_rate(self, t: int, features: int) -> float:
        if self.mutation == "one_bit":
            return 1 / features
        # A bit that is redrawn as a fair coin changes half of the time.
        return 0.9 * (1 - (t - 1) / max(1, self.iterations - 1)) / 2

    def search(self, objective: "Objective", rng: Generator) -> Iterator[Floats]:
        from fscore.optimizers.kernels import follow_leaders

        swarm = Dragonflies(self, objective, rng)
        yield swarm.fitness
        ranking = np.arange(self.population)
        for t in range(1, self.iterations + 1):
            swarm.fly(t / self.iterations)
            ranking = ranking[swarm.fitness[ranking].argsort(kind="stable")]
            worse = ranking[self.population // 2 :]
            rate = self.inversion_rate(t, objective.features)
            seed = int(rng.integers(2**63))
            mutants = follow_leaders(swarm.masks, ranking, len(worse), rate, seed)
            swarm.masks[worse], swarm.fitness[worse] = swarm.score(mutants)
            yield swarm.fitness
