"""The grasshopper optimization algorithm (Saremi, Mirjalili and Lewis).

In iteration t of T, each agent i moves to a place near the best position g, in a box [L, U]:

    x_i = g + c sum over j != i of [c (U - L) / 2  s(2 + d_ij mod 2)  (x_j - x_i) / d_ij]

    s(u) = 0.5 exp(-u / 1.5) - exp(-u)        c = 1 - t (1 - 0.00004) / T
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from fscore.arrays import Floats
from fscore.compiled.kernel import kernel
from fscore.optimizers.space import Positional, Space


class GOA(Positional):
    """Grasshopper: agents attract and repel each other in a shrinking zone around the best."""

    name: Literal["goa"] = "goa"

    def explore(self, space: Space) -> Iterator[Floats]:
        if space.bits:
            # A sigmoid of this move would tend to fair coins as c shrinks.
            space = Space(space.objective, space.rng, "threshold", low=0.0)
        agents = space.draw(self.population)
        yield agents.fitness
        for t in range(1, self.iterations + 1):
            c = 1 - t * (1 - 0.00004) / self.iterations
            agents = space.score(space.g + c * c * space.width / 2 * social_forces(agents.x))
            yield agents.fitness


@kernel
def attraction(u: np.float32) -> np.float32:
    """The social force s(u), for u in [2, 4].

    Both terms are powers of exp(-u / 3), whose series about u = 3 vectorises where `exp` does not.
    """
    h, series = np.float32(1) - u * np.float32(1 / 3), np.float32(1)
    for power in range(6, 0, -1):
        series = np.float32(1) + series * h * np.float32(1 / power)
    root = series * np.float32(1 / math.e)
    return root * root * (np.float32(0.5) - root)


@kernel
def social_forces(x: Floats) -> Floats:
    """For each grasshopper, the sum over the others of s(2 + d mod 2) (xj - xi) / d.

    The distance d is taken within each consecutive pair of coordinates.
    """
    n, features = x.shape
    pairs, two = (features + 1) // 2, np.float32(2)
    points, forces = np.zeros((n, 2, pairs), np.float32), np.zeros((n, 2, pairs), np.float32)
    for i in range(n):
        for d in range(features):
            points[i, d & 1, d >> 1] = x[i, d]
    pull = np.empty((2, pairs), np.float32)
    for i in range(n):
        for j in range(i):
            for p in range(pairs):
                across, up = points[j, 0, p] - points[i, 0, p], points[j, 1, p] - points[i, 1, p]
                distance = np.sqrt(across * across + up * up)  # At most sqrt(8).
                strength = attraction(distance if distance >= two else distance + two)
                strength /= distance + np.float32(1e-16)
                pull[0, p], pull[1, p] = strength * across, strength * up
            forces[i] += pull
            forces[j] -= pull
    total = np.empty_like(x)
    for i in range(n):
        for d in range(features):
            total[i, d] = forces[i, d & 1, d >> 1]
    return total
