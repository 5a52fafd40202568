"""Rescale class probabilities so that they are true risks."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from fscore.arrays import Floats, Ints
from fscore.outcomes.base import Calibration
from fscore.outcomes.classification.probabilities import NEVER, softmax, widen
from fscore.stored_arrays import Vector, require

SLOPES = (0.1, 5.0)
"""Calibration may flatten or sharpen a model, but never turn it round."""
STIFFNESS = 2.0
"""Keeps a few dozen rows from moving the calibration far; thousands outweigh it."""
LUCKY_LEAD = 4.0
"""A chosen panel whose likelihood-ratio statistic is this keeps half of its slope."""
FLATTEST = 0.02
"""A slope that says almost nothing, but still orders the patients."""
PRIOR_SHARE = 0.03
"""Mixed into votes: a class that no neighbour or tree voted for is unlikely, not impossible."""


class PlattScaling(Calibration):
    """Risks are `softmax(slope * log((1 - prior_share) * p + prior_share * priors) + offsets)`."""

    kind: Literal["platt"] = "platt"
    slope: float = Field(ge=0, le=1e6)
    offsets: Vector
    prior_share: float = Field(ge=0, le=1)

    @classmethod
    def fit(
        cls, unseen: Floats, y: Ints, priors: Floats, votes: bool, patients: int | None
    ) -> "PlattScaling":
        present, share = np.flatnonzero(priors), PRIOR_SHARE * votes
        # The compiled scorers work in single precision.
        logs = _logs(unseen[:, present], priors[present], share, floor=1e-7)
        y = np.searchsorted(present, y)
        scaling = fit_calibration(logs, y, SLOPES, STIFFNESS)
        if patients:
            scaling = _doubted(scaling, logs, y, np.log(priors[present]), patients)
        offsets = widen(scaling.offsets, present, len(priors), NEVER)
        return cls(slope=scaling.slope, offsets=offsets, prior_share=share)

    def apply(self, predictions: Floats, priors: Floats) -> Floats:
        logs = _logs(predictions, priors, self.prior_share, floor=1e-300)
        return softmax(self.slope * logs + self.offsets)

    def check(self, outputs: int) -> None:
        require(len(self.offsets) == outputs, "the calibration does not fit the outcome")


def _logs(probabilities: Floats, priors: Floats, prior_share: float, floor: float) -> Floats:
    return np.log(np.maximum((1 - prior_share) * probabilities + prior_share * priors, floor))


class Scaling(NamedTuple):
    slope: float
    offsets: Floats


def _doubted(scaling: Scaling, logs: Floats, y: Ints, priors: Floats, patients: int) -> Scaling:
    """Draw the risks towards the priors, as far as their lead over those may be luck."""
    fitted = np.log(softmax(scaling.slope * logs + scaling.offsets).clip(1e-300))
    lead = max(0.0, 2 * patients * float((fitted - priors)[np.arange(len(y)), y].mean()))
    kept = max(lead**2 / (lead**2 + LUCKY_LEAD**2), FLATTEST / scaling.slope)
    return Scaling(kept * scaling.slope, kept * scaling.offsets + (1 - kept) * priors)


def fit_calibration(
    logs: Floats, y: Ints, slopes: tuple[float, float], stiffness: float = 0.0
) -> Scaling:
    """Maximum likelihood, with `stiffness` pulling towards no change.

    The slope turns about the class priors, so that a flat slope gives those and not even odds.
    """
    # Scoring with a stored model should not wait for SciPy.
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    truth = np.eye(logs.shape[1])[y]
    priors = np.log(np.maximum(truth.sum(axis=0), 0.5) / len(y))
    logs = logs - priors
    identity = np.r_[1.0, np.zeros(logs.shape[1])]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        fitted = log_softmax(priors + parameters[0] * logs + parameters[1:], axis=1)
        residual, away = np.exp(fitted) - truth, parameters - identity
        gradient = np.r_[np.vdot(residual, logs), residual.sum(axis=0)] + stiffness * away
        return (stiffness * away @ away / 2 - np.vdot(truth, fitted)) / len(y), gradient / len(y)

    bounds = [slopes, *[(-np.inf, np.inf)] * logs.shape[1]]
    best = minimize(loss, identity, jac=True, bounds=bounds, tol=1e-10).x
    return Scaling(float(best[0]), (1 - best[0]) * priors + best[1:])
