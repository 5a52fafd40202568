"""Claim runs from the queue.

Whoever changes a run first locks its job's row. A claim raises the run's `attempt`, and a worker's
later writes count only while that attempt still holds the lease.
"""

import math
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from fscore.errors import InputError
from fscore.jobs.plan import Combined
from fscore.result import BestPanel, Point
from fscore_store import releases
from fscore_store.errors import LeaseLostError
from fscore_store.resources import events
from fscore_store.resources.jobs import ACTIVE, update
from fscore_store.sql.database import CLOCK, Database, Row
from fscore_store.sql.schema import jobs, now, runs

BATCH_SECONDS = 1
"""Runs that are known to be short are claimed together, up to this much work."""
MAX_BATCH = 64

# A run may last milliseconds, so the statements that each one needs are built only once.
RUNS = sa.select(*(column for column in runs.c if column.name not in ("output", "panel")))
OF_JOB = runs.c.job_id == sa.bindparam("job")
SPAN = OF_JOB & runs.c.number.between(sa.bindparam("first"), sa.bindparam("last"))
_NEXT_RUNS = RUNS.where(OF_JOB, runs.c.state == "queued").order_by(runs.c.number)
_NEXT_RUNS = _NEXT_RUNS.limit(sa.bindparam("count"))
LEASE_END = CLOCK + sa.bindparam("seconds", type_=sa.Double)
_LEASE_RUNS = (
    sa.update(runs)
    .where(SPAN, runs.c.state == "queued")
    .values(state="running", attempt=runs.c.attempt + 1, lease_until=LEASE_END)
)

_past = jobs.alias()
_last_served = sa.select(sa.func.max(_past.c.served_at)).where(
    _past.c.project_id == jobs.c.project_id, _past.c.served_at.is_not(None)
)
_CLAIMABLE = (jobs.c.waiting > 0) & (jobs.c.release <= sa.bindparam("newest"))
_NEXT_PROJECTS = (
    sa.select(jobs.c.project_id)
    .where(ACTIVE)
    .group_by(jobs.c.project_id)
    .having(sa.func.count().filter(_CLAIMABLE) > 0)
    .order_by(sa.func.sum(jobs.c.running), _last_served.scalar_subquery().nulls_first())
)
_UNSERVED_PROJECTS = _NEXT_PROJECTS.having(sa.func.sum(jobs.c.running) == 0)
_NEXT_JOB = (
    sa.select(jobs)
    .where(jobs.c.project_id == sa.bindparam("project"), ACTIVE, _CLAIMABLE)
    .order_by(jobs.c.running, sa.func.coalesce(jobs.c.served_at, jobs.c.created_at))
    .limit(1)
    .with_for_update(key_share=True, skip_locked=True)
)
Ending = bytes | Combined[Any] | InputError | Literal["handed back"]
"""A run's output, the combining run's result, the reason why the job fails, or none of these."""


@dataclass
class Run:
    """A leased run, and what its worker has to record of it."""

    number: int
    attempt: int
    points: list[Point] = field(default_factory=list)
    sent: int = 0
    """How many of the points this attempt has recorded."""
    panel: BestPanel | None = None
    """Of the last point."""
    sent_panel: BestPanel | None = None
    """Of the last point that this attempt has recorded."""
    ending: Ending | None = None
    seconds: float = 0


class Claim(NamedTuple):
    """A worker's hold on some runs of one job."""

    job: Row
    runs: list[Run]


def claim(db: Database, spare: bool = False) -> Claim | None:
    """Lease the next runs: of the project with the fewest running, then the job with the fewest.

    A spare worker serves only projects that have nothing running.
    """
    query, pause = _UNSERVED_PROJECTS if spare else _NEXT_PROJECTS, 0.001
    newest = {"newest": releases.CURRENT}
    while True:
        if db.sqlite:  # where an idle worker's poll must not take the write lock
            with db.read() as connection:
                if not connection.scalar(query, newest):
                    return None
        with db.write() as connection:
            projects = connection.scalars(query, newest).all()
            for project in projects:
                if job := connection.execute(_NEXT_JOB, newest | {"project": project}).first():
                    return _lease_next(db, connection, job)
        if not projects:
            return None
        time.sleep(pause)  # every waiting job is locked by another worker's write
        pause = min(2 * pause, 0.1)


def outputs(db: Database, job: Row) -> list[bytes]:
    """What the job's runs gave, in order."""
    query = sa.select(runs.c.output).where(runs.c.job_id == job.id, runs.c.output.is_not(None))
    with db.read() as connection:
        found = list(connection.scalars(query.order_by(runs.c.number)))
    if len(found) < job.runs:
        raise LeaseLostError
    return found


def blocking(db: Database) -> set[Row]:
    """The attempts that hold workers, if some project is waiting with nothing running."""
    leased = sa.select(*runs.c["job_id", "number", "attempt"]).where(
        runs.c.lease_until.is_not(None)
    )
    with db.read() as connection:
        unserved = connection.scalar(_UNSERVED_PROJECTS, {"newest": releases.CURRENT})
        return set(connection.execute(leased)) if unserved else set()


def _lease_next(db: Database, connection: sa.Connection, job: Row) -> Claim:
    if job.release < releases.CURRENT:
        job = _start_again(connection, job)
    found = connection.execute(_NEXT_RUNS, {"job": job.id, "count": _batch(job)}).all()
    if any(run.lost_leases for run in found):  # it may kill this worker too
        found = found[:1]
    span = {"job": job.id, "first": found[0].number, "last": found[-1].number}
    connection.execute(_LEASE_RUNS, span | {"seconds": db.settings.lease_seconds})
    changes = {"waiting": job.waiting - len(found), "running": job.running + len(found)}
    if job.state == "queued":
        started = [{"kind": "state", "state": "running"}]
        last = events.append(connection, job.id, job.last_event, started)
        changes |= {"state": "running", "started_at": now(), "last_event": last}
    update(connection, job.id, changes)
    return Claim(job, [Run(run.number, run.attempt + 1) for run in found])


def _batch(job: Row) -> int:
    """How many runs to claim. While others work on the job too, most are left for them."""
    fit = BATCH_SECONDS * job.done / job.seconds if job.seconds else 1
    share = math.ceil(job.waiting / 3) if job.running else job.waiting
    return max(1, int(min(fit, share, MAX_BATCH)))


def _start_again(connection: sa.Connection, job: Row) -> Row:
    """Queue all runs of a locked job afresh, and return its new row. Late writes are refused."""
    its, this = runs.c.job_id == job.id, jobs.c.id == job.id
    connection.execute(sa.delete(runs).where(its, runs.c.number == job.runs))
    begun = sa.select(runs.c.job_id, runs.c.number).where(its, runs.c.iterations > 0)
    restarts = [events.forget(connection, run) for run in connection.execute(begun).all()]
    last = events.append(connection, job.id, job.last_event, restarts)
    fresh = {"state": "queued", "lease_until": None, "output": None, "iterations": 0}
    connection.execute(sa.update(runs).where(its).values(fresh | {"lost_leases": 0, "panel": None}))
    counts = {"waiting": job.runs, "running": 0, "done": 0, "last_event": last}
    connection.execute(sa.update(jobs).where(this).values(counts | {"release": releases.CURRENT}))
    return connection.execute(sa.select(jobs).where(this)).one()
