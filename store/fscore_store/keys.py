"""Projects and their API keys. Only a key's hash is stored."""

import hashlib
import secrets
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from fscore_store.database import Database, Row
from fscore_store.errors import NotFoundError
from fscore_store.schema import keys, now, projects

DEFAULT_PROJECT = "default"


def generate() -> str:
    return f"fsk_{secrets.token_urlsafe(32)}"


def create(db: Database, project: str, name: str, read_only: bool) -> tuple[UUID, str]:
    """Make a key, and its project if that is new. Returns the key's id and the key."""
    key = generate()
    with db.write() as connection:
        values = {"name": name, "read_only": read_only, "sha256": _hash(key)}
        added = sa.insert(keys).values(values | {"project_id": _project(db, connection, project)})
        return connection.execute(added.returning(keys.c.id)).scalar_one(), key


def set_first(db: Database, key: str) -> None:
    """Make this the default project's first key, in place of an earlier one.

    A key that was revoked stays revoked.
    """
    with db.write() as connection:
        project_id = _project(db, connection, DEFAULT_PROJECT)
        lock_project(connection, project_id)
        if connection.scalar(sa.select(keys.c.id).where(keys.c.sha256 == _hash(key))):
            return
        connection.execute(sa.delete(keys).where(keys.c.first, keys.c.revoked_at.is_(None)))
        values = {"name": "first", "first": True, "read_only": False, "sha256": _hash(key)}
        connection.execute(sa.insert(keys).values(values | {"project_id": project_id}))


def find(db: Database, key: str) -> Row | None:
    """The key's row, unless it is unknown or revoked."""
    query = sa.select(keys).where(keys.c.sha256 == _hash(key), keys.c.revoked_at.is_(None))
    with db.read() as connection:
        return connection.execute(query).first()


def every(db: Database) -> list[Row]:
    query = sa.select(keys, projects.c.name.label("project")).join(projects).order_by(keys.c.id)
    with db.read() as connection:
        return list(connection.execute(query))


def revoke(db: Database, id: UUID) -> None:
    revoked_at = sa.func.coalesce(keys.c.revoked_at, now())
    with db.write() as connection:
        revoked = sa.update(keys).where(keys.c.id == id).values(revoked_at=revoked_at)
        if not connection.execute(revoked).rowcount:
            raise NotFoundError("not_found", f"No key has the id {id}. See `fscore keys list`.")


def lock_project(connection: sa.Connection, id: UUID) -> None:
    """Take turns with the project's other uploads, submissions and deletions."""
    row = sa.select(projects.c.id).where(projects.c.id == id)
    connection.execute(row.with_for_update(key_share=True))


def _project(db: Database, connection: sa.Connection, name: str) -> UUID:
    insert = (sqlite if db.sqlite else postgresql).insert(projects)
    connection.execute(insert.values(name=name).on_conflict_do_nothing())
    found = connection.execute(sa.select(projects.c.id).where(projects.c.name == name))
    id: UUID = found.scalar_one()
    return id


def _hash(key: str) -> str:
    # Keys are long and random, so a slow hash would add latency and no safety.
    return hashlib.sha256(key.encode()).hexdigest()
