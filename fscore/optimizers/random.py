"""Random search: the floor that any optimizer should beat on the same budget."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats
from fscore.optimizers.base import Share, Swarm
from fscore.scoring.objective import Objective


class Random(Swarm):
    """Independent random masks, as a baseline."""

    name: Literal["random"] = "random"
    keep: Share = 0.5
    """The chance that a mask keeps each column."""

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        shape = (self.population, objective.features)
        # The objective's own repair leans towards the best mask, and this search must be blind.
        nothing = np.zeros(objective.features, np.bool_)
        for _ in range(self.iterations + 1):
            masks = rng.random(shape, np.float32) < self.keep
            yield objective(objective.constraints.repair(masks, nothing, rng)).fitness
