"""Predictions beside the outcomes of rows that no model behind them had seen."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.notes import Note
from fscore.outcomes.metric import Metric, MetricName

SHUFFLES = 20


@dataclass(frozen=True)
class Assessment(ABC):
    """Each kind of outcome has a subclass, which knows its metrics and its curves."""

    predictions: Floats
    """Repeats by rows by outputs."""
    y: Targets
    strata: Ints
    groups: Ints
    priors: Floats
    metric: Metric
    """The job's own."""
    metrics: Mapping[MetricName, Metric]
    discrimination: Metric
    crossed: int = 0
    """The patients in the cross-validation that gave the predictions; 0 if one fixed model did."""

    def take(self, rows: Bools) -> Self:
        parts = {name: getattr(self, name)[rows] for name in ("y", "strata", "groups")}
        return replace(self, predictions=self.predictions[:, rows], **parts)

    @property
    def mixed(self) -> bool:
        """Whether the outcomes differ, so that predictions can be in a right or a wrong order."""
        return len(self.y) > 0 and bool(self.y.min() < self.y.max())

    @property
    def patients(self) -> int:
        return len(np.unique(self.groups))

    def defines(self, metric: Metric) -> bool:
        return self.mixed or metric.pooled

    def sides(self, metric: Metric) -> list[Bools]:
        """The sets of rows that count alike in a metric that is not pooled."""
        return [self.strata == stratum for stratum in np.unique(self.strata)]

    def error(self, metric: Metric) -> float:
        """The mean over repeats."""
        return float(metric.errors(self.predictions, self.y, self.priors).mean())

    def score(self, metric: Metric) -> float | None:
        return metric.score(self.error(metric)) if self.defines(metric) else None

    def chance_error(self, metric: Metric) -> float:
        """The better of always giving the priors, and of giving the predictions to random rows."""
        constant = replace(self, predictions=np.tile(self.priors, (1, len(self.y), 1)))
        if not metric.rewards_guessing:
            return constant.error(metric)
        rng = np.random.default_rng(0)
        shuffled = [replace(self, y=rng.permutation(self.y)).error(metric) for _ in range(SHUFFLES)]
        return min(constant.error(metric), float(np.mean(shuffled)))

    def measures(self) -> dict[str, float | None]:
        """Every metric by name. A subclass adds the figures that no search can aim at."""
        return {name: self.score(metric) for name, metric in self.metrics.items()}

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The fields of a result's `Performance` that belong to this kind of outcome."""

    @abstractmethod
    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        """Reasons not to take the predictions at face value. `where` opens each message."""

    @abstractmethod
    def of_marker(self, values: Floats) -> Self:
        """These rows, predicted by an existing score that rises with the outcome."""
