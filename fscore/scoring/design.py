"""The numbers that a search works on, and the seam to the classifiers that score them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Design:
    """Imputed, encoded and scaled rows, in an order shuffled by the seed."""

    x: Floats
    """Rows by design columns; float32, C order, finite."""
    starts: Ints
    """Feature `f` is the block of design columns `starts[f]:starts[f + 1]`, never empty."""
    y: Ints
    """Class codes. A class may have no row here."""
    classes: int

    @property
    def features(self) -> int:
        return len(self.starts) - 1

    @property
    def priors(self) -> Floats:
        return np.bincount(self.y, minlength=self.classes) / len(self.y)

    @property
    def owners(self) -> Ints:
        """The feature that each design column belongs to."""
        return np.repeat(np.arange(self.features), np.diff(self.starts))

    def columns(self, masks: Bools) -> Bools:
        """Widen masks over features to masks over design columns."""
        return np.repeat(masks, np.diff(self.starts), axis=-1)


class Split(NamedTuple):
    """Row numbers to fit on, and row numbers to predict."""

    train: Ints
    test: Ints


Scorer = Callable[[Bools], Floats]
"""Masks (batch, features) to class probabilities (batch, tested rows, classes).

The tested rows are the test rows of the scorer's splits, one split after another. A mask's
probabilities depend on neither its batch nor earlier calls, and threads may call at once.
"""
