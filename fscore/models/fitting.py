"""Fit a panel's model, and calibrate it on its own training rows."""

from typing import Any

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits, sample
from fscore.models.fitted import FittedModel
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
) -> FittedModel:
    """On the `train` rows of `cohort.training`. An empty panel predicts the priors."""
    training, outcome = cohort.training, cohort.outcome
    rows, seed = sample(train, training.strata, learner.fit_rows, rng), int(rng.integers(2**32))
    encoder, x = cohort.encode(rows, mask)
    priors = outcome.priors(training.y[rows])
    learnable = mask.any() and len(np.unique(training.strata[rows])) > 1
    predictor: Any = (
        learner.fit(x, training.y[rows], outcome, seed)
        if learnable
        else Constant(prediction=priors)
    )
    # Validation would refuse a caller's own classifier, which no file can hold.
    model = FittedModel.model_construct(
        encoder=encoder, predictor=predictor, priors=priors, calibration=None
    )
    if not (calibrated and learnable):
        return model

    # New folds, because the search has fitted the panel to its own.
    rows = sample(rows, training.strata, learner.search_rows, rng)
    design = cohort.design(rows, mask=mask)
    splits = cross_splits(design.strata, training.groups[rows], CALIBRATION_FOLDS, rng)
    unseen = learner.scorer(design, splits, seed)(np.ones((1, design.features), dtype=bool))[0]
    fold_priors = [outcome.priors(design.y[split.train]) for split in splits]
    trained_at = np.repeat(fold_priors, [len(split.test) for split in splits], axis=0)
    y = design.y[np.concatenate([split.test for split in splits])]
    unseen = outcome.shift_priors(unseen, trained_at, priors)
    return model.updated(calibration=outcome.calibrate(unseen, y, priors, learner.votes))
