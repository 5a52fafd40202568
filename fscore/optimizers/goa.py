"""The grasshopper optimization algorithm (Saremi, Mirjalili and Lewis)."""

from collections.abc import Iterator
from typing import Literal

from fscore.arrays import Floats
from fscore.optimizers.space import Positional, Space


class GOA(Positional):
    """Grasshopper: agents attract and repel each other in a shrinking zone around the best."""

    name: Literal["goa"] = "goa"

    def explore(self, space: Space) -> Iterator[Floats]:
        from fscore.optimizers.kernels import social_forces

        if space.bits:
            # A sigmoid of this move would tend to fair coins as c shrinks.
            space = Space(space.objective, space.rng, "threshold", low=0.0)
        agents = space.draw(self.population)
        yield agents.fitness
        for t in range(1, self.iterations + 1):
            c = 1 - t * (1 - 0.00004) / self.iterations
            agents = space.score(space.g + c * c * space.width / 2 * social_forces(agents.x))
            yield agents.fitness
