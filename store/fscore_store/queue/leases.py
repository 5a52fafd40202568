"""Runs that workers hold: recording them, and taking them back from a worker that is silent."""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from fscore.errors import InputError
from fscore.jobs.plan import Combined
from fscore.result import Result
from fscore_store.headline import Headline
from fscore_store.queue.claims import LEASE_END, OF_JOB, RUNS, SPAN, Claim, Ending, Run
from fscore_store.resources import events
from fscore_store.resources.jobs import end, update
from fscore_store.sql.database import CLOCK, Database, Row
from fscore_store.sql.schema import jobs, now, results, runs

TURN_SECONDS = 2
"""After this much work a job goes behind the others, so that a long one starves nobody."""

_JOB = sa.select(*(column for column in jobs.c if column.name != "spec"))
_JOB = _JOB.where(jobs.c.id == sa.bindparam("job"))
_LOCK_JOB = _JOB.with_for_update(key_share=True)
_RUNNING = RUNS.where(SPAN, runs.c.state == "running")
_UPDATE_RUN = (
    sa.update(runs)
    .where(OF_JOB, runs.c.number == sa.bindparam("run"))
    .values(lease_until=LEASE_END)
)
_RECORD_RUN = _UPDATE_RUN.values(
    panel=sa.func.coalesce(sa.bindparam("new_panel", type_=sa.LargeBinary), runs.c.panel)
)


def record(db: Database, claim: Claim) -> set[int]:
    """Store the runs' new points and their endings, and renew the leases of those that go on.

    Returns the numbers of the runs that the worker no longer held, of which nothing is stored.
    """
    numbers = {run.number for run in claim.runs}
    keys = {"job": claim.job.id, "first": min(numbers), "last": max(numbers)}
    with db.write() as connection:
        job = connection.execute(_LOCK_JOB, keys).first()
        rows = {(row.number, row.attempt): row for row in connection.execute(_RUNNING, keys)}
        held = [(run, row) for run in claim.runs if (row := rows.get((run.number, run.attempt)))]
        if job and held:
            _record(db, connection, job, held)
    return numbers - {run.number for run, _ in held}


def overdue(db: Database) -> float | None:
    """The time of the latest expiry among the leases, if any has expired."""
    query = sa.select(sa.func.max(runs.c.lease_until)).where(runs.c.lease_until < CLOCK)
    with db.read() as connection:
        latest: float | None = connection.scalar(query)
    return latest


def sweep(db: Database, expired_by: float) -> list[Row]:
    """Requeue the runs whose leases had expired by this time, and return them."""
    expired = RUNS.where(runs.c.lease_until <= expired_by)
    lock = _JOB.with_for_update(key_share=True, skip_locked=True)
    with db.read() as connection:
        suspects = set(connection.scalars(expired))
    lost: list[Row] = []
    for id in suspects:
        with db.write() as connection:
            job = connection.execute(lock, {"job": id}).first()
            its = expired.where(runs.c.job_id == id).order_by(runs.c.number)
            if job and (found := connection.execute(its).all()):
                _requeue(db, connection, job, found)
                lost += found
    return lost


def _record(db: Database, connection: sa.Connection, job: Row, held: list[tuple[Run, Row]]) -> None:
    entries, changes, tally = [], [], Counter[str]()
    for run, row in held:
        output = run.ending if isinstance(run.ending, bytes) else None
        done = isinstance(run.ending, bytes | Combined)
        new, stored = events.catch_up(connection, row, run.points, run.sent, complete=done)
        entries += new
        state = "done" if done else "queued" if run.ending == "handed back" else "running"
        lease = db.settings.lease_seconds if state == "running" else None
        change = {"state": state, "seconds": lease, "iterations": stored, "output": output}
        panel = _changed_panel(run, row) if new else None  # a retry that is behind adds nothing
        changes.append(change | {"job": job.id, "run": run.number, "new_panel": panel})
        tally[state] += 1
    connection.execute(_RECORD_RUN, changes)
    finished = [run for run, _ in held if isinstance(run.ending, bytes | Combined)]
    counts = {
        "waiting": job.waiting + tally["queued"],
        "running": job.running - tally["queued"] - tally["done"],
        "done": job.done + tally["done"],
        "seconds": job.seconds + sum(run.seconds for run in finished),
        "evaluations": job.evaluations
        + sum(r.points[-1].evaluations for r in finished if r.points),
        "last_event": events.append(connection, job.id, job.last_event, entries),
    }
    if counts["seconds"] // TURN_SECONDS > job.seconds // TURN_SECONDS:
        counts["served_at"] = now()
    if finished and counts["done"] == job.runs:
        combining = {"job_id": job.id, "number": job.runs, "label": "combine"}
        connection.execute(sa.insert(runs), combining)
        counts["waiting"] = 1
    update(connection, job.id, counts)
    _conclude(connection, job, [run.ending for run, _ in held])


def _changed_panel(run: Run, row: Row) -> bytes | None:
    """A panel may have thousands of names, so one that is already stored is not written again."""
    stored = run.sent == row.iterations and run.panel is run.sent_panel
    return None if stored or run.panel is None else events.pack(run.panel)


def _conclude(connection: sa.Connection, job: Row, endings: Sequence[Ending | None]) -> None:
    for ending in endings:
        if isinstance(ending, InputError):
            return end(connection, job.id, "failed", ending)
        if isinstance(ending, Combined):
            result = {"document": ending.result.model_dump_json(), "rows": ending.rows}
            connection.execute(
                sa.insert(results), {"job_id": job.id, "model": ending.model, **result}
            )
            if isinstance(ending.result, Result):
                headline = Headline.of(ending.result).model_dump_json()
                update(connection, job.id, {"headline": headline})
            return end(connection, job.id, "succeeded")
    return None


def _requeue(db: Database, connection: sa.Connection, job: Row, lost: Sequence[Row]) -> None:
    queued = {"job": job.id, "state": "queued", "seconds": None}
    changes = [queued | {"run": run.number, "lost_leases": run.lost_leases + 1} for run in lost]
    connection.execute(_UPDATE_RUN, changes)
    counts = {"waiting": job.waiting + len(lost), "running": job.running - len(lost)}
    update(connection, job.id, counts | {"lost_leases": job.lost_leases + len(lost)})
    run = max(lost, key=lambda run: run.lost_leases)
    if run.lost_leases >= db.settings.max_lost_leases:
        error = InputError(
            "worker_lost",
            f"The run {run.label!r} lost its worker {run.lost_leases + 1} times. The usual cause "
            "is too little memory: use fewer rows or columns, or give the workers more.",
        )
        end(connection, job.id, "failed", error)
