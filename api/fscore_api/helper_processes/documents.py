"""Make reports, charts and exports. Imports are local, to keep Matplotlib out of the API."""

from pathlib import PurePath
from typing import NamedTuple
from uuid import UUID

from fscore.models.evaluation import Evaluation
from fscore.reports.origin import Origin
from fscore.result import Result
from fscore_store.resources import datasets, events, jobs, models
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row
lazy from fscore.jobs import exports
lazy from fscore.models.file import sha256_of
lazy from fscore.reports import evaluation, job, job_charts, study
lazy from fscore.studies.result import StudyResult


class Report(NamedTuple):
    page: str
    file_name: str


def panel_data(db: Database, caller: Caller, id: UUID) -> bytes:
    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    table = datasets.table(db, caller, jobs.get(db, caller, "job", id).dataset_id)
    return exports.panel_data(result, table)


def job_report(db: Database, caller: Caller, id: UUID) -> Report:
    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    row, model = jobs.get(db, caller, "job", id), jobs.stored_model(db, caller, id)
    origin = _origin(row)._replace(model_sha256=sha256_of(model) if model else None)
    page = job.job_report(result, events.convergence(db, row, None).points, origin)
    spec = result.provenance.spec
    subject = spec.name or f"{spec.target} {PurePath(origin.table).stem}"
    return Report(page, origin.file_name(subject, "report"))


def study_report(db: Database, caller: Caller, id: UUID) -> Report:
    result = StudyResult.model_validate_json(jobs.document(db, caller, "study", id))
    subject = " ".join(each.name for each in result.spec.algorithms)
    name = _origin(jobs.get(db, caller, "study", id)).file_name(subject, "study")
    return Report(study.study_report(result), name)


def evaluation_report(db: Database, caller: Caller, id: UUID) -> Report:
    result = Evaluation.model_validate_json(jobs.document(db, caller, "evaluation", id))
    row = jobs.get(db, caller, "evaluation", id)
    origin = _origin(row)._replace(model_name=models.get(db, caller, row.model_id).name)
    subject = f"{origin.model_name or result.target} {PurePath(origin.table).stem}"
    page = evaluation.evaluation_report(result, origin)
    return Report(page, origin.file_name(subject, "evaluation"))


def _origin(job: Row) -> Origin:
    return Origin(job.dataset_name or "", job.finished_at.date(), str(job.id))


def convergence_chart(db: Database, job: Row, run: str | None, after: int) -> str:
    return str(job_charts.convergence(events.convergence(db, job, run, after).points))
