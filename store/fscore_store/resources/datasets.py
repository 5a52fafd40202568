"""Uploaded tables: the original bytes, the typed table and its profile."""

import io
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal
from uuid import UUID

import sqlalchemy as sa

from fscore.tables.profile import Profile, ReadOptions
from fscore_store.errors import FAULTS, NotFoundError
from fscore_store.resources import audit, jobs
from fscore_store.resources.audit import Caller
from fscore_store.resources.keys import lock_project
from fscore_store.sql import keywords, schema
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import chunks, datasets, inputs, new_id, now
lazy from fscore.tables.table import Table

Part = Literal["original", "table", "profile", "options"]

CHUNK_BYTES = 4 * 2**20

# A hidden dataset is being stored or being erased. With this date, `expire` finishes an erasure.
_HIDDEN = datasets.c.fingerprint.is_(None)
_DOOMED = {"fingerprint": None, "uploaded_at": datetime(2000, 1, 1, tzinfo=UTC)}
_DUE = datasets.c.uploaded_at == _DOOMED["uploaded_at"]


def reuse(db: Database, caller: Caller, fingerprint: str) -> Row | None:
    """The project's earlier upload of the same bytes and options. Its retention starts again."""
    with db.write() as connection:
        return _reuse(connection, caller, fingerprint)


def readings(db: Database, caller: Caller, upload: str) -> list[Row]:
    """The datasets that different releases made of one upload: their fingerprints start alike."""
    same = _visible(caller) & datasets.c.fingerprint.startswith(upload)
    with db.read() as connection:
        return list(connection.execute(sa.select(datasets).where(same)))


def add(
    db: Database,
    caller: Caller,
    fingerprint: str,
    name: str,
    profile: Profile,
    original: bytes,
    table: bytes,
    options: ReadOptions,
) -> Row:
    """Store a dataset, which appears only once it is whole.

    Each piece has its own transaction, because on SQLite one long write would stall all others.
    """
    parts: Mapping[Part, bytes] = {
        "original": original,
        "table": table,
        "profile": profile.model_dump_json().encode(),
        "options": options.model_dump_json().encode(),
    }
    description = {
        "project_id": caller.project_id,
        "name": name,
        "keywords": keywords.fold(name),
        "sha256": profile.sha256,
        "size": len(original),
        "rows": profile.rows,
        "n_columns": len(profile.columns),
    }
    while True:
        id, dataset = new_id(), None
        with db.write() as connection:
            connection.execute(sa.insert(datasets), description | {"id": id})
        try:
            dataset = _fill(db, caller, id, fingerprint, parts)
            return dataset
        except NotFoundError:
            continue  # the deletion of an earlier upload of this file took our pieces too
        finally:
            if dataset is None or dataset.id != id:
                with suppress(*FAULTS):  # `expire` will do it
                    _purge(db, datasets.c.id == id)


def get(db: Database, caller: Caller, id: UUID) -> Row:
    with db.read() as connection:
        return _find(connection, caller, id)


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int, search: str = ""
) -> tuple[list[Row], UUID | None]:
    found = _visible(caller) & keywords.match(datasets, search)
    return db.page(datasets, found, before=before, limit=limit)


def dependents(db: Database, caller: Caller, id: UUID) -> dict[str, int]:
    """How much work of each kind reads the dataset, and so would be erased with it."""
    kind = schema.jobs.c.kind
    counts = sa.select(kind, sa.func.count()).where(jobs.reading(id)).group_by(kind)
    with db.read() as connection:
        _find(connection, caller, id)
        return dict(connection.execute(counts).all())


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


def profile(db: Database, caller: Caller, id: UUID) -> Profile:
    return Profile.model_validate_json(content(db, caller, id, "profile"))


def table(db: Database, caller: Caller, id: UUID) -> Table:
    return Table.load(content(db, caller, id, "table"))


def read_options(db: Database, caller: Caller, id: UUID) -> ReadOptions:
    """Those that were given with the upload, for reading its original bytes again."""
    if given := content(db, caller, id, "options"):
        return ReadOptions.model_validate_json(given)
    # An older dataset has only what was found, and its decimal mark was found from all rows.
    found = profile(db, caller, id).read
    return ReadOptions(**found.model_dump(include=ReadOptions.model_fields.keys() - {"decimal"}))


def profile_bytes(db: Database, caller: Caller, id: UUID) -> int:
    """0 if the project has no such dataset."""
    size = sa.select(sa.func.sum(sa.func.length(chunks.c.content))).join(datasets)
    which = datasets.c.id == id, datasets.c.project_id == caller.project_id
    with db.read() as connection:
        return connection.scalar(size.where(*which, chunks.c.part == "profile")) or 0


def parse_id(text: str) -> UUID:
    """A spec names its datasets by text."""
    try:
        return UUID(text)
    except ValueError:
        raise NotFoundError.of("dataset", repr(text)) from None


def delete(db: Database, caller: Caller, id: UUID) -> None:
    """Erase the dataset and all the work that reads it. Models that were kept stay."""

    def hide(connection: sa.Connection) -> None:
        lock_project(connection, caller.project_id)
        _condemn(connection, caller, _find(connection, caller, id))

    db.erase(hide)
    _purge(db, (datasets.c.project_id == caller.project_id) & _DUE)


def expire(db: Database) -> None:
    """Erase what broken uploads and deletions left, and idle datasets that are past retention."""

    def older(seconds: float) -> sa.ColumnElement[bool]:
        return datasets.c.uploaded_at < now() - timedelta(seconds=seconds)

    if days := db.settings.retention_days:
        in_use = sa.select(inputs.c.dataset_id).join(schema.jobs).where(jobs.ACTIVE)
        due = ~_HIDDEN & older(days * 86_400) & datasets.c.id.not_in(in_use)
        with db.read() as connection:
            found = connection.execute(sa.select(datasets).where(due)).all()

        def hide(dataset: Row, connection: sa.Connection) -> None:
            lock_project(connection, dataset.project_id)
            still = sa.select(datasets.c.id).where(due, datasets.c.id == dataset.id)
            if connection.scalar(still.with_for_update()):
                _condemn(connection, Caller(dataset.project_id), dataset)

        for dataset in found:
            db.erase(partial(hide, dataset))
    _purge(db, older(db.settings.helper_seconds))


def _fill(
    db: Database, caller: Caller, id: UUID, fingerprint: str, parts: Mapping[Part, bytes]
) -> Row:
    """Store the pieces of a hidden dataset and show it, unless it has a twin by then."""
    this = datasets.c.id == id

    def hold(connection: sa.Connection) -> None:
        if not connection.scalar(sa.select(datasets.c.id).where(this, ~_DUE).with_for_update()):
            raise NotFoundError.of("dataset", id)

    for part, content in parts.items():
        for number, start in enumerate(range(0, len(content), CHUNK_BYTES)):
            piece = content[start : start + CHUNK_BYTES]
            with db.write(len(piece)) as connection:
                hold(connection)
                place = {"dataset_id": id, "part": part, "number": number}
                connection.execute(sa.insert(chunks), place | {"content": piece})
    with db.write() as connection:
        lock_project(connection, caller.project_id)
        if twin := _reuse(connection, caller, fingerprint):  # uploaded at the same time
            return twin
        hold(connection)
        connection.execute(sa.update(datasets).where(this).values(fingerprint=fingerprint))
        audit.record(connection, caller, "upload", "dataset", id)
        return _find(connection, caller, id)


def _reuse(connection: sa.Connection, caller: Caller, fingerprint: str) -> Row | None:
    same = _visible(caller) & (datasets.c.fingerprint == fingerprint)
    if not connection.execute(sa.update(datasets).where(same).values(uploaded_at=now())).rowcount:
        return None
    dataset = connection.execute(sa.select(datasets).where(same)).one()
    audit.record(connection, caller, "upload", "dataset", dataset.id)
    return dataset


def _visible(caller: Caller) -> sa.ColumnElement[bool]:
    return (datasets.c.project_id == caller.project_id) & ~_HIDDEN


def _condemn(connection: sa.Connection, caller: Caller, dataset: Row) -> None:
    """Hide a dataset for `_purge`, with any copy that a broken upload of its file has left."""
    jobs.condemn(connection, caller, jobs.reading(dataset.id))
    copies = _HIDDEN & (datasets.c.sha256 == dataset.sha256)
    doomed = (datasets.c.project_id == caller.project_id) & (copies | (datasets.c.id == dataset.id))
    connection.execute(sa.update(datasets).where(doomed).values(_DOOMED))
    audit.record(connection, caller, "delete", "dataset", dataset.id)


def _purge(db: Database, which: sa.ColumnElement[bool]) -> None:
    """Remove hidden datasets and their jobs, in steps that need little disk and stall nobody."""

    def step(project_id: UUID, statement: sa.Executable, connection: sa.Connection) -> None:
        lock_project(connection, project_id)
        connection.execute(statement)

    with db.read() as connection:
        found = connection.execute(sa.select(datasets).where(_HIDDEN, which)).all()
    for dataset in found:
        this = datasets.c.id == dataset.id
        doom = sa.update(datasets).where(this, _HIDDEN).values(_DOOMED)
        db.erase(partial(step, dataset.project_id, doom))
        for deletion in _deletions(db, dataset.id):
            db.erase(partial(step, dataset.project_id, deletion))
    if found:
        db.scrub()


def _deletions(db: Database, id: UUID) -> list[sa.Delete]:
    this, its = datasets.c.id == id, chunks.c.dataset_id == id
    with db.read() as connection:
        if not connection.scalar(sa.select(datasets.c.id).where(this, _DUE)):
            return []  # its upload has finished after all
        derived = connection.scalars(sa.select(schema.jobs.c.id).where(jobs.reading(id))).all()
        pieces = connection.execute(sa.select(chunks.c.part, chunks.c.number).where(its)).all()
    return [
        *(sa.delete(schema.jobs).where(schema.jobs.c.id == job) for job in derived),
        *(sa.delete(chunks).where(its).filter_by(**piece._asdict()) for piece in pieces),
        sa.delete(datasets).where(this),
    ]


def _find(connection: sa.Connection, caller: Caller, id: UUID) -> Row:
    owned = _visible(caller) & (datasets.c.id == id)
    dataset = connection.execute(sa.select(datasets).where(owned)).first()
    if dataset is None:
        raise NotFoundError.of("dataset", id)
    return dataset
