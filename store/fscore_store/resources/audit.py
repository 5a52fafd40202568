"""The append-only trail of who did what. It holds ids and nothing else."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import audit, jobs
from fscore_store.states import Action


class Caller(NamedTuple):
    """On whose behalf the store acts. Retention acts with no key."""

    project_id: UUID
    key_id: UUID | None = None
    request_id: UUID | None = None


def record(connection: sa.Connection, caller: Caller, action: Action, kind: str, id: UUID) -> None:
    entry = {"action": action, "kind": kind, "subject_id": id}
    connection.execute(sa.insert(audit), caller._asdict() | entry)


def record_access(db: Database, caller: Caller, action: Action, kind: str, id: UUID) -> None:
    """Commit the entry for a read, which must come before the data is sent."""
    with db.write() as connection:
        record(connection, caller, action, kind, id)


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
                record(connection, caller, "read", kind, id)


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    return db.page(audit, audit.c.project_id == caller.project_id, before=before, limit=limit)
