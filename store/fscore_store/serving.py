"""The queries by which the API keeps its answers small, current and audited."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from fscore_store import audit
from fscore_store.audit import Caller
from fscore_store.database import Database, Row
from fscore_store.jobs import ACTIVE
from fscore_store.schema import chunks, datasets, inputs, jobs, keys
from fscore_store.states import Kind, State

PAGE_BYTES = 2 * 2**20


def job_page(
    db: Database, caller: Caller, kind: Kind, state: State | None, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    """Newest first, with the next page's cursor. A page ends once it has `PAGE_BYTES` of text."""
    where = [jobs.c.project_id == caller.project_id, jobs.c.kind == kind]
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
        rows = sa.select(jobs).where(jobs.c.id.in_(ids)).order_by(jobs.c.id.desc())
        return list(connection.execute(rows)), cursor


def profile_bytes(db: Database, caller: Caller, id: UUID) -> int:
    """0 if the project has no such dataset."""
    size = sa.select(sa.func.sum(sa.func.length(chunks.c.content))).join(datasets)
    which = datasets.c.id == id, datasets.c.project_id == caller.project_id
    with db.read() as connection:
        return connection.scalar(size.where(*which, chunks.c.part == "profile")) or 0


def may_still_read(db: Database, caller: Caller, id: UUID | None) -> bool:
    """Whether the key is not revoked, and this dataset or work, if one is given, not deleted."""
    query = sa.select(keys.c.id).where(keys.c.id == caller.key_id, keys.c.revoked_at.is_(None))
    if id:
        whole = datasets.c.fingerprint.is_not(None)
        dataset = sa.exists().where(datasets.c.id == id, whole)
        hidden_input = (
            sa.select(inputs).join(datasets).where(inputs.c.job_id == id, ~whole).exists()
        )
        query = query.where(dataset | (sa.exists().where(jobs.c.id == id) & ~hidden_input))
    with db.read() as connection:
        return connection.scalar(query) is not None


def record_failure_read(db: Database, caller: Caller, id: UUID) -> None:
    """Enter a read of this work if it has an error."""
    which = jobs.c.id == id, jobs.c.project_id == caller.project_id, jobs.c.error.is_not(None)
    with db.read() as connection:
        kinds = connection.scalars(sa.select(jobs.c.kind).where(*which)).all()
    record_reads(db, caller, [(kind, id) for kind in kinds])


def record_reads(db: Database, caller: Caller, subjects: Collection[tuple[str, UUID]]) -> None:
    """Commit a `read` entry for each kind and id."""
    if subjects:
        with db.write() as connection:
            for kind, id in subjects:
                audit.record(connection, caller, "read", kind, id)


def _bytes(db: Database, text: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    size = (
        sa.func.length(sa.cast(text, sa.LargeBinary)) if db.sqlite else sa.func.octet_length(text)
    )
    return sa.func.coalesce(size, 0)
