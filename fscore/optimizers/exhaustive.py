"""Every mask that the constraints allow."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats
from fscore.errors import LimitError
from fscore.optimizers.base import Optimizer
from fscore.scoring.objective import Objective

MAX_FEATURES = 20
BATCH = 512


class Exhaustive(Optimizer):
    """Scores every allowed panel of up to 20 candidates, so its fitness is a proven optimum."""

    name: Literal["exhaustive"] = "exhaustive"

    def evaluations(self, features: int) -> int:
        return (1 << features) - 1

    def check(self, features: int) -> None:
        if features > MAX_FEATURES:
            raise LimitError(
                "too_many_candidates",
                f"`exhaustive` takes at most {MAX_FEATURES} candidate columns, and there are "
                f"{features:,}. Narrow them with `include` or `exclude`, or use `auto`.",
            )

    def search(self, objective: Objective, rng: Generator) -> Iterator[Floats]:
        self.check(objective.features)
        bits = 1 << np.arange(objective.features)
        codes = np.arange(1, 1 << objective.features)
        # Smallest first, so a search that is stopped early has covered the small panels.
        codes = codes[np.bitwise_count(codes).argsort(kind="stable")]
        for start in range(0, len(codes), BATCH):
            masks = (codes[start : start + BATCH, None] & bits) > 0
            if len(allowed := masks[objective.constraints.allows(masks)]):
                yield objective(allowed).fitness
