"""The ROC, calibration and net benefit curves of risks."""

import numpy as np

from fscore.arrays import Bools, Floats
from fscore.schema import Record

MAX_ROC_POINTS = 200


class RocPoint(Record):
    """One cut-off of the ROC curve."""

    false_positive_rate: float
    true_positive_rate: float


class CalibrationPoint(Record):
    """One quantile bin of predicted risk."""

    predicted: float
    observed: float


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


def risk_curves(cases: Bools, weights: Floats, risk: Floats, bins: int) -> Curves:
    # Clients read results, and should not wait for scikit-learn.
    from sklearn.metrics import roc_curve

    false, true, _ = roc_curve(cases, risk, sample_weight=weights)
    shown = np.unique(np.linspace(0, len(true) - 1, MAX_ROC_POINTS).astype(int))
    place = np.searchsorted(np.quantile(risk, np.arange(1, bins) / bins), risk)
    return Curves(
        roc=[RocPoint(false_positive_rate=false[i], true_positive_rate=true[i]) for i in shown],
        calibration=[
            CalibrationPoint(
                predicted=risk[rows].mean(), observed=np.average(cases[rows], weights=weights[rows])
            )
            for rows in (place == at for at in np.unique(place[weights > 0]))
        ],
        net_benefit=[_net_benefit(cases, weights, risk, cut / 100) for cut in range(1, 100)],
    )


def _net_benefit(cases: Bools, weights: Floats, risk: Floats, threshold: float) -> NetBenefitPoint:
    gain = weights * np.where(cases, 1, -threshold / (1 - threshold))
    model = gain @ (risk > threshold) / len(cases)
    return NetBenefitPoint(threshold=threshold, model=model, treat_all=gain.mean())
