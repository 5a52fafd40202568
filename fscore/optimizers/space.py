"""Positions in a box, the masks that they stand for, and the best position so far."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.optimizers.base import Swarm
from fscore.scoring.objective import Objective

Transfer = Literal["threshold", "printed", "s2", "bits"]


class Positional(Swarm):
    """A swarm whose agents are positions, which a transfer turns into masks."""

    transfer: Transfer = "threshold"
    """How a position y in [-1, 1] keeps a column. `threshold`: if y > 0. `printed`: with chance
    0.64 atan(y) / sqrt(1 + y^2). `s2`: with chance 1 / (1 + exp(-y)). With `bits`, positions
    are the masks themselves, as in the mDA paper."""

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        return self.explore(Space(objective, rng, self.transfer))

    @abstractmethod
    def explore(self, space: Space) -> Iterator[Floats]:
        """`search`, for an optimizer that needs to know only the space."""


@dataclass
class Agents:
    """Positions, each with the fitness of the mask that was drawn for it."""

    x: Floats
    fitness: Floats

    def __len__(self) -> int:
        return len(self.fitness)

    def __getitem__(self, rows: Ints | Bools) -> Agents:
        return Agents(self.x[rows], self.fitness[rows])

    def __setitem__(self, rows: Ints | Bools, others: Agents) -> None:
        self.x[rows], self.fitness[rows] = others.x, others.fitness

    def __add__(self, others: Agents) -> Agents:
        return Agents(np.vstack([self.x, others.x]), np.hstack([self.fitness, others.fitness]))

    def ranking(self) -> Ints:
        """Row numbers, best first; ties keep their order."""
        return self.fitness.argsort(kind="stable")

    def where(self, replace: Bools, others: Agents) -> Agents:
        """These agents, with the others in their places where `replace` is true."""
        return Agents(
            np.where(replace[:, None], others.x, self.x),
            np.where(replace, others.fitness, self.fitness),
        )


class Space:
    """Bounds positions, scores their masks, and keeps `g`, the best position so far."""

    def __init__(
        self, objective: Objective, rng: Generator, transfer: Transfer, low: float = -1.0
    ) -> None:
        self.objective, self.rng, self.transfer = objective, rng, transfer
        self.features = objective.features
        self.bits = transfer == "bits"
        self.low = 0.0 if self.bits else low
        self.width = 1 - self.low
        self.periodic = False
        self.g: Floats = np.zeros(self.features, np.float32)
        self.g_fitness = np.inf

    def r(self, agents: int) -> Floats:
        """One uniform draw per agent, as a column."""
        return self.rng.random((agents, 1), np.float32)

    def r_d(self, agents: int) -> Floats:
        """One uniform draw per agent and coordinate."""
        return self.rng.random((agents, self.features), np.float32)

    def other(self, rows: Ints, agents: int) -> Ints:
        """For each of these rows, a random row that is not itself."""
        return (rows + self.rng.integers(1, agents, len(rows))) % agents

    def draw(self, agents: int) -> Agents:
        """New uniform agents, scored."""
        if self.bits:
            return self.score(np.zeros((agents, self.features), np.float32))  # S2(0) = 1/2
        return self.score(self.low + self.width * self.r_d(agents))

    def bound(self, y: Floats) -> Floats:
        if self.bits:
            return y
        if self.periodic:
            wrapped: Floats = y - 2 * np.rint(y / 2)
            return wrapped
        return y.clip(self.low, 1)

    def masks(self, y: Floats) -> Bools:
        if self.transfer == "threshold":
            return y > self.low + self.width / 2
        if self.transfer == "printed":
            chance: Floats = 0.64 * np.arctan(y) / np.sqrt(1 + y * y)
        else:
            chance = 0.5 + 0.5 * np.tanh(y / 2)  # S2, in a form that cannot overflow
        return self.r_d(len(y)) < chance

    def score(self, y: Floats, masks: Bools | None = None) -> Agents:
        """Score new positions. Masks that were already drawn for them can be given."""
        if not len(y):
            return Agents(y, np.empty(0))
        x = self.bound(y)
        masks, fitness = self.objective(self.masks(x) if masks is None else masks)
        if self.bits:
            x = masks.astype(np.float32)
        best = fitness.argmin()
        if fitness[best] < self.g_fitness:
            self.g, self.g_fitness = x[best].copy(), float(fitness[best])
        return Agents(x, fitness)


def roulette(fitness: Floats, count: int, rng: Generator) -> Ints:
    """Row numbers, drawn with weight 1 / (1 + fitness)."""
    wheel = np.cumsum(1 / (1 + fitness))
    rows: Ints = wheel.searchsorted(wheel[-1] * rng.random(count))
    return rows
