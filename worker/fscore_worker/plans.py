"""From a stored job to the library's plan for it."""

from collections import UserDict
from typing import Any
from uuid import UUID

from fscore.jobs.evaluation import EvaluationPlan
from fscore.jobs.job import JobPlan
from fscore.jobs.plan import Plan
from fscore.jobs.prediction import PredictionPlan
from fscore.models.model import Model
from fscore.spec import Spec
from fscore.studies.plan import StudyPlan
from fscore.studies.spec import StudySpec
from fscore.tables.table import Table
from fscore_store.resources import datasets, job_models, models
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row


class _Tables(UserDict[str, Table]):
    """A project's tables by dataset id, each loaded when it is first needed."""

    def __init__(self, db: Database, caller: Caller) -> None:
        super().__init__()
        self._db, self._caller = db, caller

    def __missing__(self, id: str) -> Table:
        self[id] = datasets.table(self._db, self._caller, UUID(id))
        return self[id]

    def holdout(self, spec: Spec) -> Table | None:
        return self[spec.holdout.dataset_id] if spec.holdout and spec.holdout.dataset_id else None


def build(db: Database, job: Row) -> Plan[Any]:
    caller = Caller(job.project_id)
    tables = _Tables(db, caller)
    if job.kind == "study":
        return StudyPlan(StudySpec.model_validate_json(job.spec), tables)
    if job.kind == "job":
        spec = Spec.model_validate_json(job.spec)
        return JobPlan(spec, tables[str(job.dataset_id)], tables.holdout(spec))
    # A model reads the original bytes by its own schema, not as the upload typed them.
    source = datasets.content(db, caller, job.dataset_id, "original")
    options, limits = datasets.read_options(db, caller, job.dataset_id), db.settings.table_limits
    if job.kind == "evaluation":
        model = Model.from_json(models.file(db, caller, job.model_id))
        return EvaluationPlan(model, source, options, limits)
    model = Model.from_json(job_models.file(db, caller, job.parent_id), max_bytes=None)
    return PredictionPlan(model, source, options, limits)
