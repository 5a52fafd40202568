"""Fit a panel's model, and calibrate it on its own training rows."""

from typing import Any

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits, sample
from fscore.models.fitted import FittedModel
from fscore.models.unseen import Unseen
from fscore.outcomes.risks.threshold import Aim
from fscore.scoring.design import Design
from fscore.scoring.learners import Learner
from fscore.scoring.predictors.constant import Constant

CALIBRATION_FOLDS = 5


def fit_model(
    cohort: Cohort,
    train: Ints,
    mask: Bools,
    learner: Learner,
    rng: Generator,
    *,
    calibrated: bool = True,
    unseen: Unseen | None = None,
    threshold: float | Aim | None = None,
) -> FittedModel:
    """On the `train` rows of `cohort.training`. An empty panel predicts the priors.

    It is calibrated on `unseen`, or else on new folds of the same panel. The same predictions
    settle the `threshold`.
    """
    training, outcome = cohort.training, cohort.outcome
    rows, seed = sample(train, training.strata, learner.fit_rows, rng), int(rng.integers(2**32))
    encoder, x = cohort.encode(rows, mask)
    priors = outcome.priors(training.y[rows])
    learnable = mask.any() and len(np.unique(training.strata[rows])) > 1
    predictor: Any = (
        learner.fit(Design(x, encoder.starts, training.y[rows], outcome), seed)
        if learnable
        else Constant(prediction=priors)
    )
    # Validation would refuse a caller's own classifier, which no file can hold.
    model = FittedModel.model_construct(
        encoder=encoder,
        predictor=predictor,
        priors=priors,
        calibration=None,
        threshold=None if isinstance(threshold, Aim) else threshold,
    )
    if not (calibrated and learnable):
        return model

    if unseen is None:
        # New folds, because a search has fitted the panel to its own.
        rows = sample(rows, training.strata, learner.search_rows, rng)
        design = cohort.design(rows, mask=mask)
        splits = cross_splits(design.strata, training.groups[rows], CALIBRATION_FOLDS, rng)
        whole = np.ones((1, design.features), dtype=bool)
        unseen = Unseen.of(design, splits, learner.scorer(design, splits, seed)(whole)[0])
    predictions = outcome.shift_priors(unseen.predictions, unseen.trained_at, priors)
    calibration = outcome.calibrate(predictions, unseen.y, priors, learner.votes, unseen.patients)
    model = model.updated(calibration=calibration)
    if isinstance(threshold, Aim):
        said, each = calibration.apply(predictions, priors)[None], np.arange(len(unseen.y))
        if risks := outcome.assess(said, unseen.y, each, priors, outcome.discrimination.name).risks:
            settled = threshold.threshold(risks.risk[0], risks.cases, risks.weights)
            model = model.updated(threshold=settled)
    return model
