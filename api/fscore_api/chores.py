"""The work of helper processes. Imports are local, to keep the numeric stack out of the API."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from uuid import UUID

from fscore.errors import InputError
from fscore.result import Result
from fscore.tables.profile import ReadOptions
from fscore_api.helpers import SharedFile
from fscore_store import datasets, events, jobs
from fscore_store.audit import Caller
from fscore_store.database import Database, Row
from fscore_store.errors import NotFoundError


def store_upload(
    db: Database, caller: Caller, file: SharedFile, name: str, options: ReadOptions
) -> UUID:
    """The same bytes and options give the same dataset, unless a release reads them otherwise."""
    from fscore.tables.reading import read_table
    from fscore.tables.table import Table

    original = file.read()
    upload = hashlib.sha256(options.model_dump_json(exclude_none=True).encode())
    upload.update(original)
    fingerprint = f"{upload.hexdigest()} {version('fscore-service')}"
    dataset = datasets.reuse(db, caller, fingerprint)
    if dataset is None:
        table = read_table(original, options, db.settings.table_limits)
        for earlier in datasets.readings(db, caller, upload.hexdigest()):
            with suppress(InputError, NotFoundError):  # from a newer release, or just deleted
                if table.reads_as(Table.load(datasets.content(db, caller, earlier.id, "table"))):
                    dataset = dataset or datasets.reuse(db, caller, earlier.fingerprint)
        dataset = dataset or datasets.add(
            db, caller, fingerprint, name, table.profile, original, table.dump()
        )
    id: UUID = dataset.id
    return id


def panel_data(db: Database, caller: Caller, id: UUID) -> bytes:
    from fscore.jobs import exports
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
