"""Rescale class probabilities so that they are true risks."""

from typing import Literal

import numpy as np
from pydantic import Field

from fscore.arrays import Floats, Ints
from fscore.outcomes.calibration import SLOPES, STIFFNESS, Calibration, kept_share
from fscore.outcomes.classification.probabilities import NEVER, widen
from fscore.outcomes.classification.scaling import Scaling, fit_calibration
from fscore.outcomes.links import softmax

PRIOR_SHARE = 0.03
"""Mixed into votes: a class that no neighbour or tree voted for is unlikely, not impossible."""


class PlattScaling(Calibration):
    """Risks are `softmax(slope * log((1 - prior_share) * p + prior_share * priors) + offsets)`."""

    task = "classification"

    kind: Literal["platt"] = "platt"
    prior_share: float = Field(ge=0, le=1)

    @classmethod
    def fit(
        cls, unseen: Floats, y: Ints, priors: Floats, votes: bool, patients: int | None
    ) -> PlattScaling:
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


def _logs(probabilities: Floats, priors: Floats, prior_share: float, floor: float) -> Floats:
    return np.log(np.maximum((1 - prior_share) * probabilities + prior_share * priors, floor))


def _doubted(scaling: Scaling, logs: Floats, y: Ints, priors: Floats, patients: int) -> Scaling:
    """Draw the risks towards the priors, as far as their lead over those may be luck."""
    fitted = np.log(softmax(scaling.slope * logs + scaling.offsets).clip(1e-300))
    lead = max(0.0, 2 * patients * float((fitted - priors)[np.arange(len(y)), y].mean()))
    kept = kept_share(lead, scaling.slope)
    return Scaling(kept * scaling.slope, kept * scaling.offsets + (1 - kept) * priors)
