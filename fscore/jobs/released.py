"""Fit the model of a job that was stored without one, as all of release 0.1.0's were."""

import numpy as np

from fscore.jobs.job import JobPlan
from fscore.models.assembly import assemble
from fscore.models.file import write_document
from fscore.models.model import Model
from fscore.result import Result
from fscore.scoring.design import Design
from fscore.scoring.learners import Knn, Learner
from fscore.scoring.predictors.base import Predictor
from fscore.tables.table import Table
from fscore.threads import single_threaded


class _ReleasedKnn(Knn):
    def fit(self, design: Design, seed: int) -> Predictor:
        return super().fit(design, seed).updated(ties="scikit-learn")


def refit_model(result: Result, table: Table, holdout: Table | None) -> Model:
    """It gives the risks that the job's own release gave."""
    released = result.provenance.versions["fscore-service"] == "0.1.0"
    spec = result.provenance.spec
    if released:  # Its targets were always classes, and it inferred nothing from the values.
        spec = spec.updated(kinds=spec.kinds | {spec.target: "categorical"})
    plan = JobPlan(spec, table, holdout, inspect=not released)
    learner: Learner = result.classifier
    if released and isinstance(learner, Knn):
        learner = _ReleasedKnn(k=learner.k)
    with single_threaded():
        # It also calibrated on the rows that had chosen the panel.
        unseen = None if released else plan.search(0, lambda point, panel: None).unseen(learner)
        mask = np.isin(plan.cohort.features.names, result.features)
        file = assemble(plan.cohort, result, mask, plan.fit_final(mask, learner, unseen))
    return Model.from_json(write_document(file), max_bytes=None)
