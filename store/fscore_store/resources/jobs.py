"""Jobs, studies, predictions and evaluations: one table, from submission to deletion."""

import json
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore.errors import InputError
from fscore.spec import Spec
from fscore.studies.spec import StudySpec
from fscore_store import releases
from fscore_store.errors import ConflictError, NotFoundError, QuotaError
from fscore_store.resources import audit, events
from fscore_store.resources.audit import Caller
from fscore_store.resources.keys import lock_project
from fscore_store.sql import keywords
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import (
    datasets,
    inputs,
    jobs,
    models,
    new_id,
    now,
    results,
    runs,
    totals,
)
from fscore_store.states import JobKind, State

ACTIVE = jobs.c.finished_at.is_(None)
TALLIES = ("done", "evaluations", "lost_leases", "seconds")

_DATASET_NAME = sa.select(datasets.c.name).where(datasets.c.id == jobs.c.dataset_id)
DESCRIBED = sa.select(jobs, _DATASET_NAME.scalar_subquery().label("dataset_name"))

_DESCRIBED_JOB = DESCRIBED.where(jobs.c.id == sa.bindparam("job"))
_JOB = sa.select(jobs).where(jobs.c.id == sa.bindparam("job"))
_LOCK = _JOB.with_for_update(key_share=True)
_UPDATE = sa.update(jobs).where(jobs.c.id == sa.bindparam("job"))
_STOP_RUNS = (
    sa.update(runs)
    .where(runs.c.job_id == sa.bindparam("job"))
    .values(
        state=sa.case((runs.c.state == "done", "done"), else_="stopped"),
        lease_until=None,
        output=None,
    )
)
_ADD_TO_TOTALS = (
    sa.update(totals)
    .where(totals.c.state == sa.bindparam("ending"))
    .values({name: totals.c[name] + sa.bindparam(f"its_{name}") for name in TALLIES})
    .values(jobs=totals.c.jobs + 1)
)


class Submission(NamedTuple):
    """A checked request, ready to queue."""

    kind: JobKind
    labels: Sequence[str]
    inputs: Collection[UUID]
    """Every dataset that it reads. Deleting any of them deletes the work."""
    spec: str | None = None
    dataset_id: UUID | None = None
    parent_id: UUID | None = None
    model_id: UUID | None = None
    keywords: Sequence[str | None] = ()
    """What a search finds it by, besides the names of its inputs."""


def submit(
    db: Database, caller: Caller, work: Submission, request_sha256: str, idempotency_key: str | None
) -> Row:
    """Queue the work, unless an earlier request with this idempotency key already has."""
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        if idempotency_key and (
            job := _repeat(connection, caller, idempotency_key, work, request_sha256)
        ):
            return job
        _check_room(db, connection, caller, work)
        names = _check_inputs(connection, caller, work)
        id = new_id()
        new = sa.insert(jobs).values(
            id=id,
            project_id=caller.project_id,
            kind=work.kind,
            state="queued",
            dataset_id=work.dataset_id,
            parent_id=work.parent_id,
            model_id=work.model_id,
            idempotency_key=idempotency_key,
            request_sha256=request_sha256,
            runs=len(work.labels),
            waiting=len(work.labels),
            spec=work.spec,
            keywords=keywords.fold(*work.keywords, *names),
            release=releases.CURRENT,
            last_event=1,
        )
        connection.execute(new)
        connection.execute(
            sa.insert(inputs), [{"job_id": id, "dataset_id": each} for each in work.inputs]
        )
        labels = (label.replace("\0", "") for label in work.labels)  # Postgres stores no NUL
        queued = [{"job_id": id, "number": n, "label": label} for n, label in enumerate(labels)]
        connection.execute(sa.insert(runs), queued)
        events.append(connection, id, 0, [{"kind": "state", "state": "queued"}])
        audit.record(connection, caller, "run", work.kind, id)
        return _find(connection, caller, work.kind, id)


def get(db: Database, caller: Caller, kind: JobKind, id: UUID) -> Row:
    with db.read() as connection:
        return _find(connection, caller, kind, id)


def document(db: Database, caller: Caller, kind: JobKind, id: UUID) -> str:
    """The result, as JSON."""
    return str(_result(db, caller, kind, id, "document")[0])


def rows(db: Database, caller: Caller, kind: JobKind, id: UUID) -> bytes:
    """The CSV behind the result."""
    content: bytes | None = _result(db, caller, kind, id, "rows")[0]
    if content is None:
        raise ConflictError(
            "not_validated", "This job predicted no rows. Run one with outer_folds of 2 or more."
        )
    return content


def stored_model(db: Database, caller: Caller, id: UUID) -> bytes | None:
    """A finished job's model file, unless the job's release stored none."""
    file: bytes | None = _result(db, caller, "job", id, "model")[0]
    return file


def cancel(db: Database, caller: Caller, kind: JobKind, id: UUID) -> Row:
    """Stop the work. Work that has already ended stays as it is."""
    with db.write() as connection:
        job = _find(connection, caller, kind, id, lock=True)
        if job.finished_at is None:
            audit.record(connection, caller, "cancel", kind, id)
            end(connection, id, "cancelled")
        return _find(connection, caller, kind, id)


def delete(db: Database, caller: Caller, kind: JobKind, id: UUID) -> None:
    def deletion(connection: sa.Connection) -> None:
        lock_project(connection, caller.project_id)
        _find(connection, caller, kind, id)
        family = (jobs.c.id == id) | (jobs.c.parent_id == id)
        condemn(connection, caller, family)
        connection.execute(sa.delete(jobs).where(family))

    db.erase(deletion)
    db.scrub()


def reading(dataset_id: UUID) -> sa.ColumnElement[bool]:
    """The work that reads this dataset, even if only as its hold-out."""
    return jobs.c.id.in_(sa.select(inputs.c.job_id).where(inputs.c.dataset_id == dataset_id))


def condemn(connection: sa.Connection, caller: Caller, which: sa.ColumnElement[bool]) -> None:
    """Audit the deletion of jobs, and stop them. The caller holds the project's lock."""
    doomed = sa.select(jobs.c.id, jobs.c.kind, jobs.c.finished_at).where(which).with_for_update()
    found = connection.execute(doomed).all()
    for job in found:
        audit.record(connection, caller, "delete", job.kind, job.id)
    for job in found:
        if job.finished_at is None:
            end(connection, job.id, "cancelled")


def update(connection: sa.Connection, id: UUID, values: dict[str, Any]) -> None:
    connection.execute(_UPDATE, {"job": id} | values)


def end(connection: sa.Connection, id: UUID, state: State, error: InputError | None = None) -> None:
    """Give an active job its last state, and stop its runs. The caller holds the job's lock."""
    job = connection.execute(_JOB, {"job": id}).one()
    connection.execute(_STOP_RUNS, {"job": id})
    last = events.append(connection, id, job.last_event, [{"kind": "state", "state": state}])
    ending = {
        "state": state,
        "error": error and json.dumps({"code": error.code, "detail": error.message}),
        "waiting": 0,
        "running": 0,
        "last_event": last,
        "served_at": now(),
        "finished_at": now(),
    }
    update(connection, id, ending)
    tallies = {f"its_{name}": getattr(job, name) for name in TALLIES}
    connection.execute(_ADD_TO_TOTALS, tallies | {"ending": state})


def _find(
    connection: sa.Connection, caller: Caller, kind: JobKind, id: UUID, lock: bool = False
) -> Row:
    job = connection.execute(_LOCK if lock else _DESCRIBED_JOB, {"job": id}).first()
    if job is None or (job.project_id, job.kind) != (caller.project_id, kind):
        raise NotFoundError.of(kind, id)
    return job


def _result(
    db: Database,
    caller: Caller,
    kind: JobKind,
    id: UUID,
    part: Literal["document", "rows", "model"],
) -> Row:
    with db.read() as connection:
        job = _find(connection, caller, kind, id)
        found = connection.execute(sa.select(results.c[part]).where(results.c.job_id == id)).first()
    if found is None:
        advice = "Submit it again." if job.finished_at else "Wait for it with ?wait=SECONDS."
        cause = f" {json.loads(job.error)['detail']}" if job.error else ""
        raise ConflictError(
            "no_result",
            f"This {kind} has no result: its state is {job.state}.{cause or ' ' + advice}",
        )
    return found


def _repeat(
    connection: sa.Connection, caller: Caller, key: str, work: Submission, request_sha256: str
) -> Row | None:
    same_key = (jobs.c.project_id == caller.project_id) & (jobs.c.idempotency_key == key)
    job = connection.execute(DESCRIBED.where(same_key)).first()
    if job and job.request_sha256 != request_sha256 and _meaning(job) != _meaning(work):
        raise InputError(
            "idempotency_key_reused",
            f"Idempotency-Key was already used for the {job.kind} {job.id}, with another request. "
            "Use a new key for a new request.",
        )
    return job


def _meaning(work: Row | Submission) -> object:
    """What is asked, with today's defaults: a digest changes whenever a spec gains a field."""
    model = StudySpec if work.kind == "study" else Spec
    spec = work.spec and model.model_validate_json(work.spec).model_dump(mode="json")
    return (
        work.kind,
        work.dataset_id,
        work.parent_id,
        work.model_id,
        json.dumps(spec, sort_keys=True),
    )


def _check_room(db: Database, connection: sa.Connection, caller: Caller, work: Submission) -> None:
    in_hand = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(jobs.c.waiting), 0))
    count, waiting = connection.execute(
        in_hand.where(jobs.c.project_id == caller.project_id, ACTIVE)
    ).one()
    limits = db.settings
    if len(work.labels) > limits.max_queued_runs:
        raise InputError(
            "too_much_work",
            f"This {work.kind} has {len(work.labels):,} runs, and a project may queue "
            f"{limits.max_queued_runs:,}. Split it up.",
        )
    if count >= limits.max_queued_jobs or waiting + len(work.labels) > limits.max_queued_runs:
        raise QuotaError(
            "queue_full",
            f"This project has {count:,} unfinished jobs with {waiting:,} queued runs. The limits "
            f"are {limits.max_queued_jobs:,} and {limits.max_queued_runs:,}. Wait, or cancel some.",
        )


def _check_inputs(connection: sa.Connection, caller: Caller, work: Submission) -> list[str]:
    """Their names. A deletion may have come between the request's checks and the project's lock."""
    present = sa.select(datasets.c.id, datasets.c.name).where(
        datasets.c.id.in_(work.inputs),
        datasets.c.project_id == caller.project_id,
        datasets.c.fingerprint.is_not(None),
    )
    names = dict(connection.execute(present).all())
    if missing := set(work.inputs) - names.keys():
        raise NotFoundError.of("dataset", missing.pop())
    if work.parent_id:
        _find(connection, caller, "job", work.parent_id)
    if work.model_id and not connection.scalar(sa.select(models.c.id).filter_by(id=work.model_id)):
        raise NotFoundError.of("model", work.model_id)
    return list(names.values())
