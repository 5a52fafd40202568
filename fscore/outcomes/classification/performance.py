"""Risks beside outcomes, and every metric of them."""

from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from fscore.arrays import Bools, Floats, Ints
from fscore.outcomes.classification.calibration import fit_calibration
from fscore.outcomes.classification.metrics import decide, errors, score_of
from fscore.result import CalibrationPoint, Curves, NetBenefitPoint, RocPoint
from fscore.spec import Metric

RISK_METRICS = ("roc_auc", "average_precision", "brier")
MAX_ROC_POINTS = 200
STEEPEST_SLOPE = 20.0


@dataclass(frozen=True)
class Predicted:
    """Rows that no model behind their risks had seen."""

    risks: Floats
    """Repeats by rows by classes."""
    y: Ints
    groups: Ints
    priors: Floats
    metric: Metric
    """The job's metric, which also sets the decision rule."""
    crossed: int = 0
    """The patients in the cross-validation that gave the risks; 0 if one fixed model did."""

    def take(self, rows: Bools) -> Self:
        return replace(self, risks=self.risks[:, rows], y=self.y[rows], groups=self.groups[rows])

    @property
    def labels(self) -> Ints:
        return decide(self.metric, self.risks, self.priors)

    @property
    def mixed(self) -> bool:
        """Whether more than one class is here."""
        return len(self.y) > 0 and bool(self.y.min() < self.y.max())

    def error(self, metric: Metric) -> float:
        """The mean over repeats. Labels always come from the job's own decision rule."""
        same_rule = metric in RISK_METRICS or metric == self.metric
        given = self.risks if same_rule else np.eye(len(self.priors))[self.labels]
        return float(errors(metric, given, self.y, self.priors).mean())

    def score(self, metric: Metric) -> float | None:
        defined = self.mixed or metric in ("accuracy", "brier")
        return score_of(metric, self.error(metric)) if defined else None

    def confusion(self, repeats: slice) -> Ints:
        classes = len(self.priors)
        cells = (self.y * classes + self.labels[repeats]).ravel()
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    def metrics(self) -> dict[str, float | None]:
        scores = {metric: self.score(metric) for metric in get_args(Metric)}
        if len(self.priors) > 2:
            return scores
        (tn, fp), (fn, tp) = self.confusion(slice(None)).tolist()
        pairs = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
        scores |= {name: a / (a + b) if a + b else None for name, (a, b) in pairs.items()}
        scores["calibration_slope"], scores["calibration_intercept"] = self._calibration()
        return scores | {"mean_risk": self.risks[..., 1].mean(), "observed_rate": self.y.mean()}

    def curves(self) -> Curves | None:
        if len(self.priors) > 2 or not self.mixed:
            return None
        y, risk = np.tile(self.y, len(self.risks)), self.risks[..., 1].ravel()
        false, true, _ = roc_curve(y, risk)
        shown = np.unique(np.linspace(0, len(true) - 1, MAX_ROC_POINTS).astype(int))
        bins = int(np.clip(len(self.y) // 20, 3, 10))
        observed, predicted = calibration_curve(y, risk, n_bins=bins, strategy="quantile")
        return Curves(
            roc=[RocPoint(false_positive_rate=false[i], true_positive_rate=true[i]) for i in shown],
            calibration=[
                CalibrationPoint(predicted=mean, observed=rate)
                for mean, rate in zip(predicted, observed, strict=True)
            ],
            net_benefit=[_net_benefit(y, risk, percent / 100) for percent in range(1, 100)],
        )

    def slope_error(self) -> float:
        """The standard error that the calibration slope would have if the risks were right."""
        risk = self.risks[..., 1].ravel().clip(1e-6, 1 - 1e-6)
        weights = risk * (1 - risk)
        spread = np.cov(np.log(risk / (1 - risk)), aweights=weights, ddof=0)
        return float((len(np.unique(self.groups)) * weights.mean() * spread + 1e-12) ** -0.5)

    def _calibration(self) -> tuple[float | None, float | None]:
        """The slope, and the intercept with the slope held at 1 (calibration in the large)."""
        if not self.mixed:
            return None, None
        logs = np.log(np.maximum(self.risks, 1e-12)).reshape(-1, 2)
        y = np.tile(self.y, len(self.risks))
        offsets = fit_calibration(logs, y, (1, 1)).offsets
        slope = fit_calibration(logs, y, (-STEEPEST_SLOPE, STEEPEST_SLOPE)).slope
        # Where the risks separate the classes, the likelihood has no maximum.
        overlap = logs[y == 1, 1].min() < logs[y == 0, 1].max()
        return slope if overlap and abs(slope) < STEEPEST_SLOPE else None, offsets[1] - offsets[0]


def _net_benefit(y: Ints, risk: Floats, threshold: float) -> NetBenefitPoint:
    gain = np.where(y == 1, 1, -threshold / (1 - threshold))
    model = gain @ (risk > threshold) / len(y)
    return NetBenefitPoint(threshold=threshold, model=model, treat_all=gain.mean())
