"""Uploaded tables: the original bytes, the typed table and its profile."""

import io
from collections.abc import Mapping
from datetime import timedelta
from typing import Literal
from uuid import UUID

import sqlalchemy as sa

from fscore.tables.profile import Profile
from fscore_store import audit, jobs, schema
from fscore_store.audit import Caller
from fscore_store.database import Database, Row
from fscore_store.errors import NotFoundError
from fscore_store.keys import lock_project
from fscore_store.schema import chunks, datasets, inputs, new_id, now

Part = Literal["original", "table", "profile"]

CHUNK_BYTES = 4 * 2**20


def reuse(db: Database, caller: Caller, fingerprint: str) -> Row | None:
    """The project's earlier upload of the same bytes and options. Its retention starts again."""
    with db.write() as connection:
        return _reuse(connection, caller, fingerprint)


def add(
    db: Database,
    caller: Caller,
    fingerprint: str,
    name: str,
    profile: Profile,
    original: bytes,
    table: bytes,
) -> Row:
    """Store a dataset, which appears only once it is whole.

    Each piece has its own transaction, because on SQLite one long write would stall all others.
    """
    parts: Mapping[Part, bytes] = {
        "original": original,
        "table": table,
        "profile": profile.model_dump_json().encode(),
    }
    id = new_id()
    partial = sa.insert(datasets).values(
        id=id,
        project_id=caller.project_id,
        name=name,
        sha256=profile.sha256,
        size=len(original),
        rows=profile.rows,
        n_columns=len(profile.columns),
    )
    with db.write() as connection:
        connection.execute(partial)
    for part, content in parts.items():
        for number, start in enumerate(range(0, len(content), CHUNK_BYTES)):
            piece = {
                "part": part,
                "number": number,
                "content": content[start : start + CHUNK_BYTES],
            }
            with db.write() as connection:
                connection.execute(sa.insert(chunks), piece | {"dataset_id": id})
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        if twin := _reuse(connection, caller, fingerprint):  # uploaded at the same time
            connection.execute(sa.delete(datasets).where(datasets.c.id == id))
            return twin
        whole = sa.update(datasets).where(datasets.c.id == id).values(fingerprint=fingerprint)
        audit.record(connection, caller, "upload", "dataset", id)
        return connection.execute(whole.returning(datasets)).one()


def get(db: Database, caller: Caller, id: UUID) -> Row:
    with db.read() as connection:
        return _find(connection, caller, id)


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    return db.page(datasets, _visible(caller), before=before, limit=limit)


def content(db: Database, caller: Caller, id: UUID, part: Part) -> bytes:
    """Fetched a piece at a time: a driver holds several copies of all that one query returns."""
    pieces = sa.select(chunks.c.number).where(chunks.c.dataset_id == id, chunks.c.part == part)
    whole = io.BytesIO()
    with db.read() as connection:
        for number in sorted(connection.scalars(pieces)):
            piece = pieces.with_only_columns(chunks.c.content).where(chunks.c.number == number)
            whole.write(connection.scalar(piece) or b"")
        _find(connection, caller, id)  # last, to catch a deletion between the pieces
    return whole.getvalue()


def parse_id(text: str) -> UUID:
    """A spec names its datasets by text."""
    try:
        return UUID(text)
    except ValueError:
        raise NotFoundError.of("dataset", repr(text)) from None


def delete(db: Database, caller: Caller, id: UUID) -> None:
    """Erase the dataset and every job, study and prediction that reads it."""
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        _find(connection, caller, id)
        _erase(connection, caller, id)
    db.scrub()


def expire(db: Database) -> None:
    """Erase what broken uploads left, and the datasets past retention that no active job reads."""

    def older(seconds: float) -> sa.ColumnElement[bool]:
        return datasets.c.uploaded_at < now() - timedelta(seconds=seconds)

    due = datasets.c.fingerprint.is_(None) & older(db.settings.helper_seconds)
    if days := db.settings.retention_days:
        in_use = sa.select(inputs.c.dataset_id).join(schema.jobs).where(jobs.ACTIVE)
        due |= (
            datasets.c.fingerprint.is_not(None)
            & older(days * 86_400)
            & datasets.c.id.not_in(in_use)
        )
    expired = sa.select(datasets.c.id, datasets.c.project_id).where(due)
    with db.read() as connection:
        found = connection.execute(expired).all()
    for id, project_id in found:
        with db.write() as connection:
            lock_project(connection, project_id)
            if connection.scalar(expired.where(datasets.c.id == id).with_for_update()):
                _erase(connection, Caller(project_id), id)
        db.scrub()


def _reuse(connection: sa.Connection, caller: Caller, fingerprint: str) -> Row | None:
    same = _visible(caller) & (datasets.c.fingerprint == fingerprint)
    renewed = sa.update(datasets).where(same).values(uploaded_at=now()).returning(datasets)
    if dataset := connection.execute(renewed).first():
        audit.record(connection, caller, "upload", "dataset", dataset.id)
    return dataset


def _visible(caller: Caller) -> sa.ColumnElement[bool]:
    return (datasets.c.project_id == caller.project_id) & datasets.c.fingerprint.is_not(None)


def _erase(connection: sa.Connection, caller: Caller, id: UUID) -> None:
    derived = sa.select(inputs.c.job_id).where(inputs.c.dataset_id == id)
    jobs.erase(connection, caller, schema.jobs.c.id.in_(derived))
    connection.execute(sa.delete(datasets).where(datasets.c.id == id))
    audit.record(connection, caller, "delete", "dataset", id)


def _find(connection: sa.Connection, caller: Caller, id: UUID) -> Row:
    owned = _visible(caller) & (datasets.c.id == id)
    dataset = connection.execute(sa.select(datasets).where(owned)).first()
    if dataset is None:
        raise NotFoundError.of("dataset", id)
    return dataset
