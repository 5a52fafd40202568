"""How trees and neighbours predict an amount or a risk: from the mean of some rows' tallies."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.outcomes.links import LINKS
from fscore.scoring.design import Design, Split

_PULLS = {"identity": 0.0, "hazard": 0.02}
"""The weight of the overall means. A few rows with no event do not show that the risk is 0."""


class Tallies(NamedTuple):
    """A prediction is the link of `centre` plus a mean of `gaps`, which suit single precision."""

    centre: Floats
    gaps: Floats
    """For every row of the design. Those outside training have zeros."""

    @classmethod
    def of(cls, design: Design, train: Ints) -> Self:
        outcome = design.outcome
        tallies = outcome.tallies(design.y[train])
        centre, gaps = tallies.mean(axis=0), np.zeros((len(design.y), tallies.shape[1]), np.float32)
        gaps[train] = (1 - _PULLS[outcome.mean_link]) * (tallies - centre)
        if outcome.mean_link == "hazard" and not centre.any():
            centre = np.array([0.5 / len(train), 1])  # With no event the ratio would be 0 / 0.
        return cls(centre, gaps)


class SplitTallies:
    """Those of each split's training rows."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        centres, gaps = zip(*(Tallies.of(design, split.train) for split in splits), strict=True)
        self.gaps = np.array(gaps)
        self._centres = np.repeat(centres, [len(split.test) for split in splits], axis=0)
        self._link = LINKS[design.outcome.mean_link]

    def predict(self, mean_gaps: Floats) -> Floats:
        """From (masks, tested rows, tallies) to what a scorer returns."""
        return self._link(mean_gaps + self._centres).astype(np.float32)
