"""The work of helper processes. Imports are local, to keep the numeric stack out of the API."""

import hashlib
from uuid import UUID

from fscore.result import Result
from fscore.tables.profile import ReadOptions
from fscore_api.helpers import SharedFile
from fscore_store import datasets, events, jobs
from fscore_store.audit import Caller
from fscore_store.database import Database, Row


def store_upload(
    db: Database, caller: Caller, file: SharedFile, name: str, options: ReadOptions
) -> UUID:
    from fscore.tables.reading import read_table

    original = file.read()
    fingerprint = hashlib.sha256(options.model_dump_json(exclude_none=True).encode())
    fingerprint.update(original)
    dataset = datasets.reuse(db, caller, fingerprint.hexdigest())
    if dataset is None:
        table = read_table(original, options, db.settings.table_limits)
        dataset = datasets.add(
            db, caller, fingerprint.hexdigest(), name, table.profile, original, table.dump()
        )
    id: UUID = dataset.id
    return id


def panel_data(db: Database, caller: Caller, id: UUID) -> bytes:
    from fscore.selection import exports
    from fscore.tables.table import Table

    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    table = datasets.content(db, caller, jobs.get(db, caller, "job", id).dataset_id, "table")
    return exports.panel_data(result, Table.load(table))


def job_report(db: Database, caller: Caller, id: UUID) -> str:
    from fscore.reports import job

    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    _, points = events.convergence(db, jobs.get(db, caller, "job", id), None)
    return job.job_report(result, points)


def study_report(db: Database, caller: Caller, id: UUID) -> str:
    from fscore.reports import study
    from fscore.studies.result import StudyResult

    return study.study_report(
        StudyResult.model_validate_json(jobs.document(db, caller, "study", id))
    )


def convergence_chart(db: Database, job: Row, run: str | None, after: int) -> str:
    from fscore.reports import job_charts

    return str(job_charts.convergence(events.convergence(db, job, run, after)[1]))
