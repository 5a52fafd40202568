"""From a stored job to the library's plan for it."""

from collections import UserDict
from typing import Any
from uuid import UUID

from fscore.jobs.job import JobPlan
from fscore.jobs.plan import Plan
from fscore.jobs.prediction import PredictionPlan
from fscore.jobs.released import refit_model
from fscore.result import Result
from fscore.spec import Spec
from fscore.studies.plan import StudyPlan
from fscore.studies.spec import StudySpec
from fscore.tables.profile import ReadOptions
from fscore.tables.table import Table
from fscore_store.resources import datasets, jobs
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row


class _Tables(UserDict[str, Table]):
    """A project's tables by dataset id, each loaded when it is first needed."""

    def __init__(self, db: Database, caller: Caller) -> None:
        super().__init__()
        self._db, self._caller = db, caller

    def __missing__(self, id: str) -> Table:
        self[id] = Table.load(datasets.content(self._db, self._caller, UUID(id), "table"))
        return self[id]

    def holdout(self, spec: Spec) -> Table | None:
        return self[spec.holdout.dataset_id] if spec.holdout and spec.holdout.dataset_id else None


def build(db: Database, job: Row) -> Plan[Any]:
    caller = Caller(job.project_id)
    tables = _Tables(db, caller)
    if job.kind == "study":
        return StudyPlan(StudySpec.model_validate_json(job.spec), tables)
    table = tables[str(job.dataset_id)]
    if job.kind == "job":
        spec = Spec.model_validate_json(job.spec)
        return JobPlan(spec, table, tables.holdout(spec))
    training = tables[str(jobs.get(db, caller, "job", job.parent_id).dataset_id)]
    result = Result.model_validate_json(jobs.document(db, caller, "job", job.parent_id))
    model = refit_model(result, training, tables.holdout(result.provenance.spec))
    options = ReadOptions(**table.profile.read.model_dump(exclude={"format", "skipped", "decimal"}))
    return PredictionPlan(model, datasets.content(db, caller, job.dataset_id, "original"), options)
