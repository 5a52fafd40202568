"""What every optimizer is: typed parameters and a generator of iterations."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from numpy.random import Generator

from fscore.arrays import Floats
from fscore.schema import Model

if TYPE_CHECKING:
    from fscore.scoring.objective import Objective


class Optimizer(Model):
    """A search over masks. The first line of a subclass's docstring is its public summary."""

    @abstractmethod
    def search(self, objective: "Objective", rng: Generator) -> Iterator[Floats]:
        """Yield the population's fitness once it is first scored, then after each iteration."""
