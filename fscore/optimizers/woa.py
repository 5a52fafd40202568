"""The whale optimization algorithm (Mirjalili and Lewis)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.optimizers.space import Positional, Space


class WOA(Positional):
    """Whale: agents encircle the best or a random agent, or spiral in on the best."""

    name: Literal["woa"] = "woa"

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        whales = space.draw(n)
        yield whales.fitness
        for t in range(1, self.iterations + 1):
            x, g = whales.x, space.g
            a = (2 - 2 * t / self.iterations) * (2 * space.r(n) - 1)
            c, turn, encircles = 2 * space.r(n), 2 * space.r(n) - 1, space.r(n) < 0.5
            prey = np.tile(g, (n, 1))
            explores = (encircles & (abs(a) >= 1)).ravel()
            others = space.rng.integers(n, size=(explores.sum(), space.features))
            prey[explores] = np.take_along_axis(x, others, axis=0)
            spiral = g + abs(g - x) * (np.exp(turn) * np.cos(2 * np.pi * turn))
            whales = space.score(np.where(encircles, prey - a * abs(c * prey - x), spiral))
            yield whales.fitness
