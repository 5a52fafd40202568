"""Projects and their API keys. Only a key's hash is stored."""

import hashlib
import secrets
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from fscore.errors import InputError
from fscore_store.errors import NotFoundError
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import datasets, inputs, jobs, keys, models, new_id, now, projects

DEFAULT_PROJECT = "default"
MIN_LENGTH = 16

_DESCRIBED = sa.select(keys, projects.c.name.label("project")).join(projects)
_FIRST = keys.c.first & keys.c.revoked_at.is_(None)


def generate() -> str:
    return f"fsk_{secrets.token_urlsafe(32)}"


def create(db: Database, project: str, name: str, read_only: bool) -> tuple[UUID, str]:
    """Make a key, and its project if that is new. Returns the key's id and the key."""
    id, key = new_id(), generate()
    with db.write() as connection:
        values = {"id": id, "name": name, "read_only": read_only, "sha256": _hash(key)}
        project_id = _project(db, connection, project)
        connection.execute(sa.insert(keys).values(values | {"project_id": project_id}))
    return id, key


def set_first(db: Database, key: str) -> None:
    """Make this the default project's first key, and revoke the one that it replaces.

    A key that was revoked stays revoked.
    """
    if len(key) < MIN_LENGTH:
        raise InputError(
            "short_key",
            f"The first key has under {MIN_LENGTH} characters, so it could be guessed. "
            "Set FSCORE_API_KEY to the output of `openssl rand -hex 24`.",
        )
    if find(db, key):  # with no write, so that the service can start on a full disk
        return
    with db.write() as connection:
        project_id = _project(db, connection, DEFAULT_PROJECT)
        lock_project(connection, project_id)
        if connection.scalar(sa.select(keys.c.id).where(keys.c.sha256 == _hash(key))):
            return
        connection.execute(sa.update(keys).where(_FIRST).values(revoked_at=now()))
        values = {"name": "first", "first": True, "read_only": False, "sha256": _hash(key)}
        connection.execute(sa.insert(keys).values(values | {"project_id": project_id}))


def was_replaced(db: Database, key: str) -> bool:
    """Whether this key is revoked, and another first key is in force."""
    revoked = sa.exists().where(keys.c.sha256 == _hash(key), keys.c.revoked_at.is_not(None))
    with db.read() as connection:
        return all(connection.scalar(sa.select(q)) for q in (revoked, sa.exists().where(_FIRST)))


def find(db: Database, key: str) -> Row | None:
    """The key's row, unless it is unknown, revoked or too short to be safe."""
    if len(key) < MIN_LENGTH:
        return None
    query = sa.select(keys).where(keys.c.sha256 == _hash(key), keys.c.revoked_at.is_(None))
    with db.read() as connection:
        return connection.execute(query).first()


def may_still_read(db: Database, caller: Caller, id: UUID | None) -> bool:
    """Whether the key is not revoked, and the dataset, model or work with this id not deleted."""
    query = sa.select(keys.c.id).where(keys.c.id == caller.key_id, keys.c.revoked_at.is_(None))
    if id:
        whole = datasets.c.fingerprint.is_not(None)
        dataset = sa.exists().where(datasets.c.id == id, whole)
        model = sa.exists().where(models.c.id == id)
        hidden_input = (
            sa.select(inputs).join(datasets).where(inputs.c.job_id == id, ~whole).exists()
        )
        query = query.where(dataset | model | (sa.exists().where(jobs.c.id == id) & ~hidden_input))
    with db.read() as connection:
        return connection.scalar(query) is not None


def own(db: Database, caller: Caller) -> Row:
    with db.read() as connection:
        return connection.execute(_DESCRIBED.where(keys.c.id == caller.key_id)).one()


def every(db: Database) -> list[Row]:
    with db.read() as connection:
        return list(connection.execute(_DESCRIBED.order_by(keys.c.id)))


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
