"""How well class probabilities predicted some rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Ints
from fscore.notes import Note, warning
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.classification.calibration import fit_calibration
from fscore.outcomes.classification.curves import Curves, risk_curves
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.metric import Metric

STEEPEST_SLOPE = 20.0
GOOD_SLOPES = (0.7, 1.5)


class RiskAssessment(Assessment):
    metrics = METRICS
    discrimination = METRICS["roc_auc"]

    @property
    def labels(self) -> Ints:
        return METRICS[self.metric.name].rule.decide(self.predictions, self.priors)

    def error(self, metric: Metric) -> float:
        """Labels always come from the decision rule of the job's own metric."""
        if not METRICS[metric.name].of_labels or metric == self.metric:
            return super().error(metric)
        called = np.eye(len(self.priors))[self.labels]
        return float(metric.errors(called, self.y, self.priors).mean())

    def measures(self) -> dict[str, float | None]:
        scores = super().measures()
        if len(self.priors) > 2:
            return scores
        (tn, fp), (fn, tp) = self._confusion(slice(None)).tolist()
        pairs = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
        scores |= {name: a / (a + b) if a + b else None for name, (a, b) in pairs.items()}
        scores["calibration_slope"], scores["calibration_intercept"] = self._calibration()
        risk = self.predictions[..., 1]
        return scores | {"mean_risk": risk.mean(), "observed_rate": self.y.mean()}

    def details(self) -> dict[str, Any]:
        return {"confusion_matrix": self._confusion(slice(1)).tolist(), "curves": self._curves()}

    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        brier, constant = self.error(METRICS["brier"]), self.chance_error(METRICS["brier"])
        if brier >= constant:
            yield warning(
                "risks_uninformative",
                f"{where}, the risks are no better than giving everyone the prevalence: their "
                f"Brier score is {brier:.3f}, against {constant:.3f}. Do not read them as risks.",
            )
        slope = measures.get("calibration_slope")
        if slope is None or GOOD_SLOPES[0] <= slope <= GOOD_SLOPES[1]:
            return
        if abs(slope - 1) > 2 * self._slope_error():
            yield warning(
                "miscalibrated",
                f"{where}, the calibration slope is {slope:z.2f} where 1 is right, so the risks "
                f"are too {'extreme' if slope < 1 else 'moderate'}. Recalibrate them before use.",
            )

    def of_marker(self, values: Floats) -> Self:
        ranks = pd.Series(values).rank(pct=True).to_numpy()
        return replace(self, predictions=np.column_stack([1 - ranks, ranks])[None], crossed=0)

    def _confusion(self, repeats: slice) -> Ints:
        classes = len(self.priors)
        cells = (self.y * classes + self.labels[repeats]).ravel()
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    def _curves(self) -> Curves | None:
        if len(self.priors) > 2 or not self.mixed:
            return None
        y, risk = np.tile(self.y, len(self.predictions)), self.predictions[..., 1].ravel()
        return risk_curves(y, risk, bins=int(np.clip(len(self.y) // 20, 3, 10)))

    def _slope_error(self) -> float:
        """The standard error that the calibration slope would have if the risks were right."""
        risk = self.predictions[..., 1].ravel().clip(1e-6, 1 - 1e-6)
        weights = risk * (1 - risk)
        spread = np.cov(np.log(risk / (1 - risk)), aweights=weights, ddof=0)
        return float((len(np.unique(self.groups)) * weights.mean() * spread + 1e-12) ** -0.5)

    def _calibration(self) -> tuple[float | None, float | None]:
        """The slope, and the intercept with the slope held at 1 (calibration in the large)."""
        if not self.mixed:
            return None, None
        logs = np.log(np.maximum(self.predictions, 1e-12)).reshape(-1, 2)
        y = np.tile(self.y, len(self.predictions))
        offsets = fit_calibration(logs, y, (1, 1)).offsets
        slope = fit_calibration(logs, y, (-STEEPEST_SLOPE, STEEPEST_SLOPE)).slope
        # Where the risks separate the classes, the likelihood has no maximum.
        overlap = logs[y == 1, 1].min() < logs[y == 0, 1].max()
        return slope if overlap and abs(slope) < STEEPEST_SLOPE else None, offsets[1] - offsets[0]
