"""mDA: the binary dragonfly algorithm with evolutionary population dynamics.

Each iteration t of T moves the swarm as `bda.py` does, and then replaces its worse half:

1. Rank the agents by fitness.
2. The leaders are the three best agents and one new random mask.
3. Each agent of the worse half becomes a copy of a leader, picked with chance 1/4.
4. Each bit of the copy is redrawn with chance 0.9 (1 - (t - 1) / (T - 1)).

The copy takes the agent's place even if it scores worse, and keeps the agent's step.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.draws import uniform
from fscore.compiled.kernel import kernel
from fscore.optimizers.base import MAX_POPULATION
from fscore.optimizers.bda import Dragonflies, Flight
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

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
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


@kernel
def follow_leaders(masks: Bools, ranking: Ints, count: int, rate: float, seed: int) -> Bools:
    """Copies of the three best masks or of one random mask, with bits inverted at `rate`."""
    features = masks.shape[1]
    stranger = np.empty(features, np.bool_)
    for d in range(features):
        stranger[d] = uniform(seed, d) < np.float32(0.5)
    mutants = np.empty((count, features), np.bool_)
    for i in range(count):
        pick, first = int(4 * uniform(seed, -1 - i)), (i + 1) * features
        leader = stranger if pick == 3 else masks[ranking[pick]]
        for d in range(features):
            mutants[i, d] = leader[d] ^ (uniform(seed, first + d) < np.float32(rate))
    return mutants
