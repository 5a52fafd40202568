"""A panel's model: a scikit-learn pipeline, calibrated on its own training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits, sample
from fscore.outcomes.classification.calibration import Calibration, fit_calibration
from fscore.scoring.learners import UsedLearner

CALIBRATION_FOLDS = 5
SLOPES = (0.1, 5.0)
"""Calibration may flatten or sharpen a model, but never turn it round."""
STIFFNESS = 2.0
"""Keeps a few dozen rows from moving the calibration far; thousands outweigh it."""
PRIOR_SHARE = 0.03
"""Mixed into votes: a class that no neighbour or tree voted for is unlikely, not impossible."""
CHUNK_CELLS = 2**22


@dataclass(frozen=True)
class PanelModel:
    pipeline: Pipeline
    priors: Floats
    calibration: Calibration | None = None
    linear: bool = False

    def risks(self, values: Floats) -> Floats:
        """A probability per class of the cohort, from the values of the panel's columns."""
        step = max(1, CHUNK_CELLS // len(self.pipeline[0].feature_))
        parts = [self._risks(values[start : start + step]) for start in range(0, len(values), step)]
        return np.concatenate(parts)

    def _risks(self, values: Floats) -> Floats:
        estimator = self.pipeline[-1]
        risks = np.zeros((len(values), len(self.priors)))
        if self.calibration is None:
            risks[:, estimator.classes_] = self.pipeline.predict_proba(values)
            return risks
        if self.linear:
            logs = self.pipeline.decision_function(values)
            logs = logs if logs.ndim == 2 else np.column_stack([np.zeros(len(logs)), logs])
        else:
            logs = _smooth_logs(self.pipeline.predict_proba(values), self.priors[self.priors > 0])
        risks[:, estimator.classes_] = self.calibration.risks(logs)
        return risks


def fit_model(
    cohort: Cohort,
    train: Ints,
    mask: Bools,
    classifier: UsedLearner,
    rng: Generator,
    *,
    calibrated: bool = True,
) -> PanelModel:
    """Fit the classifier's scikit-learn twin on the `train` rows of `cohort.training`."""
    values, y, groups = cohort.training.values, cohort.training.y, cohort.training.groups
    rows, seed = sample(train, y, classifier.fit_rows, rng), int(rng.integers(2**32))
    priors = cohort.outcome.priors(y[rows])
    present = priors > 0
    estimator = classifier.estimator(seed, len(rows)) if present.sum() > 1 else DummyClassifier()
    pipeline = make_pipeline(cohort.encoder(rows, mask), estimator)
    pipeline.fit(values[np.ix_(rows, mask)], y[rows])
    if not calibrated or present.sum() == 1:
        return PanelModel(pipeline, priors)

    # New folds, because the search has fitted the panel to its own.
    rows = sample(rows, y, classifier.search_rows, rng)
    design = cohort.design(rows, mask=mask)
    splits = cross_splits(design.y, groups[rows], CALIBRATION_FOLDS, rng)
    everything = np.ones((1, design.features), dtype=bool)
    votes = classifier.scorer(design, splits, seed)(everything)[0]
    shares = [
        np.bincount(design.y[train], minlength=len(priors)) / len(train) for train, _ in splits
    ]
    trained_at = np.repeat(shares, [len(test) for _, test in splits], axis=0)
    votes = cohort.outcome.shift_priors(votes, trained_at, priors)[:, present]
    if classifier.linear:
        logs = np.log(np.maximum(votes, 1e-7))
    else:
        logs = _smooth_logs(votes, priors[present])
    tested = (np.cumsum(present) - 1)[design.y[np.concatenate([split.test for split in splits])]]
    return PanelModel(
        pipeline, priors, fit_calibration(logs, tested, SLOPES, STIFFNESS), classifier.linear
    )


def _smooth_logs(votes: Floats, priors: Floats) -> Floats:
    return np.log((1 - PRIOR_SHARE) * votes + PRIOR_SHARE * priors)
