"""Uploaded tables: the original bytes, the typed table and its profile."""

import io
from collections.abc import Mapping
from datetime import timedelta
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from fscore.tables.profile import Profile
from fscore_store import audit, jobs, schema
from fscore_store.audit import Caller
from fscore_store.database import Database, Row
from fscore_store.errors import NotFoundError
from fscore_store.keys import lock_project
from fscore_store.schema import chunks, datasets, inputs, now

Part = Literal["original", "table", "profile"]

CHUNK_BYTES = 4 * 2**20


def reuse(db: Database, caller: Caller, fingerprint: str) -> Row | None:
    """The project's earlier upload of the same bytes and options. Its retention starts again."""
    same = (datasets.c.project_id == caller.project_id) & (datasets.c.fingerprint == fingerprint)
    renewed = sa.update(datasets).where(same).values(uploaded_at=now()).returning(datasets)
    with db.write() as connection:
        if dataset := connection.execute(renewed).first():
            audit.record(connection, caller, "upload", "dataset", dataset.id)
        return dataset


def add(
    db: Database,
    caller: Caller,
    fingerprint: str,
    name: str,
    profile: Profile,
    original: bytes,
    table: bytes,
) -> Row:
    parts: Mapping[Part, bytes] = {
        "original": original,
        "table": table,
        "profile": profile.model_dump_json().encode(),
    }
    new = sa.insert(datasets).values(
        project_id=caller.project_id,
        fingerprint=fingerprint,
        name=name,
        sha256=profile.sha256,
        size=len(original),
        rows=profile.rows,
        n_columns=len(profile.columns),
    )
    try:
        with db.write() as connection:
            dataset = connection.execute(new.returning(datasets)).one()
            for part, content in parts.items():
                for number, start in enumerate(range(0, len(content), CHUNK_BYTES)):
                    place = {"dataset_id": dataset.id, "part": part, "number": number}
                    piece = content[start : start + CHUNK_BYTES]
                    connection.execute(sa.insert(chunks), place | {"content": piece})
            audit.record(connection, caller, "upload", "dataset", dataset.id)
            return dataset
    except IntegrityError:
        if twin := reuse(db, caller, fingerprint):  # it was being uploaded at the same time
            return twin
        raise


def get(db: Database, caller: Caller, id: UUID) -> Row:
    with db.read() as connection:
        return _find(connection, caller, id)


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int
) -> tuple[list[Row], UUID | None]:
    return db.page(datasets, datasets.c.project_id == caller.project_id, before=before, limit=limit)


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


def expire(db: Database, days: float) -> int:
    """Erase the datasets last uploaded this long ago, once no work on them is active."""
    in_use = sa.select(inputs.c.dataset_id).join(schema.jobs).where(jobs.ACTIVE)
    expired = sa.select(datasets.c.id, datasets.c.project_id).where(
        datasets.c.uploaded_at < now() - timedelta(days=days), datasets.c.id.not_in(in_use)
    )
    with db.read() as connection:
        found = connection.execute(expired).all()
    for id, project_id in found:
        with db.write() as connection:
            lock_project(connection, project_id)
            if connection.scalar(expired.where(datasets.c.id == id).with_for_update()):
                _erase(connection, Caller(project_id), id)
    if found:
        db.scrub()
    return len(found)


def _erase(connection: sa.Connection, caller: Caller, id: UUID) -> None:
    derived = sa.select(inputs.c.job_id).where(inputs.c.dataset_id == id)
    jobs.erase(connection, caller, schema.jobs.c.id.in_(derived))
    connection.execute(sa.delete(datasets).where(datasets.c.id == id))
    audit.record(connection, caller, "delete", "dataset", id)


def _find(connection: sa.Connection, caller: Caller, id: UUID) -> Row:
    owned = (datasets.c.id == id) & (datasets.c.project_id == caller.project_id)
    dataset = connection.execute(sa.select(datasets).where(owned)).first()
    if dataset is None:
        raise NotFoundError.of("dataset", id)
    return dataset
