"""The bat algorithm (Yang)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.optimizers.base import Share, Weight
from fscore.optimizers.space import Positional, Space


class BA(Positional):
    """Bat algorithm: agents fly at random frequencies, or take a short walk from the best."""

    name: Literal["ba"] = "ba"
    loudness: Share = 0.8
    """The reach of a walk, and the chance that a move which is no worse is accepted."""
    pulse_rate: Share = 0.95
    """The chance of flying rather than walking."""
    max_frequency: Weight = 10
    """Frequencies are uniform from 0 to this."""
    adaptive: bool = False
    """In place of the three settings above: frequencies up to 2, and a random loudness and
    pulse rate for each bat, which fall and rise as its moves are accepted."""

    def explore(self, space: Space) -> Iterator[Floats]:
        n = self.population
        bats = space.draw(n)
        v = np.zeros_like(bats.x)
        top = self.max_frequency
        loudness, rate = np.full(n, self.loudness), np.full(n, self.pulse_rate)
        if self.adaptive:
            top, loudness, rate = 2, 1 + space.rng.random(n), space.rng.random(n)
        first_rate = rate.copy()
        yield bats.fitness
        for t in range(1, self.iterations + 1):
            v += (bats.x - space.g) * (top * space.r(n))
            y, walks = bats.x + v, space.rng.random(n) > rate
            y[walks] = space.g + (2 * space.r_d(int(walks.sum())) - 1) * float(loudness.mean())
            moved = space.score(y)
            accepted = (moved.fitness <= bats.fitness) & (space.rng.random(n) < loudness)
            bats = bats.where(accepted, moved)
            if self.adaptive:
                loudness[accepted] *= 0.9
                rate[accepted] = first_rate[accepted] * (1 - np.exp(-0.9 * t))
            yield bats.fitness
