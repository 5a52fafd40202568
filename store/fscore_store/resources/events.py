"""Each job's log of states and iterations. Writers hold the lock on the job's row."""

import zlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import sqlalchemy as sa
from pydantic_core import to_json

from fscore.result import BestPanel, Point
from fscore_store.errors import NotFoundError
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import events, jobs, keys, runs

_POINT = [events.c[name] for name in Point.model_fields]
_BLANK = dict.fromkeys(events.c.keys())
_HEADS = (
    sa.select(jobs.c.id, keys.c.id.label("key_id"), jobs.c.last_event, jobs.c.finished_at)
    .join(keys, (keys.c.project_id == jobs.c.project_id) & keys.c.revoked_at.is_(None))
    .where(jobs.c.id.in_(sa.bindparam("jobs")), keys.c.id.in_(sa.bindparam("keys")))
)
_CONTENT = ", ".join(column.name for column in events.c if not column.primary_key)
_INSERT_AT_ONCE = sa.text(
    f"INSERT INTO events (job_id, id, {_CONTENT}) "
    f"SELECT CAST(:job AS uuid), :last + ordinality, {_CONTENT} "
    "FROM json_populate_recordset(NULL::events, CAST(:rows AS json)) WITH ORDINALITY"
)


Entry = dict[str, Any]
"""An event's `kind`, and those of its other columns that it has."""


class RunHistory(NamedTuple):
    label: str
    points: list[Point]
    panel: BestPanel | None


def append(connection: sa.Connection, job_id: UUID, last: int, entries: Sequence[Entry]) -> int:
    """Add events after the job's `last`, and return the id that the caller must store as that.

    Ids come from the job's row, so they commit in order.
    """
    if entries and connection.dialect.name == "postgresql":  # where a statement a row is slow
        text = to_json(entries).decode()
        connection.execute(_INSERT_AT_ONCE, {"job": job_id, "last": last, "rows": text})
    elif entries:
        numbered = enumerate(entries, last + 1)
        rows = [_BLANK | entry | {"job_id": job_id, "id": id} for id, entry in numbered]
        connection.execute(sa.insert(events), rows)
    return last + len(entries)


def catch_up(
    connection: sa.Connection, run: Row, points: Sequence[Point], sent: int, complete: bool
) -> tuple[list[Entry], int]:
    """The events that bring a run's record up to `points`, and the iterations that it then has.

    The first `sent` are known to match. A retry repeats what the lost attempt stored, and that is
    skipped. If it differs, as on another kind of CPU, the run's record starts again.
    """
    stored: int = run.iterations
    entries = []
    if sent < stored:
        replayed = points[sent:stored]
        query = _points(run.job_id, run.number).offset(sent).limit(len(replayed))
        earlier = [Point(**row) for row in connection.execute(query).mappings()]
        if earlier != replayed or (complete and len(points) < stored):
            entries, stored = [forget(connection, run)], 0
    entries += [{"kind": "iteration", "run": run.number, **vars(each)} for each in points[stored:]]
    return entries, max(stored, len(points))


def forget(connection: sa.Connection, run: Row) -> Entry:
    """Delete a run's iterations, and return the event that says so."""
    connection.execute(sa.delete(events).where(*_iterations(run.job_id, run.number)))
    return {"kind": "restart", "run": run.number}


def pack(panel: BestPanel) -> bytes:
    """For the run's row."""
    return zlib.compress(panel.model_dump_json().encode(), level=1)


def convergence(db: Database, job: Row, run: str | None, after: int = -1) -> RunHistory:
    """Of the run with this label or number; by default the first run."""
    run = run or "0"
    chosen = runs.c.number == int(run) if run.isdecimal() and len(run) < 10 else runs.c.label == run
    query = sa.select(*runs.c["number", "label", "panel"]).where(runs.c.job_id == job.id, chosen)
    with db.read() as connection:
        found = connection.execute(query).first()
        if found is None or found.number == job.runs:
            raise NotFoundError(
                "unknown_run",
                f"run: this {job.kind} has no run {run!r}. "
                f"Give a label from its events, or a number from 0 to {job.runs - 1}.",
            )
        rows = connection.execute(_points(job.id, found.number).where(events.c.iteration > after))
        points = [Point(**row) for row in rows.mappings()]
    panel = found.panel and BestPanel.model_validate_json(zlib.decompress(found.panel))
    return RunHistory(found.label, points, panel)


def run_states(db: Database, job: Row) -> list[Row]:
    """Each run's label, state and stored iterations, without the run that combines them."""
    query = sa.select(*runs.c["label", "state", "iterations"]).order_by(runs.c.number)
    with db.read() as connection:
        return list(
            connection.execute(query.where(runs.c.job_id == job.id, runs.c.number < job.runs))
        )


def since(db: Database, job_id: UUID, after: int, limit: int) -> list[Row]:
    """The next events, each with its run's label and, for a failure, the error."""
    its_run = (runs.c.job_id == events.c.job_id) & (runs.c.number == events.c.run)
    its_failure = (jobs.c.id == events.c.job_id) & (events.c.state == "failed")
    query = (
        sa.select(events, runs.c.label, jobs.c.error)
        .select_from(events.outerjoin(runs, its_run).outerjoin(jobs, its_failure))
        .where(events.c.job_id == job_id, events.c.id > after)
        .order_by(events.c.id)
        .limit(limit)
    )
    with db.read() as connection:
        return list(connection.execute(query))


def heads(
    db: Database, job_ids: Collection[UUID], key_ids: Collection[UUID | None]
) -> dict[tuple[UUID, UUID | None], Row]:
    """How far each job's log has got, by job and key. A deleted job or revoked key has no entry."""
    with db.read() as connection:
        rows = connection.execute(_HEADS, {"jobs": list(job_ids), "keys": list(key_ids)})
        return {(row.id, row.key_id): row for row in rows}


def _iterations(job_id: UUID, run: int) -> list[sa.ColumnElement[bool]]:
    return [events.c.job_id == job_id, events.c.run == run, events.c.iteration.is_not(None)]


def _points(job_id: UUID, run: int) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(*_POINT).where(*_iterations(job_id, run)).order_by(events.c.iteration)
