"""The artificial bee colony (Karaboga)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats, Ints
from fscore.optimizers.space import Agents, Positional, Space, roulette


class ABC(Positional):
    """Artificial bee colony: bees try variations of food sources, and abandon stale ones."""

    name: Literal["abc"] = "abc"
    limit: int = Field(5, ge=1, le=10_000)
    """Failed tries in a row after which a source is abandoned."""

    def evaluations(self, features: int) -> int:
        # Two tries per source. Scouts add up to a tenth, so a budget is always reached.
        return self.population // 2 * (1 + 2 * self.iterations)

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population // 2
        sources, failures = space.draw(n), np.zeros(n, np.intp)
        yield sources.fitness
        for _ in range(self.iterations):
            visit(space, sources, failures, np.arange(n))
            onlookers = np.bincount(roulette(sources.fitness, n, space.rng), minlength=n)
            # Onlookers at different sources go together; those at the same one take turns.
            for turn in range(onlookers.max()):
                visit(space, sources, failures, np.flatnonzero(onlookers > turn))
            stale = failures >= self.limit
            sources[stale], failures[stale] = space.draw(int(stale.sum())), 0
            yield sources.fitness


def visit(space: Space, sources: Agents, failures: Ints, rows: Ints) -> None:
    """Try a variation of each of these sources, and keep it if it is no worse."""
    x, other = sources.x[rows], sources.x[space.other(rows, len(sources))]
    tried = space.score(x + (2 * space.r_d(len(rows)) - 1) * (x - other))
    kept = tried.fitness <= sources.fitness[rows]
    sources[rows[kept]] = tried[kept]
    failures[rows] = np.where(kept, 0, failures[rows] + 1)
