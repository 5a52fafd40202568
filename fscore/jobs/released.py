"""Fit the model of a job that was stored without one, as all of release 0.1.0's were."""

from fscore.arrays import Floats, Targets
from fscore.jobs.job import JobPlan
from fscore.models.file import write_document
from fscore.models.model import Model
from fscore.outcomes.base import Outcome
from fscore.result import Result
from fscore.scoring.learners import Knn, Learner
from fscore.scoring.predictors.base import Predictor
from fscore.tables.table import Table


class _ReleasedKnn(Knn):
    def fit(self, x: Floats, y: Targets, outcome: Outcome, seed: int) -> Predictor:
        return super().fit(x, y, outcome, seed).updated(ties="scikit-learn")


def refit_model(result: Result, table: Table, holdout: Table | None) -> Model:
    """It gives the risks that the job's own release gave."""
    released = result.provenance.versions["fscore-service"] == "0.1.0"
    # That release inferred nothing from the values.
    plan = JobPlan(result.provenance.spec, table, holdout, inspect=not released)
    learner: Learner = result.classifier
    if released and isinstance(learner, Knn):
        learner = _ReleasedKnn(k=learner.k)
    return Model.from_json(write_document(plan.fit_final(result, learner)), max_bytes=None)
