"""What every optimizer is: typed parameters and a generator of iterations."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from typing import Annotated, Self

from numpy.random import Generator
from pydantic import Field

from fscore.arrays import Floats
from fscore.errors import LimitError
from fscore.schema import Record
from fscore.scoring.constraints import Constraints
from fscore.scoring.objective import Objective

MAX_POPULATION = 1000
MAX_ITERATIONS = 100_000
MAX_CELLS = 20_000_000
"""Agents times columns. A move holds about ten float32 arrays of this size."""

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=10)]


class Optimizer(Record):
    """A search over masks. The first line of a subclass's docstring is its public summary."""

    @abstractmethod
    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        """Yield the population's fitness once it is first scored, then after each iteration."""

    @abstractmethod
    def workload(self, constraints: Constraints) -> int:
        """About how many masks a whole search asks for."""

    @abstractmethod
    def check(self, constraints: Constraints) -> None:
        """Raise `InputError` if a search within these constraints is too large."""

    def spending(self, budget: int, features: int) -> Self:
        """This optimizer, paced to ask for about `budget` masks if it has a pace."""
        return self


class Swarm(Optimizer):
    """A population that moves for a fixed number of iterations."""

    population: int = Field(30, ge=4, le=MAX_POPULATION)
    """Agents in the swarm."""
    iterations: int = Field(100, ge=1, le=MAX_ITERATIONS)
    """Times that the swarm moves."""

    def agents(self, features: int) -> int:
        """Positions held at once."""
        return self.population

    def evaluations(self, features: int) -> int:
        """About how many masks a whole search of this many features asks for."""
        return self.population * (self.iterations + 1)

    def workload(self, constraints: Constraints) -> int:
        return self.evaluations(constraints.features)

    def check(self, constraints: Constraints) -> None:
        features = constraints.features
        if (agents := self.agents(features)) * features > MAX_CELLS:
            raise LimitError(
                "population_too_large",
                f"{agents:,} agents times {features:,} columns is above the limit of "
                f"{MAX_CELLS:,}. Lower `population`, or narrow the candidates with `screen` or "
                "`include`.",
            )

    def spending(self, budget: int, features: int) -> Self:
        """With the fewest iterations that ask for `budget` masks."""

        def masks(iterations: int) -> int:
            return self.model_copy(update={"iterations": iterations}).evaluations(features)

        iterations = 1 + bisect_left(range(1, MAX_ITERATIONS), budget, key=masks)
        return self.model_copy(update={"iterations": iterations})
