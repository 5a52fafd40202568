"""What a metric is: all that the search, the intervals and the reports need to know of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from fscore.arrays import Floats, Targets

Task = Literal["classification", "regression", "survival"]
MetricName = Literal[
    "balanced_accuracy",
    "accuracy",
    "roc_auc",
    "average_precision",
    "f1",
    "mcc",
    "brier",
    "c_index",
    "uno_c",
    "r2",
    "rmse",
    "mae",
]
"""Those of every kind of outcome."""

Judge = Callable[[Floats], Floats]
"""From a batch of predictions (batch, rows, outputs) to the error of each, which is 0 at best."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: MetricName
    title: str
    meaning: str
    judge: Callable[[Targets, Floats], Judge]
    """Given the rows' outcomes and the priors, does once what all batches share."""
    best: float = 1
    worst: float = 0
    """The scores that the errors 0 and 1 stand for."""
    bounded: bool = True
    """No error is above 1. Otherwise 1 is about the error of the priors."""
    suspect: float = 0.98
    """As a measure of discrimination, a score this high hints at a leak."""
    pooled: bool = False
    """Every row counts alike. Otherwise every side does, and the smallest sets the interval."""
    rewards_guessing: bool = False
    """Random predictions can beat the priors, so they too count towards the chance level."""
    steady: bool = False
    """It does not move with the prevalence, so it can be compared between populations."""
    guides_search: bool = False
    """`auto` compares panels by it, and not by the outcome's measure of discrimination."""

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def errors(self, predictions: Floats, y: Targets, priors: Floats) -> Floats:
        return self.judge(y, priors)(predictions)

    def score(self, error: float) -> float:
        """The figure that people know."""
        return self.best + (self.worst - self.best) * error
