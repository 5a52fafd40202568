"""Make reports, charts and exports. Imports are local, to keep Matplotlib out of the API."""

from uuid import UUID

from fscore.models.evaluation import Evaluation
from fscore.result import Result
from fscore_store.resources import datasets, events, jobs
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row


def panel_data(db: Database, caller: Caller, id: UUID) -> bytes:
    from fscore.jobs import exports

    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    table = datasets.table(db, caller, jobs.get(db, caller, "job", id).dataset_id)
    return exports.panel_data(result, table)


def job_report(db: Database, caller: Caller, id: UUID) -> str:
    from fscore.reports import job

    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    points = events.convergence(db, jobs.get(db, caller, "job", id), None).points
    return job.job_report(result, points)


def study_report(db: Database, caller: Caller, id: UUID) -> str:
    from fscore.reports import study
    from fscore.studies.result import StudyResult

    return study.study_report(
        StudyResult.model_validate_json(jobs.document(db, caller, "study", id))
    )


def evaluation_report(db: Database, caller: Caller, id: UUID) -> str:
    from fscore.reports import evaluation

    document = jobs.document(db, caller, "evaluation", id)
    return evaluation.evaluation_report(Evaluation.model_validate_json(document))


def convergence_chart(db: Database, job: Row, run: str | None, after: int) -> str:
    from fscore.reports import job_charts

    return str(job_charts.convergence(events.convergence(db, job, run, after).points))
