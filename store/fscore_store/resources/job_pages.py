"""List a project's work in pages of a bounded size, however long its specs are."""

from typing import Any, NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore_store.resources.audit import Caller
from fscore_store.resources.jobs import ACTIVE, DESCRIBED, reading
from fscore_store.sql import keywords
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import jobs
from fscore_store.states import JobKind, State

PAGE_BYTES = 2 * 2**20


class Wanted(NamedTuple):
    """Which of a project's work to list."""

    kind: JobKind
    state: State | None = None
    dataset_id: UUID | None = None
    search: str = ""


def page(
    db: Database, caller: Caller, wanted: Wanted, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    """Newest first, with the next page's cursor. A page ends once it has `PAGE_BYTES` of text."""
    kind, state, dataset_id, search = wanted
    where = [jobs.c.project_id == caller.project_id, jobs.c.kind == kind]
    where.append(keywords.match(jobs, search))
    if dataset_id:
        where.append(reading(dataset_id))
    if state:
        where.append(jobs.c.state == state)
    if state in ("queued", "running"):
        where.append(ACTIVE)  # for its index
    if before:
        where.append(jobs.c.id < before)
    size = _bytes(db, jobs.c.spec) + _bytes(db, jobs.c.error)
    sizes = sa.select(jobs.c.id, size).where(*where).order_by(jobs.c.id.desc()).limit(limit + 1)
    ids: list[UUID] = []
    total, cursor = 0, None
    with db.read() as connection:
        # SQLite reads a text to measure it, but only for the rows that are fetched.
        with connection.execute(sizes) as found:
            for id, length in found:
                if len(ids) == limit or total >= PAGE_BYTES:
                    cursor = ids[-1]
                    break
                ids.append(id)
                total += length
        rows = DESCRIBED.where(jobs.c.id.in_(ids)).order_by(jobs.c.id.desc())
        return list(connection.execute(rows)), cursor


def _bytes(db: Database, text: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    size = (
        sa.func.length(sa.cast(text, sa.LargeBinary)) if db.sqlite else sa.func.octet_length(text)
    )
    return sa.func.coalesce(size, 0)
