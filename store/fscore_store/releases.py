"""Keep the runs of two releases apart, since each may split rows or write outputs in its own way.

A job's row names the release that computes it. An older worker leaves such a job alone, and a
newer one starts it again.
"""

import re
from importlib.metadata import version

import sqlalchemy as sa

from fscore_store import events
from fscore_store.database import Row
from fscore_store.schema import jobs, runs

_MAJOR, _MINOR, _PATCH = map(int, re.findall(r"\d+", version("fscore-service"))[:3])
CURRENT = (_MAJOR * 1000 + _MINOR) * 1000 + _PATCH
"""This release as a number that SQL can compare."""


def start_again(connection: sa.Connection, job: Row) -> Row:
    """Queue all runs of a locked job afresh, and return its new row. Late writes are refused."""
    its, this = runs.c.job_id == job.id, jobs.c.id == job.id
    connection.execute(sa.delete(runs).where(its, runs.c.number == job.runs))
    begun = sa.select(runs.c.job_id, runs.c.number).where(its, runs.c.iterations > 0)
    restarts = [events.forget(connection, run) for run in connection.execute(begun).all()]
    last = events.append(connection, job.id, job.last_event, restarts)
    fresh = {"state": "queued", "lease_until": None, "output": None, "iterations": 0}
    connection.execute(sa.update(runs).where(its).values(fresh | {"lost_leases": 0}))
    counts = {"waiting": job.runs, "running": 0, "done": 0, "last_event": last}
    connection.execute(sa.update(jobs).where(this).values(counts | {"release": CURRENT}))
    return connection.execute(sa.select(jobs).where(this)).one()
