"""Jobs, studies and predictions: one table, from submission to deletion."""

import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore.errors import InputError
from fscore_store import audit, events
from fscore_store.audit import Caller
from fscore_store.database import Database, Row
from fscore_store.errors import ConflictError, NotFoundError, QuotaError
from fscore_store.keys import lock_project
from fscore_store.schema import datasets, inputs, jobs, now, results, runs, totals
from fscore_store.states import Kind, State

ACTIVE = jobs.c.finished_at.is_(None)
TALLIES = ("done", "evaluations", "lost_leases", "seconds")


class Work(NamedTuple):
    """A checked request, ready to queue."""

    kind: Kind
    labels: Sequence[str]
    inputs: Collection[UUID]
    """Every dataset that it reads. Deleting any of them deletes the work."""
    spec: str | None = None
    dataset_id: UUID | None = None
    parent_id: UUID | None = None


def submit(
    db: Database, caller: Caller, work: Work, request_sha256: str, idempotency_key: str | None
) -> Row:
    """Queue the work, unless an earlier request with this idempotency key already has."""
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        if idempotency_key and (
            job := _repeat(connection, caller, idempotency_key, request_sha256)
        ):
            return job
        _check_room(db, connection, caller, work)
        _check_inputs(connection, caller, work)
        new = sa.insert(jobs).values(
            project_id=caller.project_id,
            kind=work.kind,
            state="queued",
            dataset_id=work.dataset_id,
            parent_id=work.parent_id,
            idempotency_key=idempotency_key,
            request_sha256=request_sha256,
            runs=len(work.labels),
            waiting=len(work.labels),
            spec=work.spec,
        )
        job = connection.execute(new.returning(jobs)).one()
        connection.execute(
            sa.insert(inputs), [{"job_id": job.id, "dataset_id": id} for id in work.inputs]
        )
        labels = (label.replace("\0", "") for label in work.labels)  # Postgres stores no NUL
        queued = [{"job_id": job.id, "number": n, "label": label} for n, label in enumerate(labels)]
        connection.execute(sa.insert(runs), queued)
        events.append(connection, job.id, [{"kind": "state", "state": "queued"}])
        audit.record(connection, caller, "run", work.kind, job.id)
        return job


def get(db: Database, caller: Caller, kind: Kind, id: UUID) -> Row:
    with db.read() as connection:
        return _find(connection, caller, kind, id)


def page(
    db: Database, caller: Caller, kind: Kind, state: State | None, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    where = [jobs.c.project_id == caller.project_id, jobs.c.kind == kind]
    if state:
        where.append(jobs.c.state == state)
    if state in ("queued", "running"):
        where.append(ACTIVE)  # for its index
    return db.page(jobs, *where, before=before, limit=limit)


def document(db: Database, caller: Caller, kind: Kind, id: UUID) -> str:
    """The result, as JSON."""
    return str(_result(db, caller, kind, id, "document")[0])


def rows(db: Database, caller: Caller, kind: Kind, id: UUID) -> bytes:
    """The CSV behind the result."""
    content: bytes | None = _result(db, caller, kind, id, "rows")[0]
    if content is None:
        raise ConflictError(
            "not_validated", "This job predicted no rows. Run one with outer_folds of 2 or more."
        )
    return content


def cancel(db: Database, caller: Caller, kind: Kind, id: UUID) -> Row:
    """Stop the work. Work that has already ended stays as it is."""
    with db.write() as connection:
        job = _find(connection, caller, kind, id, lock=True)
        if job.finished_at is None:
            audit.record(connection, caller, "cancel", kind, id)
            end(connection, id, "cancelled")
        return _find(connection, caller, kind, id)


def delete(db: Database, caller: Caller, kind: Kind, id: UUID) -> None:
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        _find(connection, caller, kind, id)
        erase(connection, caller, (jobs.c.id == id) | (jobs.c.parent_id == id))
    db.scrub()


def erase(connection: sa.Connection, caller: Caller, which: sa.ColumnElement[bool]) -> None:
    """Delete jobs, running or not. The caller holds the project's lock."""
    doomed = sa.select(jobs.c.id, jobs.c.kind, jobs.c.finished_at).where(which).with_for_update()
    found = connection.execute(doomed).all()
    for job in found:
        audit.record(connection, caller, "delete", job.kind, job.id)
    for job in found:
        if job.finished_at is None:
            end(connection, job.id, "cancelled")
    connection.execute(sa.delete(jobs).where(which))


def end(connection: sa.Connection, id: UUID, state: State, error: InputError | None = None) -> None:
    """Give an active job its last state, and stop its runs. The caller holds the job's lock."""
    unfinished = runs.c.state.in_(["queued", "running"])
    stopped = {"state": sa.case((unfinished, "stopped"), else_=runs.c.state), "lease_until": None}
    connection.execute(
        sa.update(runs).where(runs.c.job_id == id).values(stopped | {"output": None})
    )
    events.append(connection, id, [{"kind": "state", "state": state}])
    ending = sa.update(jobs).where(jobs.c.id == id)
    ending = ending.values(
        state=state,
        error=error and json.dumps({"code": error.code, "detail": error.message}),
        waiting=0,
        running=0,
        served_at=now(),
        finished_at=now(),
    )
    tallies = connection.execute(ending.returning(*jobs.c[TALLIES])).one()._asdict() | {"jobs": 1}
    sums = {name: totals.c[name] + amount for name, amount in tallies.items()}
    connection.execute(sa.update(totals).where(totals.c.state == state).values(sums))


def _find(
    connection: sa.Connection, caller: Caller, kind: Kind, id: UUID, lock: bool = False
) -> Row:
    query = sa.select(jobs).where(jobs.c.id == id)
    job = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if job is None or (job.project_id, job.kind) != (caller.project_id, kind):
        raise NotFoundError.of(kind, id)
    return job


def _result(
    db: Database, caller: Caller, kind: Kind, id: UUID, part: Literal["document", "rows"]
) -> Row:
    with db.read() as connection:
        job = _find(connection, caller, kind, id)
        found = connection.execute(sa.select(results.c[part]).where(results.c.job_id == id)).first()
    if found is None:
        mend = "Submit it again." if job.finished_at else "Wait for it with ?wait=SECONDS."
        cause = f" {json.loads(job.error)['detail']}" if job.error else ""
        raise ConflictError(
            "no_result",
            f"This {kind} has no result: its state is {job.state}.{cause or ' ' + mend}",
        )
    return found


def _repeat(connection: sa.Connection, caller: Caller, key: str, request_sha256: str) -> Row | None:
    same_key = (jobs.c.project_id == caller.project_id) & (jobs.c.idempotency_key == key)
    job = connection.execute(sa.select(jobs).where(same_key)).first()
    if job and job.request_sha256 != request_sha256:
        raise InputError(
            "idempotency_key_reused",
            f"Idempotency-Key was already used for the {job.kind} {job.id}, with another request. "
            "Use a new key for a new request.",
        )
    return job


def _check_room(db: Database, connection: sa.Connection, caller: Caller, work: Work) -> None:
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


def _check_inputs(connection: sa.Connection, caller: Caller, work: Work) -> None:
    """A deletion may have come between the request's checks and the project's lock."""
    present = sa.select(datasets.c.id).where(
        datasets.c.id.in_(work.inputs), datasets.c.project_id == caller.project_id
    )
    if missing := set(work.inputs) - set(connection.scalars(present)):
        raise NotFoundError.of("dataset", missing.pop())
    if work.parent_id:
        _find(connection, caller, "job", work.parent_id)
