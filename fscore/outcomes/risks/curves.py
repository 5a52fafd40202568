"""The curves of risks, and what each threshold would do."""

import numpy as np
lazy from sklearn.metrics import roc_curve

from fscore.arrays import Bools, Floats, Ints
from fscore.outcomes.calibration import quantile_bins
from fscore.outcomes.risks.recalibration import departure, log_odds, probability
from fscore.schema import Record

MAX_ROC_POINTS = 200
SMOOTH_POINTS = 41
MOST_OPERATING_POINTS = 12
_PERCENTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 25, 30, 40, 50)
ROUND_RISKS = np.unique([*_PERCENTS, 60, 70, 80, 90, 95, 98, 99]) / 100


class RocPoint(Record):
    """One cut-off of the ROC curve."""

    false_positive_rate: float
    true_positive_rate: float


class CalibrationPoint(Record):
    """One quantile bin of predicted risk."""

    predicted: float
    observed: float


class SmoothPoint(CalibrationPoint):
    """The observed rate at one risk, by a restricted cubic spline of the log-odds."""

    interval: tuple[float, float]
    """The 95% interval at this point."""


class OperatingPoint(Record):
    """What flagging the risks above a threshold does."""

    threshold: float
    sensitivity: float | None
    specificity: float | None
    ppv: float | None
    npv: float | None
    flagged_per_1000: float


class NetBenefitPoint(Record):
    """True positives per patient, less false positives weighted by the threshold's odds."""

    threshold: float
    model: float
    treat_all: float


class Curves(Record):
    """The risk of the positive class, or of the event by the horizon, against what happened."""

    roc: list[RocPoint]
    calibration: list[CalibrationPoint]
    net_benefit: list[NetBenefitPoint]
    smooth_calibration: list[SmoothPoint] = []
    """Empty if there are too few cases, or too few different risks."""
    operating_points: list[OperatingPoint] = []
    """At round thresholds across the range of the risks."""


def rates(cases: Bools, weights: Floats, flagged: Bools) -> dict[str, float | None]:
    """The sensitivity, specificity, PPV and NPV."""
    tn, fp, fn, tp = np.bincount(2 * cases + flagged, weights, 4).tolist()
    pairs = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
    return {name: a / (a + b) if a + b else None for name, (a, b) in pairs.items()}


def risk_curves(cases: Bools, weights: Floats, risk: Floats, patients: Ints, bins: int) -> Curves:
    false, true, _ = roc_curve(cases, risk, sample_weight=weights)
    shown = np.unique(np.linspace(0, len(true) - 1, MAX_ROC_POINTS).astype(int))
    place = quantile_bins(risk, bins)
    return Curves(
        roc=[RocPoint(false_positive_rate=false[i], true_positive_rate=true[i]) for i in shown],
        calibration=[
            CalibrationPoint(
                predicted=risk[rows].mean(), observed=np.average(cases[rows], weights=weights[rows])
            )
            for rows in (place == at for at in np.unique(place[weights > 0]))
        ],
        net_benefit=_net_benefits(cases, weights, risk),
        smooth_calibration=_smooth(cases, weights, risk, patients),
        operating_points=_operating_points(cases, weights, risk),
    )


def _net_benefits(cases: Bools, weights: Floats, risk: Floats) -> list[NetBenefitPoint]:
    cuts = np.arange(1, 100) / 100
    passed = np.searchsorted(cuts, risk)
    true, false = (
        np.cumsum(np.bincount(passed, weights * side, 100)[::-1])[::-1] / len(cases)
        for side in (cases, ~cases)
    )
    odds = cuts / (1 - cuts)
    gains = zip(cuts, true[1:] - odds * false[1:], true[0] - odds * false[0], strict=True)
    return [NetBenefitPoint(threshold=cut, model=own, treat_all=all) for cut, own, all in gains]


def _operating_points(cases: Bools, weights: Floats, risk: Floats) -> list[OperatingPoint]:
    low, high = np.quantile(risk, [0.1, 0.995])
    cuts = ROUND_RISKS[(low <= ROUND_RISKS) & (high > ROUND_RISKS)]
    kept = np.linspace(0, len(cuts) - 1, min(len(cuts), MOST_OPERATING_POINTS)).round()
    return [
        OperatingPoint(
            threshold=round(cut, 6),
            flagged_per_1000=1000 * (risk > cut).mean(),
            **rates(cases, weights, risk > cut),
        )
        for cut in cuts[kept.astype(int)]
    ]


def _smooth(cases: Bools, weights: Floats, risk: Floats, patients: Ints) -> list[SmoothPoint]:
    """The band comes from the sandwich variance, in which a patient's rows count as one."""
    fewer = min(len(np.unique(patients[side & (weights > 0)])) for side in (cases, ~cases))
    logits = log_odds(risk)
    knots = np.unique(np.quantile(logits, np.linspace(0.05, 0.95, np.clip(fewer // 30, 3, 5))))
    if fewer < 10 or len(knots) < 2:
        return []
    terms = _spline_terms(logits, knots)
    coefficients, information = departure(terms, logits, cases, weights, ridge=0.01)
    residuals = weights * (cases - probability(logits + coefficients @ terms))
    own = np.unique(patients, return_inverse=True)[1]
    influence = np.linalg.solve(information, [np.bincount(own, t * residuals) for t in terms])
    # The ends keep at least five patients beyond them.
    tail = max(0.01, 5 / (own.max() + 1))
    ends = np.quantile(risk, [tail, 1 - tail])
    shown = log_odds(np.linspace(ends[0], ends[1], SMOOTH_POINTS))
    at = _spline_terms(shown, knots)
    fitted = shown + coefficients @ at
    reach = 1.96 * np.sqrt(np.abs((at * (influence @ influence.T @ at)).sum(axis=0)))
    points = probability(np.array([shown, fitted, fitted - reach, fitted + reach])).T
    return [SmoothPoint(predicted=p, observed=o, interval=(lo, hi)) for p, o, lo, hi in points]


def _spline_terms(x: Floats, knots: Floats) -> Floats:
    """A constant, a line, and cubics that are straight beyond the outer knots."""
    x, knots = ((values - knots.mean()) / np.ptp(knots) for values in (x, knots))
    cubes = np.maximum(x - knots[:, None], 0) ** 3
    bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(x)), x, bends[:-1] - bends[-1]])
