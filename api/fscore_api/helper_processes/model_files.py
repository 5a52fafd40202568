"""Keep, parse and apply model files. Imports are local, to keep pandas out of an idle API."""

import json
from contextlib import suppress
from uuid import UUID

from pydantic_core import to_json

from fscore.errors import InputError, LimitError
from fscore_api.helper_processes.pool import SharedFile
from fscore_api.http import bodies
from fscore_api.schemas import ModelColumn, ModelInput, ModelRequest, ScoreRequest
from fscore_store.resources import job_models, models
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database
lazy from fscore.models.model import Model

MAX_REQUEST_BYTES = 2**14
"""A longer body is no `ModelRequest`."""
MAX_SCORED_CELLS = 1_000_000
"""Rows times the model's columns: the answer has a flag or a contribution for each."""


def keep(db: Database, caller: Caller, upload: SharedFile, name: str, is_file: bool) -> UUID:
    """`upload` is a model file or, unless `is_file`, may be a `ModelRequest`."""
    content, job_id = upload.read(), None
    if not is_file and _is_request(content):
        request = bodies.validate(ModelRequest, content)
        job_id, name = request.job_id, request.name or name
        content = job_models.file(db, caller, job_id)
    model = Model.from_json(content)
    if model.holds_rows:
        raise InputError(
            "holds_rows",
            "A k-NN or SVM model consists of patients' rows, so it cannot be kept apart from its "
            "table. Score with /jobs/{id}/predict, or run the job with another `classifier`.",
        )
    file = model.file
    summary = {
        "target": file.outcome.name,
        "task": file.outcome.task,
        "time": getattr(file.outcome, "time", None),
        "horizon": file.outcome.heading.get("horizon"),
        "classifier": str(file.provenance.classifier.get("name")),
        "metric": file.metric,
        "validated_score": file.validation.score if file.validation else None,
    }
    columns = [ModelColumn.model_validate(each, from_attributes=True) for each in file.columns]
    shown = json.dumps(summary), to_json(columns).decode()
    new = models.NewModel(bodies.printable(name), str(model.sha256), job_id, *shown, content)
    return models.add(db, caller, new, file.outcome.name)


def load(db: Database, caller: Caller, id: UUID) -> Model:
    """Without the bytes of its file, which scoring does not need."""
    model = Model.from_json(models.file(db, caller, id))
    return Model(model.file, model.sha256)


def inputs(db: Database, caller: Caller, id: UUID) -> list[ModelInput]:
    return [
        ModelInput(
            name=column.name,
            kind=column.kind,
            unit=column.unit,
            levels=[level for level in column.levels if level is not None],
            median=column.distribution.median if column.kind == "numeric" else None,
        )
        for column in load(db, caller, id).file.columns
    ]


def score(db: Database, caller: Caller, id: UUID, body: bytes) -> bytes:
    request = bodies.validate(ScoreRequest, body)
    return score_with(load(db, caller, id), request, db.settings.max_score_rows)


def score_with(model: Model, request: ScoreRequest, max_rows: int) -> bytes:
    limit = min(max_rows, rows_within(MAX_SCORED_CELLS, model))
    if len(request.rows) > limit:
        raise LimitError(
            "too_many_rows",
            f"The request has {len(request.rows):,} rows, and the limit for this model is "
            f"{limit:,}. Send them in several requests.",
        )
    return to_json(model.score(request.rows))


def rows_within(cells: int, model: Model) -> int:
    """At least one, however wide the panel is."""
    return max(1, cells // max(1, len(model.file.columns)))


def _is_request(content: bytes) -> bool:
    with suppress(InputError):  # the model's reader says what is wrong with a broken file
        if len(content) <= MAX_REQUEST_BYTES and isinstance(fields := bodies.parse(content), dict):
            return "format" not in fields
    return False
