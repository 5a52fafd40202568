"""How much work is waiting, and how much has been done."""

import sqlalchemy as sa

from fscore_store.resources.jobs import ACTIVE, TALLIES
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import jobs, totals

_BACKLOG = sa.select(
    sa.func.count().label("jobs"),
    *(sa.func.coalesce(sa.func.sum(n), 0).label(n.name) for n in jobs.c["waiting", "running"]),
    sa.func.min(jobs.c.created_at).filter(jobs.c.waiting > 0).label("oldest"),
).where(ACTIVE)


def backlog(db: Database) -> Row:
    """Active `jobs`, their `waiting` and `running` runs, and the `oldest` that has runs waiting."""
    with db.read() as connection:
        return connection.execute(_BACKLOG).one()


def tallies(db: Database) -> list[Row]:
    """All work ever done: a row for each last state, and one with no state for active jobs."""
    sums = (sa.func.coalesce(sa.func.sum(column), 0) for column in jobs.c[TALLIES])
    active = sa.select(sa.null(), sa.func.count(), *sums).where(ACTIVE)
    with db.read() as connection:
        ended = sa.select(totals.c.state, totals.c.jobs, *totals.c[TALLIES])
        return list(connection.execute(ended.union_all(active)))
