"""How well risks of one event agree with what happened."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fscore.arrays import Bools, Floats
from fscore.notes import Note, warning
from fscore.outcomes.risks.curves import Curves, risk_curves
from fscore.outcomes.risks.scaling import fit_calibration

STEEPEST_SLOPE = 20.0
GOOD_SLOPES = (0.7, 1.5)


@dataclass(frozen=True)
class Risks:
    risk: Floats
    """Repeats by rows."""
    cases: Bools
    weights: Floats
    """Of each row. One that was censored too early has 0, and others stand in for it."""

    @property
    def mixed(self) -> bool:
        return bool(self.weights[self.cases].any() and self.weights[~self.cases].any())

    def measures(self, flagged: Bools) -> dict[str, float | None]:
        """`flagged` is shaped as `risk`."""
        tn, fp, fn, tp = (
            float(calls.sum(axis=0) @ (self.weights * side))
            for side in (~self.cases, self.cases)
            for calls in (~flagged, flagged)
        )
        pairs = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
        scores = {name: a / (a + b) if a + b else None for name, (a, b) in pairs.items()}
        scores["calibration_slope"], scores["calibration_intercept"] = self._calibration()
        rate = self.weights @ self.cases / len(self.cases)
        return scores | {"mean_risk": self.risk.mean(), "observed_rate": rate}

    def curves(self) -> Curves | None:
        if not self.mixed:
            return None
        bins = int(np.clip(len(self.cases) // 20, 3, 10))
        return risk_curves(*self._repeated, self.risk.ravel(), bins)

    def doubts(self, slope: float | None, patients: int, where: str) -> Iterator[Note]:
        if slope is None or GOOD_SLOPES[0] <= slope <= GOOD_SLOPES[1]:
            return
        if abs(slope - 1) > 2 * self._slope_error(patients):
            yield warning(
                "miscalibrated",
                f"{where}, the calibration slope is {slope:z.2f} where 1 is right, so the risks "
                f"are too {'extreme' if slope < 1 else 'moderate'}. Recalibrate them before use.",
            )

    @property
    def _repeated(self) -> tuple[Bools, Floats]:
        return np.tile(self.cases, len(self.risk)), np.tile(self.weights, len(self.risk))

    def _slope_error(self, patients: int) -> float:
        """The standard error that the calibration slope would have if the risks were right."""
        risk = self.risk.ravel().clip(1e-6, 1 - 1e-6)
        weights = risk * (1 - risk)
        spread = np.cov(np.log(risk / (1 - risk)), aweights=weights, ddof=0)
        information = patients * weights.mean() * spread / np.square(self.weights).mean()
        return float((information + 1e-12) ** -0.5)

    def _calibration(self) -> tuple[float | None, float | None]:
        """The slope, and the intercept with the slope held at 1 (calibration in the large)."""
        if not self.mixed:
            return None, None
        (cases, weights), risk = self._repeated, self.risk.ravel()
        logs, y = np.log(np.maximum(np.column_stack([1 - risk, risk]), 1e-12)), cases.astype(int)
        offsets = fit_calibration(logs, y, (1, 1), weights=weights).offsets
        slope = fit_calibration(logs, y, (-STEEPEST_SLOPE, STEEPEST_SLOPE), weights=weights).slope
        # Where the risks separate the cases from the rest, the likelihood has no maximum.
        overlap = risk[cases].min() < risk[~cases & (weights > 0)].max()
        return slope if overlap and abs(slope) < STEEPEST_SLOPE else None, offsets[1] - offsets[0]


def uninformative(brier: float, constant: float, where: str) -> Iterator[Note]:
    """`constant` is the Brier score of the priors."""
    if brier >= constant:
        yield warning(
            "risks_uninformative",
            f"{where}, the risks are no better than giving everyone the prevalence: their "
            f"Brier score is {brier:.3f}, against {constant:.3f}. Do not read them as risks.",
        )
