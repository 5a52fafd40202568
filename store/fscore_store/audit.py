"""The append-only trail of who did what. It holds ids and nothing else."""

from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore_store.database import Database, Row
from fscore_store.schema import audit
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


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    return db.page(audit, audit.c.project_id == caller.project_id, before=before, limit=limit)
