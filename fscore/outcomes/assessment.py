"""Predictions beside the outcomes of rows that no model behind them had seen."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.notes import Note
from fscore.outcomes.metric import Metric, MetricName
from fscore.outcomes.risks.risks import Risks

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
    thresholds: Floats | None = None
    """Repeats by rows: the risk above which each is flagged. None follows the metric's rule."""
    sites: Ints | None = None
    """If given, a metric that is not pooled compares only the patients of one site."""

    order_figure: ClassVar[str | None] = None
    """A figure that is 0 by chance, and that a few extreme rows cannot blur as they can a score."""

    def take(self, rows: Bools | Ints) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        axes = {"y": 0, "strata": 0, "groups": 0, "sites": 0, "predictions": 1, "thresholds": 1}
        parts = ((name, getattr(self, name), axis) for name, axis in axes.items())
        return replace(self, **{n: own.take(rows, at) for n, own, at in parts if own is not None})

    def flagged_above(self, threshold: float | None) -> Self:
        """None follows the metric's rule."""
        cuts = None if threshold is None else np.full(self.predictions.shape[:2], threshold)
        return replace(self, thresholds=cuts)

    @cached_property
    def by_site(self) -> list[Self]:
        if self.sites is None:
            return []
        order, alone = np.argsort(self.sites, kind="stable"), replace(self, sites=None)
        starts = np.flatnonzero(np.diff(self.sites[order])) + 1
        return [alone.take(rows) for rows in np.split(order, starts)]

    @cached_property
    def risks(self) -> Risks | None:
        """If each prediction is the risk of one event."""
        return None

    @property
    def mixed(self) -> bool:
        """Whether the outcomes differ, so that predictions can be in a right or a wrong order."""
        return len(self.y) > 0 and bool(self.y.min() < self.y.max())

    @property
    def patients(self) -> int:
        return len(np.unique(self.groups))

    @property
    def judged_by(self) -> Metric:
        """The metric that says whether the predictions beat chance.

        A threshold that flags very few would put the labels of any model near chance, and a
        pooled metric would reward telling the sites apart.
        """
        return (
            self.metric if self.thresholds is None and self.sites is None else self.discrimination
        )

    def defines(self, metric: Metric) -> bool:
        return self.mixed or metric.pooled

    def sides(self, metric: Metric) -> list[Bools]:
        """The sets of rows that count alike in a metric that is not pooled."""
        return [self.strata == stratum for stratum in np.unique(self.strata)]

    def error(self, metric: Metric) -> float:
        """The mean over repeats, and over any sites.

        Across sites, knowing which site has more cases would pass for telling patients apart.
        """
        parts = [] if metric.pooled else [part for part in self.by_site if part.defines(metric)]
        if not parts:
            return self._error(metric)
        weights = [1 / sum(1 / side.sum() for side in part.sides(metric)) for part in parts]
        return float(np.average([part._error(metric) for part in parts], weights=weights))

    def _error(self, metric: Metric) -> float:
        return float(metric.errors(self.predictions, self.y, self.priors).mean())

    def score(self, metric: Metric) -> float | None:
        return metric.score(self.error(metric)) if self.defines(metric) else None

    def chance_error(self, metric: Metric) -> float:
        """The better of always giving the priors, and of giving the predictions to random rows."""
        priors = np.tile(self.priors, (1, len(self.y), 1))
        constant = replace(self, predictions=priors, thresholds=None)
        if not metric.rewards_guessing:
            return constant.error(metric)
        rng = np.random.default_rng(0)
        shuffled = [replace(self, y=rng.permutation(self.y)).error(metric) for _ in range(SHUFFLES)]
        return min(constant.error(metric), float(np.mean(shuffled)))

    def measures(self) -> dict[str, float | None]:
        """Every metric by name, and the figures that no search can aim at."""
        scores = {str(name): self.score(metric) for name, metric in self.metrics.items()}
        return scores | (self.risks.measures() if self.risks else {})

    def bases(self) -> dict[str, Bools]:
        """For each of those figures that is a share, the rows that it is a share of."""
        return self.risks.bases if self.risks else {}

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """The fields of a result's `Performance` that belong to this kind of outcome."""

    @abstractmethod
    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        """Reasons not to take the predictions at face value. `where` opens each message."""

    @abstractmethod
    def of_marker(self, values: Floats) -> Self:
        """These rows, predicted by an existing score that rises with the outcome."""
