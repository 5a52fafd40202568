"""How well class probabilities predicted some rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Ints
from fscore.notes import Note
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.metric import Metric
from fscore.outcomes.risks.risks import Risks, uninformative


class ClassAssessment(Assessment):
    @cached_property
    def risks(self) -> Risks | None:
        if len(self.priors) > 2:
            return None
        return Risks(self.predictions[..., 1], self.y == 1, np.ones(len(self.y)), self.labels == 1)

    @cached_property
    def labels(self) -> Ints:
        return METRICS[self.metric.name].rule.decide(self.predictions, self.priors, self.thresholds)

    @cached_property
    def _called(self) -> Floats:
        return np.eye(len(self.priors)).take(self.labels, axis=0)

    def _error(self, metric: Metric) -> float:
        """Labels always come from the job's threshold, or from the rule of its own metric."""
        judged = self._called if METRICS[metric.name].of_labels else self.predictions
        return float(metric.errors(judged, self.y, self.priors).mean())

    def details(self) -> dict[str, Any]:
        classes = len(self.priors)
        cells = np.bincount(self.y * classes + self.labels[0], minlength=classes**2)
        return {
            "confusion_matrix": cells.reshape(classes, classes).tolist(),
            "curves": self.risks.curves(self.groups) if self.risks else None,
        }

    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        brier = METRICS["brier"]
        yield from uninformative(self.error(brier), self.chance_error(brier), where)
        if self.risks:
            yield from self.risks.doubts(measures.get("calibration_slope"), self.patients, where)

    def of_marker(self, values: Floats) -> Self:
        ranks = pd.Series(values).rank(pct=True).to_numpy()
        predictions = np.column_stack([1 - ranks, ranks])[None]
        return replace(self, predictions=predictions, crossed=0, thresholds=None)
