"""How well risks of one event agree with what happened."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.notes import Note, warning
from fscore.outcomes.risks.curves import Curves, rates, risk_curves
from fscore.outcomes.risks.recalibration import departure, log_odds

STEEPEST_SLOPE = 20.0
GOOD_SLOPES = (0.7, 1.5)


@dataclass(frozen=True)
class Risks:
    risk: Floats
    """Repeats by rows."""
    cases: Bools
    weights: Floats
    """Of each row. One that was censored too early has 0, and others stand in for it."""
    flagged: Bools
    """Shaped as `risk`."""

    @property
    def mixed(self) -> bool:
        return bool(self.weights[self.cases].any() and self.weights[~self.cases].any())

    def measures(self) -> dict[str, float | None]:
        scores = rates(*self._repeated, self.flagged.ravel())
        scores["calibration_slope"], scores["calibration_intercept"] = self._calibration()
        rate = float(self.weights @ self.cases / len(self.cases))
        return scores | {"mean_risk": float(self.risk.mean()), "observed_rate": rate}

    @property
    def bases(self) -> dict[str, Bools]:
        """The rows that each measure is a share of, if it is one."""
        known, flagged = self.weights > 0, self.flagged[0]
        sides = {"sensitivity": self.cases, "specificity": ~self.cases}
        sides |= {"ppv": flagged, "npv": ~flagged, "mean_risk": known, "observed_rate": known}
        return {name: rows & known for name, rows in sides.items()}

    def curves(self, patients: Ints) -> Curves | None:
        if not self.mixed:
            return None
        bins = int(np.clip(len(self.cases) // 20, 3, 10))
        return risk_curves(
            *self._repeated, self.risk.ravel(), np.tile(patients, len(self.risk)), bins
        )

    def doubts(self, slope: float | None, patients: int, where: str) -> Iterator[Note]:
        if slope is None or GOOD_SLOPES[0] <= slope <= GOOD_SLOPES[1]:
            return
        if abs(slope - 1) > 2 * self._slope_error(patients):
            yield warning(
                "miscalibrated",
                f"{where}, the calibration slope is {slope:z.2f} where 1 is right, so the risks "
                f"are too {'extreme' if slope < 1 else 'moderate'}. Before they are read as "
                "risks, fit the model again on more rows, or on rows from where it will be used.",
            )

    @property
    def _repeated(self) -> tuple[Bools, Floats]:
        return np.tile(self.cases, len(self.risk)), np.tile(self.weights, len(self.risk))

    def _slope_error(self, patients: int) -> float:
        """The standard error that the calibration slope would have if the risks were right."""
        risk = self.risk.ravel().clip(1e-6, 1 - 1e-6)
        weights = risk * (1 - risk)
        spread = np.cov(log_odds(risk), aweights=weights, ddof=0)
        information = patients * weights.mean() * spread / np.square(self.weights).mean()
        return float((information + 1e-12) ** -0.5)

    def _calibration(self) -> tuple[float | None, float | None]:
        """The slope, and the intercept with the slope held at 1 (calibration in the large)."""
        if not self.mixed:
            return None, None
        (cases, weights), risk = self._repeated, self.risk.ravel()
        logits = log_odds(risk)
        terms = np.array([np.ones(len(risk)), logits - logits.mean()])
        intercept = float(departure(terms[:1], logits, cases, weights)[0][0])
        # Where the risks separate the cases from the rest, the likelihood has no maximum.
        ours, theirs = risk[cases], risk[~cases & (weights > 0)]
        if ours.min() >= theirs.max() or theirs.min() >= ours.max():
            return None, intercept
        slope = 1 + float(departure(terms, logits + intercept, cases, weights)[0][1])
        return slope if abs(slope) < STEEPEST_SLOPE else None, intercept


def uninformative(brier: float, constant: float, where: str) -> Iterator[Note]:
    """`constant` is the Brier score of the priors."""
    if brier >= constant:
        yield warning(
            "risks_uninformative",
            f"{where}, the risks are no better than giving everyone the prevalence: their "
            f"Brier score is {brier:.3f}, against {constant:.3f}. Do not read them as risks.",
        )
