"""What every learner is: typed parameters, a scorer for the search, and a fit."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from fscore.schema import Record
from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.predictors.base import Predictor

CLASSES_OR_AMOUNTS = frozenset({"classification", "regression"})
EVERY_TASK = CLASSES_OR_AMOUNTS | {"survival"}


class Learner(Record):
    """A way to fit a model. The first line of a subclass's docstring is its public summary."""

    tasks: ClassVar[frozenset[str]] = frozenset({"classification"})
    """The kinds of outcome that it can predict."""
    votes: ClassVar[bool] = True
    """Its probabilities are shares of votes, which may be 0, so calibration smooths them."""
    has_equation: ClassVar[bool] = False
    """Its predictor has one, which a result writes out."""
    search_rows: ClassVar[int] = 2_000
    """Past this many rows, a search works on a sample."""
    fit_rows: ClassVar[int] = 50_000
    """Past this many rows, the model is fitted on a sample."""

    @abstractmethod
    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        """What a search calls to get each mask's out-of-fold predictions."""

    @abstractmethod
    def fit(self, design: Design, seed: int) -> Predictor:
        """The model itself, on rows of at least two strata."""

    def stand_in(self, task: str) -> Learner:
        """A learner that judges a panel's size much as this one does, in less time."""
        return self
