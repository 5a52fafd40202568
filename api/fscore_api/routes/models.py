"""Models: keep one apart from its table, score patients with it, and evaluate it later."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json
from starlette.datastructures import UploadFile

from fscore.models.scores import MAX_MODEL_BYTES, Scores
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.helper_processes import model_files, submissions
from fscore_api.helper_processes.pool import SharedFile
from fscore_api.http import bodies
from fscore_api.http.bodies import FORM, JSON, Declared
from fscore_api.problems import Refusal, documented
from fscore_api.routes import files
from fscore_api.routes.lifecycle import SUBMISSION_ERRORS, Submitter
from fscore_api.routes.paging import DEFAULT_LIMIT, Cursor, Limit, Search
from fscore_api.schemas import (
    MAX_NAME_LENGTH,
    EvaluateRequest,
    EvaluationJob,
    KeptModel,
    ModelInput,
    ModelRequest,
    ModelSummary,
    Page,
    ScoreRequest,
)
from fscore_store.resources import audit, models
from fscore_store.sql.database import Row

router = guarded_router("/models", "models")

BODIES = (ModelRequest, ScoreRequest)
"""Their routes read them, because FastAPI would parse megabytes on the event loop."""

_Name = Annotated[
    str, Query(max_length=MAX_NAME_LENGTH, description="For a model file that is sent as JSON.")
]
_REQUEST, _ROWS = ({"$ref": f"#/components/schemas/{body.__name__}"} for body in BODIES)
_UPLOAD = {
    "type": "object",
    "properties": {"file": {"type": "string", "format": "binary"}, "name": {"type": "string"}},
    "required": ["file"],
}


def _takes(schemas: dict[str, Any]) -> dict[str, Any]:
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "",
    status_code=201,
    response_model=KeptModel,
    responses=SUBMISSION_ERRORS | documented(400, 409),
    openapi_extra=_takes({JSON: {"anyOf": [_REQUEST, files.MODEL_FILE]}, FORM: _UPLOAD}),
)
async def create_model(
    request: Request, service: TheService, caller: TheCaller, name: _Name = ""
) -> Response:
    """Keep a job's model, or a model file, so that it outlives the job and its table.

    The same model and name give the same `id`. k-NN and SVM are refused: they are patients' rows.
    """
    request.state.slot.leave()  # a slow sender must not hold it, and helpers have their own limit
    is_file = bodies.media_type(request, JSON, FORM) == FORM
    async with (_form_file if is_file else _body_file)(request) as (file, form_name):
        id = await service.helpers.run(model_files.keep, caller, file, name or form_name, is_file)
    request.state.created = id
    model = await run_in_threadpool(models.get, service.db, caller, id)
    return Response(_describe(model), 201, {"Location": f"/models/{id}"}, JSON)


@router.get("")
def list_models(
    service: TheService,
    caller: TheCaller,
    search: Search = "",
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[ModelSummary]:
    """The project's models, newest first, without their columns."""
    rows, more = models.page(service.db, caller, cursor, limit, search)
    return Page[ModelSummary](items=list(map(_summary, rows)), next=more)


@router.get("/{id}", response_model=KeptModel, responses=documented(404))
def get_model(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """A model's hash, its validated score, and the columns that it needs."""
    return Response(_describe(models.get(service.db, caller, id)), media_type=JSON)


@router.get("/{id}/inputs", responses=documented(404))
async def get_model_inputs(id: UUID, service: TheService, caller: TheCaller) -> list[ModelInput]:
    """Its columns with their levels and medians, from which to build a form for one patient."""
    inputs = await service.helpers.run(model_files.inputs, caller, id)
    await run_in_threadpool(audit.record_access, service.db, caller, "read", "model", id)
    return inputs


@router.get("/{id}/file", responses=files.MODEL_RESPONSE | documented(404))
async def get_model_file(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The model file, which `fscore.load_model` and `fscore predict` read."""
    file = await run_in_threadpool(models.file, service.db, caller, id)
    return await files.model(service, caller, "model", id, file)


@router.delete("/{id}", status_code=204, responses=documented(403, 404))
async def delete_model(id: UUID, service: TheService, caller: TheCaller) -> None:
    """Erase a model and its evaluations."""
    await run_in_threadpool(models.delete, service.db, caller, id)
    service.scorer.forget(caller, id)


@router.post(
    "/{id}/score",
    response_model=Scores,
    responses=documented(404, 408, 413, 415),
    openapi_extra=_takes({JSON: _ROWS}),
)
async def score_rows(
    id: UUID, request: Request, service: TheService, caller: TheCaller
) -> Response:
    """Score patients at once. No value is stored or logged, and a read-only key may do this."""
    bodies.media_type(request, JSON)
    request.state.slot.leave()
    body = await bodies.capped(request, service.db.settings.max_json_bytes).body()
    return Response(
        await service.scorer.score(caller, id, body, request.state.slot), media_type=JSON
    )


@router.post(
    "/{id}/evaluate", status_code=202, response_model=EvaluationJob, responses=SUBMISSION_ERRORS
)
async def create_evaluation(
    id: UUID,
    body: Declared[EvaluateRequest],
    service: TheService,
    caller: TheCaller,
    submit: Submitter,
) -> Response:
    """Queue the measuring of performance and drift on a dataset. Follow it under /evaluations."""
    return await submit(
        lambda text: service.helpers.run(submissions.evaluation, caller, id, text), "/evaluations"
    )


@asynccontextmanager
async def _form_file(request: Request) -> AsyncIterator[tuple[SharedFile, str]]:
    """The form's file, and its `name` or else the file's own."""
    limited = bodies.capped(request, MAX_MODEL_BYTES, bodies.FORM_OVERHEAD_BYTES)
    async with limited.form(max_files=1, max_fields=4, max_part_size=2**12) as form:
        file, name = form.get("file"), form.get("name")
        if not isinstance(file, UploadFile) or form.keys() - {"file", "name"}:
            raise Refusal(422, "invalid_request", "Send a model file as `file`, and any `name`.")
        yield SharedFile(file.file), str(name or file.filename or "")


@asynccontextmanager
async def _body_file(request: Request) -> AsyncIterator[tuple[SharedFile, str]]:
    with TemporaryFile() as file:
        async for piece in bodies.capped(request, MAX_MODEL_BYTES).stream():
            await run_in_threadpool(file.write, piece)
        yield SharedFile(file), ""


def _summary(model: Row) -> ModelSummary:
    own = {
        name: value for name, value in model._asdict().items() if name in ModelSummary.model_fields
    }
    return ModelSummary(**own, **json.loads(model.summary))


def _describe(model: Row) -> bytes:
    """A `KeptModel`. There may be thousands of columns, so they stay text."""
    return b'%b,"columns":%b}' % (to_json(_summary(model))[:-1], model.columns.encode())
