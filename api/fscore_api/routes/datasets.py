"""Upload, list, read and erase tables."""

from collections import Counter
from typing import Annotated, Any
from uuid import UUID

from fastapi import Form, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict

from fscore.tables.profile import ReadOptions
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.helper_processes import uploads
from fscore_api.helper_processes.pool import SharedFile
from fscore_api.http.bodies import Declared, printable, validate
from fscore_api.problems import Refusal, documented
from fscore_api.routes.lifecycle import SUBMISSION_ERRORS
from fscore_api.routes.paging import DEFAULT_LIMIT, Cursor, Limit, Search
from fscore_api.schemas import Dataset, DatasetSummary, Dependents, Page, Sheets
from fscore_store.resources import audit, datasets
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database

router = guarded_router("/datasets", "datasets")


def _blank_examples(schema: dict[str, Any]) -> None:
    """Without these, the form at /docs fills the options with made-up values and sends them."""
    for option in ReadOptions.model_fields:
        schema["properties"][option]["examples"] = [""]


class Upload(ReadOptions):
    """A table, and how to read it. Whatever is left unset is worked out from the file."""

    model_config = ConfigDict(json_schema_extra=_blank_examples)

    file: UploadFile
    """CSV, TSV, Excel, SPSS, Stata, SAS, Parquet or ARFF, also in a gzip or a zip."""


@router.post(
    "", status_code=201, response_model=Dataset, responses=documented(400, 403, 408, 413, 415)
)
async def upload_dataset(
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    request: Request,
    service: TheService,
    caller: TheCaller,
) -> Response:
    """Store a table. The same bytes and options give the same `id`, so a retry is safe.

    A later release that reads those bytes differently stores them as a new dataset.
    """
    if request.query_params.keys() & ReadOptions.model_fields.keys():
        raise Refusal(422, "invalid_request", "Give the options as form fields, not in the URL.")
    if (upload.file.size or 0) > (limit := service.db.settings.max_upload_bytes):
        raise Refusal(413, "too_large", f"The file exceeds the limit of {limit:,} bytes.")
    name = printable(upload.file.filename or "")
    options = ReadOptions(**upload.model_dump(exclude={"file"}))
    file = SharedFile(upload.file.file)
    id = await service.helpers.run(uploads.store, caller, file, name, options)
    return await _created(request, service.db, caller, id)


@router.post("/{id}/reread", status_code=201, response_model=Dataset, responses=SUBMISSION_ERRORS)
async def reread_dataset(
    id: UUID, body: Declared[ReadOptions], request: Request, service: TheService, caller: TheCaller
) -> Response:
    """Store the same file as read with other options, as if it were uploaded with them.

    This dataset stays as it is, with its jobs.
    """
    options = validate(ReadOptions, await request.body())
    dataset = await run_in_threadpool(datasets.get, service.db, caller, id)
    # Both the new columns and a refusal show cells of a file that someone else may have sent.
    await run_in_threadpool(audit.record_access, service.db, caller, "read", "dataset", id)
    new = await service.helpers.run(uploads.store, caller, id, dataset.name, options)
    return await _created(request, service.db, caller, new)


@router.get("")
def list_datasets(
    service: TheService,
    caller: TheCaller,
    search: Search = "",
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> Page[DatasetSummary]:
    """The project's datasets, newest first, without their columns."""
    rows, more = datasets.page(service.db, caller, cursor, limit, search)
    items = [DatasetSummary.model_validate(row, from_attributes=True) for row in rows]
    return Page[DatasetSummary](items=items, next=more)


@router.get("/{id}", response_model=Dataset, responses=documented(404))
def get_dataset(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """A dataset's columns, and how it was read."""
    body = _describe(service.db, caller, id)
    audit.record_access(service.db, caller, "read", "dataset", id)
    return Response(body, media_type="application/json")


@router.get("/{id}/sheets", responses=documented(404))
async def get_dataset_sheets(id: UUID, service: TheService, caller: TheCaller) -> Sheets:
    """The sheets of its workbook, any of which `/reread` takes."""
    sheets = await service.helpers.run(uploads.sheets, caller, id)
    await run_in_threadpool(audit.record_access, service.db, caller, "read", "dataset", id)
    return Sheets(sheets=sheets)


@router.get("/{id}/dependents", responses=documented(404))
def get_dataset_dependents(id: UUID, service: TheService, caller: TheCaller) -> Dependents:
    """What deleting it would erase too. Each list of work takes `?dataset_id=` to name it."""
    counts = Counter(datasets.dependents(service.db, caller, id))
    return Dependents(
        jobs=counts["job"],
        studies=counts["study"],
        predictions=counts["prediction"],
        evaluations=counts["evaluation"],
    )


@router.delete("/{id}", status_code=204, responses=documented(403, 404))
def delete_dataset(id: UUID, service: TheService, caller: TheCaller) -> None:
    """Erase a dataset with all the work that reads it, running or not. Kept models stay."""
    datasets.delete(service.db, caller, id)


async def _created(request: Request, db: Database, caller: Caller, id: UUID) -> Response:
    request.state.created = id
    body = await run_in_threadpool(_describe, db, caller, id)
    return Response(body, 201, {"Location": f"/datasets/{id}"}, "application/json")


def _describe(db: Database, caller: Caller, id: UUID) -> bytes:
    """Join two JSON objects as text: a profile of 50,000 columns is too slow to parse here."""
    summary = DatasetSummary.model_validate(datasets.get(db, caller, id), from_attributes=True)
    head = summary.model_dump_json(exclude={"rows", "sha256"}).encode()
    return head[:-1] + b"," + datasets.content(db, caller, id, "profile")[1:]
