"""The ROC, calibration and net benefit curves of risks."""

import numpy as np

from fscore.arrays import Floats, Ints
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
    """For two classes: the risk of the positive class against what happened."""

    roc: list[RocPoint]
    calibration: list[CalibrationPoint]
    net_benefit: list[NetBenefitPoint]


def risk_curves(y: Ints, risk: Floats, bins: int) -> Curves:
    # Clients read results, and should not wait for scikit-learn.
    from sklearn.calibration import calibration_curve
    from sklearn.metrics import roc_curve

    false, true, _ = roc_curve(y, risk)
    shown = np.unique(np.linspace(0, len(true) - 1, MAX_ROC_POINTS).astype(int))
    observed, predicted = calibration_curve(y, risk, n_bins=bins, strategy="quantile")
    return Curves(
        roc=[RocPoint(false_positive_rate=false[i], true_positive_rate=true[i]) for i in shown],
        calibration=[
            CalibrationPoint(predicted=mean, observed=rate)
            for mean, rate in zip(predicted, observed, strict=True)
        ],
        net_benefit=[_net_benefit(y, risk, percent / 100) for percent in range(1, 100)],
    )


def _net_benefit(y: Ints, risk: Floats, threshold: float) -> NetBenefitPoint:
    gain = np.where(y == 1, 1, -threshold / (1 - threshold))
    model = gain @ (risk > threshold) / len(y)
    return NetBenefitPoint(threshold=threshold, model=model, treat_all=gain.mean())
