"""The leased queue of runs.

Whoever changes a run first locks its job's row. A claim raises the run's `attempt`, and a worker's
later writes count only while that attempt still holds the lease.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from fscore.errors import InputError
from fscore.plan import Outcome
from fscore.result import Point
from fscore_store import events
from fscore_store.database import CLOCK, Database, Row
from fscore_store.errors import LeaseLostError
from fscore_store.jobs import ACTIVE, TALLIES, end
from fscore_store.schema import jobs, now, results, runs, totals

TURN_SECONDS = 2
"""After this much work a job goes behind the others, so that a long one starves nobody."""

# A run may last milliseconds, so the statements that each one needs are built only once.
_JOB = sa.select(*(column for column in jobs.c if column.name != "spec"))
_JOB = _JOB.where(jobs.c.id == sa.bindparam("job"))
_LOCK_JOB = _JOB.with_for_update(key_share=True)
_UPDATE_JOB = sa.update(jobs).where(jobs.c.id == sa.bindparam("job"))

_RUNS = sa.select(*(column for column in runs.c if column.name != "output"))
_THIS_RUN = (runs.c.job_id == sa.bindparam("job")) & (runs.c.number == sa.bindparam("run"))
_RUN = _RUNS.where(_THIS_RUN)
_UPDATE_RUN = sa.update(runs).where(_THIS_RUN)
_LEASE_RUN = _UPDATE_RUN.values(lease_until=CLOCK + sa.bindparam("seconds"))
_NEXT_RUN = _RUNS.where(runs.c.job_id == sa.bindparam("job"), runs.c.state == "queued")
_NEXT_RUN = _NEXT_RUN.order_by(runs.c.number).limit(1)

_past = jobs.alias()
_last_served = sa.select(sa.func.max(_past.c.served_at)).where(
    _past.c.project_id == jobs.c.project_id, _past.c.served_at.is_not(None)
)
_NEXT_PROJECTS = (
    sa.select(jobs.c.project_id)
    .where(ACTIVE)
    .group_by(jobs.c.project_id)
    .having(sa.func.sum(jobs.c.waiting) > 0)
    .order_by(sa.func.sum(jobs.c.running), _last_served.scalar_subquery().nulls_first())
)
_NEXT_JOB = (
    sa.select(jobs)
    .where(jobs.c.project_id == sa.bindparam("project"), ACTIVE, jobs.c.waiting > 0)
    .order_by(jobs.c.running, sa.func.coalesce(jobs.c.served_at, jobs.c.created_at))
    .limit(1)
    .with_for_update(key_share=True, skip_locked=True)
)


class Claim(NamedTuple):
    """A worker's hold on one run."""

    job: Row
    number: int
    attempt: int

    @property
    def combines(self) -> bool:
        return bool(self.number == self.job.runs)


def claim(db: Database) -> Claim | None:
    """Lease the next run: of the project with the fewest running, then the job with the fewest."""
    pause = 0.001
    while True:
        with db.read() as connection:
            projects = connection.scalars(_NEXT_PROJECTS).all()
        if not projects:
            return None
        with db.write() as connection:
            for project in projects:
                if job := connection.execute(_NEXT_JOB, {"project": project}).first():
                    return _lease_next(db, connection, job)
        time.sleep(pause)  # every waiting job is locked by another worker's write
        pause = min(2 * pause, 0.1)


def renew(db: Database, claim: Claim, points: Sequence[Point], sent: int) -> None:
    """Extend the lease, and store the points after the first `sent`."""
    with _fenced(db, claim) as (connection, _, run):
        stored = events.record_points(connection, run, points, sent, complete=False)
        _lease(db, connection, run, {"points": stored})


def finish(
    db: Database,
    claim: Claim,
    points: Sequence[Point],
    sent: int,
    product: bytes | Outcome[Any],
    seconds: float,
) -> None:
    """Store a run's output, and queue the combining run after the last; or store the result."""
    with _fenced(db, claim) as (connection, job, run):
        stored = events.record_points(connection, run, points, sent, complete=True)
        output = product if isinstance(product, bytes) else None
        done = {"state": "done", "lease_until": None, "points": stored, "output": output}
        _update_run(connection, run, done)
        tally = {
            "running": job.running - 1,
            "done": job.done + 1,
            "seconds": job.seconds + seconds,
            "evaluations": job.evaluations + (points[-1].evaluations if points else 0),
        }
        if tally["seconds"] // TURN_SECONDS > job.seconds // TURN_SECONDS:
            tally["served_at"] = now()
        if tally["done"] == job.runs:
            combining = {"job_id": job.id, "number": job.runs, "label": "combine"}
            connection.execute(sa.insert(runs), combining)
            tally["waiting"] = 1
        _update_job(connection, job, tally)
        if isinstance(product, Outcome):
            result = {"document": product.result.model_dump_json(), "rows": product.rows}
            connection.execute(sa.insert(results), {"job_id": job.id, **result})
            end(connection, job.id, "succeeded")


def fail(db: Database, claim: Claim, points: Sequence[Point], sent: int, error: InputError) -> None:
    """End the run's job as failed, which stops its other runs."""
    with _fenced(db, claim) as (connection, job, run):
        events.record_points(connection, run, points, sent, complete=False)
        end(connection, job.id, "failed", error)


def hand_back(db: Database, claim: Claim) -> None:
    """Return the run to the queue, with no lease counted as lost."""
    with _fenced(db, claim) as (connection, job, run):
        _requeue(connection, job, run, lost=0)


def outputs(db: Database, claim: Claim) -> list[bytes]:
    """What the job's runs gave, in order."""
    query = sa.select(runs.c.output).where(
        runs.c.job_id == claim.job.id, runs.c.output.is_not(None)
    )
    with db.read() as connection:
        found = list(connection.scalars(query.order_by(runs.c.number)))
    if len(found) < claim.job.runs:
        raise LeaseLostError
    return found


def sweep(db: Database) -> list[Row]:
    """Requeue the runs whose leases have expired, and return them. Any process may call this."""
    expired = _RUNS.where(runs.c.lease_until < CLOCK)
    lock = _JOB.with_for_update(key_share=True, skip_locked=True)
    with db.read() as connection:
        suspects = connection.execute(expired).all()
    lost = []
    for suspect in suspects:
        with db.write() as connection:
            job = connection.execute(lock, _keys(suspect)).first()
            if job and (
                run := connection.execute(expired.where(_THIS_RUN), _keys(suspect)).first()
            ):
                lost.append(run)
                _requeue(connection, job, run, lost=1)
                if run.lost_leases >= db.settings.max_lost_leases:
                    end(connection, job.id, "failed", _kept_dying(run))
    return lost


def backlog(db: Database) -> Row:
    """Active `jobs`, their `waiting` and `running` runs, and the `oldest` that has runs waiting."""
    query = sa.select(
        sa.func.count().label("jobs"),
        *(sa.func.coalesce(sa.func.sum(n), 0).label(n.name) for n in jobs.c["waiting", "running"]),
        sa.func.min(jobs.c.created_at).filter(jobs.c.waiting > 0).label("oldest"),
    )
    with db.read() as connection:
        return connection.execute(query.where(ACTIVE)).one()


def tallies(db: Database) -> list[Row]:
    """All work ever done: a row for each last state, and one with no state for active jobs."""
    sums = (sa.func.coalesce(sa.func.sum(column), 0) for column in jobs.c[TALLIES])
    active = sa.select(sa.null(), sa.func.count(), *sums).where(ACTIVE)
    with db.read() as connection:
        ended = sa.select(totals.c.state, totals.c.jobs, *totals.c[TALLIES])
        return list(connection.execute(ended.union_all(active)))


def _lease_next(db: Database, connection: sa.Connection, job: Row) -> Claim:
    run = connection.execute(_NEXT_RUN, {"job": job.id}).one()
    _lease(db, connection, run, {"state": "running", "attempt": run.attempt + 1})
    counts = {"waiting": job.waiting - 1, "running": job.running + 1}
    if job.state == "queued":
        counts |= {"state": "running", "started_at": now()}
        events.append(connection, job.id, [{"kind": "state", "state": "running"}])
    _update_job(connection, job, counts)
    return Claim(job, run.number, run.attempt + 1)


@contextmanager
def _fenced(db: Database, claim: Claim) -> Iterator[tuple[sa.Connection, Row, Row]]:
    """A transaction in which the claim is known to hold, with the job's row and the run's."""
    with db.write() as connection:
        keys = {"job": claim.job.id, "run": claim.number}
        job = connection.execute(_LOCK_JOB, keys).first()
        run = connection.execute(_RUN, keys).first()
        if job is None or run is None or (run.state, run.attempt) != ("running", claim.attempt):
            raise LeaseLostError
        yield connection, job, run


def _requeue(connection: sa.Connection, job: Row, run: Row, lost: int) -> None:
    queued = {"state": "queued", "lease_until": None, "lost_leases": run.lost_leases + lost}
    _update_run(connection, run, queued)
    counts = {"waiting": job.waiting + 1, "running": job.running - 1}
    _update_job(connection, job, counts | {"lost_leases": job.lost_leases + lost})


def _kept_dying(run: Row) -> InputError:
    return InputError(
        "worker_lost",
        f"The run {run.label!r} lost its worker {run.lost_leases + 1} times. The usual cause is "
        "too little memory: use fewer rows or columns, or give the workers more.",
    )


def _keys(run: Row) -> dict[str, Any]:
    return {"job": run.job_id, "run": run.number}


def _lease(db: Database, connection: sa.Connection, run: Row, values: dict[str, Any]) -> None:
    connection.execute(_LEASE_RUN, _keys(run) | values | {"seconds": db.settings.lease_seconds})


def _update_run(connection: sa.Connection, run: Row, values: dict[str, Any]) -> None:
    connection.execute(_UPDATE_RUN, _keys(run) | values)


def _update_job(connection: sa.Connection, job: Row, values: dict[str, Any]) -> None:
    connection.execute(_UPDATE_JOB, {"job": job.id} | values)
