"""Models that are kept by themselves: they outlive the job and the table that they came from."""

from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from fscore.errors import LimitError
from fscore_store.errors import NotFoundError
from fscore_store.resources import audit, jobs
from fscore_store.resources.audit import Caller
from fscore_store.resources.keys import lock_project
from fscore_store.sql import keywords, schema
from fscore_store.sql.database import Database, Row
from fscore_store.sql.schema import models, new_id

_BRIEF = [column for column in models.c if column.name not in ("columns", "file")]
_OWNED = (models.c.id == sa.bindparam("model")) & (models.c.project_id == sa.bindparam("project"))
_SIZE = sa.select(models.c.size).where(_OWNED)
_DESCRIPTION = sa.select(*_BRIEF, models.c["columns"]).where(_OWNED)
_FILE = sa.select(models.c.file).where(_OWNED)
_LISTED = sa.select(*_BRIEF).subquery()


class NewModel(NamedTuple):
    """A checked model file, and what the API shows of it."""

    name: str
    sha256: str
    job_id: UUID | None
    summary: str
    columns: str
    file: bytes


def add(db: Database, caller: Caller, model: NewModel, *also_found_by: str) -> UUID:
    """The same model under the same name keeps its id, so that a retry is safe."""
    own = models.c.project_id == caller.project_id
    same = sa.select(models.c.id).where(own).filter_by(sha256=model.sha256, name=model.name)
    with db.write(len(model.file)) as connection:
        lock_project(connection, caller.project_id)
        id: UUID | None = connection.scalar(same)
        if id is None:
            count = connection.execute(sa.select(sa.func.count()).where(own)).scalar_one()
            if count >= (limit := db.settings.max_models):
                raise LimitError(
                    "too_many_models",
                    f"This project has its limit of {limit:,} models. Delete one. "
                    "An operator can raise FSCORE_MAX_MODELS.",
                )
            id = new_id()
            place = {"id": id, "project_id": caller.project_id, "size": len(model.file)}
            words = keywords.fold(model.name, *also_found_by)
            connection.execute(sa.insert(models), model._asdict() | place | {"keywords": words})
        audit.record(connection, caller, "create", "model", id)
    return id


def size(db: Database, caller: Caller, id: UUID) -> int:
    """Of its file, in bytes."""
    with db.read() as connection:
        return int(_find(connection, _SIZE, caller, id).size)


def get(db: Database, caller: Caller, id: UUID) -> Row:
    """All but its file."""
    with db.read() as connection:
        return _find(connection, _DESCRIPTION, caller, id)


def file(db: Database, caller: Caller, id: UUID) -> bytes:
    with db.read() as connection:
        content: bytes = _find(connection, _FILE, caller, id).file
    return content


def page(
    db: Database, caller: Caller, before: UUID | None, limit: int, search: str = ""
) -> tuple[list[Row], UUID | None]:
    """Without their columns and files."""
    found = (_LISTED.c.project_id == caller.project_id) & keywords.match(_LISTED, search)
    return db.page(_LISTED, found, before=before, limit=limit)


def delete(db: Database, caller: Caller, id: UUID) -> None:
    """Erase the model and its evaluations."""

    def deletion(connection: sa.Connection) -> None:
        lock_project(connection, caller.project_id)
        _find(connection, _SIZE, caller, id)
        jobs.condemn(connection, caller, evaluations := schema.jobs.c.model_id == id)
        connection.execute(sa.delete(schema.jobs).where(evaluations))
        connection.execute(sa.delete(models).where(models.c.id == id))
        audit.record(connection, caller, "delete", "model", id)

    db.erase(deletion)
    db.scrub()


def _find(connection: sa.Connection, query: sa.Executable, caller: Caller, id: UUID) -> Row:
    model = connection.execute(query, {"model": id, "project": caller.project_id}).first()
    if model is None:
        raise NotFoundError.of("model", id)
    return model
