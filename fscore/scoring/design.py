"""The numbers that a search works on, and the seam to the learners that score them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.outcomes.base import Outcome


@dataclass(frozen=True)
class Design:
    """Imputed, encoded and scaled rows, in an order shuffled by the seed."""

    x: Floats
    """Rows by design columns; C order, finite. A scorer's are float32, and a fit's float64."""
    starts: Ints
    """Feature `f` is the block of design columns `starts[f]:starts[f + 1]`, never empty."""
    y: Targets
    """The outcome of each row. A class, or an event, may have no row here."""
    outcome: Outcome

    @property
    def features(self) -> int:
        return len(self.starts) - 1

    @property
    def outputs(self) -> int:
        return self.outcome.learned_outputs

    @property
    def has_classes(self) -> bool:
        return self.outcome.task == "classification"

    @property
    def priors(self) -> Floats:
        return self.outcome.priors(self.y)

    @property
    def strata(self) -> Ints:
        return self.outcome.strata(self.y)

    @property
    def responses(self) -> Floats:
        return self.outcome.responses(self.y)

    @property
    def owners(self) -> Ints:
        """The feature that each design column belongs to."""
        return np.repeat(np.arange(self.features), np.diff(self.starts))

    def columns(self, masks: Bools) -> Bools:
        """Widen masks over features to masks over design columns."""
        return np.repeat(masks, np.diff(self.starts), axis=-1)

    def take(self, rows: Ints | slice, features: Ints | None = None) -> Design:
        """The design of some rows, and of some features in the order given."""
        if features is None:
            return replace(self, x=self.x[rows], y=self.y[rows])
        widths = np.diff(self.starts)[features]
        starts = np.r_[0, np.cumsum(widths)]
        columns = np.repeat(self.starts[features] - starts[:-1], widths) + np.arange(starts[-1])
        return Design(self.x.take(columns, axis=1)[rows], starts, self.y[rows], self.outcome)


class Split(NamedTuple):
    """Row numbers to fit on, and row numbers to predict."""

    train: Ints
    test: Ints


Scorer = Callable[[Bools], Floats]
"""Masks (batch, features) to predictions (batch, tested rows, outputs).

The tested rows are the test rows of the scorer's splits, one split after another. A mask's
predictions depend on neither its batch nor earlier calls, and threads may call at once.
"""
