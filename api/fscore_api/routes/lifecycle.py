"""What all queued work shares: submit, list, follow, cancel, fetch and delete."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi import Header as HttpHeader
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from fscore.schema import Record
from fscore_api.access import TheCaller, TheService
from fscore_api.helper_processes.submissions import CheckedRequest
from fscore_api.problems import documented
from fscore_api.routes.paging import DEFAULT_LIMIT, Cursor, Limit, Search
from fscore_api.schemas import Page, Status
from fscore_store.resources import audit, job_pages, jobs
from fscore_store.sql.database import Row
from fscore_store.states import JobKind, State

MAX_WAIT_SECONDS = 3600
SUBMISSION_ERRORS = documented(403, 404, 408, 413, 415)

_JSON = "application/json"
_Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Answer when it ends, or after these seconds."),
]
_Reading = Annotated[UUID | None, Query(description="Only work that reads this dataset.")]
_IdempotencyKey = Annotated[
    str | None,
    HttpHeader(
        alias="Idempotency-Key",
        max_length=255,
        description="A repeat of the same request with the same key returns the same work.",
    ),
]


@dataclass
class _Submitter:
    """Checks the bytes of the request in hand, and queues its work."""

    request: Request
    service: TheService
    caller: TheCaller
    idempotency_key: _IdempotencyKey = None

    async def __call__(
        self, check: Callable[[bytes], Awaitable[CheckedRequest]], collection: str
    ) -> Response:
        db, caller = self.service.db, self.caller
        work, digest = await check(await self.request.body())
        key = self.idempotency_key or None
        job = await run_in_threadpool(jobs.submit, db, caller, work, digest, key)
        self.service.periodic_tasks.wake_workers()
        self.request.state.created = job.id
        if job.error:  # of a repeated request. The values in the spec are the caller's own.
            await run_in_threadpool(_audit_shown, self.request, [job])
        return Response(_describe(job), 202, {"Location": f"{collection}/{job.id}"}, _JSON)


Submitter = Annotated[_Submitter, Depends()]


def _describe(job: Row) -> bytes:
    """The `Status` of its kind. The spec may be megabytes, so it stays text."""
    own = {"dataset_id": job.dataset_id, "job_id": job.parent_id, "model_id": job.model_id}
    fields = {
        "id": job.id,
        "state": job.state,
        "progress": {"runs": job.runs, "finished": min(job.done, job.runs)},
        "error": job.error and json.loads(job.error),
        "created_at": job.created_at,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
    } | {name: value for name, value in own.items() if value}
    if job.dataset_id:
        fields["dataset_name"] = job.dataset_name or ""
    if job.kind == "job":
        fields["headline"] = job.headline and json.loads(job.headline)
    text = to_json(fields)
    return b'%b,"spec":%b}' % (text[:-1], job.spec.encode()) if job.spec else text


def _audit_shown(request: Request, shown: list[Row]) -> None:
    request.app.state.disclosures.record(request.state.caller, request.scope["route"].name, shown)


def _show(request: Request, job: Row) -> Response:
    _audit_shown(request, [job])
    return Response(_describe(job), media_type=_JSON)


def add_routes(
    router: APIRouter, kind: JobKind, status: type[Status], result: type[Record]
) -> None:
    missing, changing = documented(404), documented(403, 404)
    page: Any = Page.__class_getitem__(status)

    @router.get("", name=f"list_{router.prefix[1:]}", response_model=page)
    def list_all(
        request: Request,
        service: TheService,
        caller: TheCaller,
        state: State | None = None,
        dataset_id: _Reading = None,
        search: Search = "",
        limit: Limit = DEFAULT_LIMIT,
        cursor: Cursor = None,
    ) -> Response:
        """The project's work of this kind, newest first. Long specs make for shorter pages."""
        wanted = job_pages.Wanted(kind, state, dataset_id, search)
        rows, more = job_pages.page(service.db, caller, wanted, cursor, limit)
        _audit_shown(request, rows)
        items = b",".join(map(_describe, rows))
        return Response(b'{"items":[%b],"next":%b}' % (items, to_json(more)), media_type=_JSON)

    @router.get("/{id}", name=f"get_{kind}", response_model=status, responses=missing)
    async def get(
        id: UUID, request: Request, service: TheService, caller: TheCaller, wait: _Wait = 0
    ) -> Response:
        """Its state, progress and error."""

        def answer(must_have_ended: bool) -> Response | None:
            job = jobs.get(service.db, caller, kind, id)
            return None if must_have_ended and job.finished_at is None else _show(request, job)

        while (response := await run_in_threadpool(answer, wait > 0)) is None:
            request.state.slot.leave()
            with service.watcher.place(caller):
                await service.watcher.news(caller, id, None, wait)
            await request.state.slot.take()
            wait = 0
        return response

    @router.get(
        "/{id}/result",
        name=f"get_{kind}_result",
        response_model=result,
        responses=missing | documented(409),
    )
    def get_result(id: UUID, service: TheService, caller: TheCaller) -> Response:
        """The result, once the state is `succeeded`."""
        document = jobs.document(service.db, caller, kind, id)
        audit.record_access(service.db, caller, "read", kind, id)
        return Response(document, media_type=_JSON)

    @router.post("/{id}/cancel", name=f"cancel_{kind}", response_model=status, responses=changing)
    def cancel(id: UUID, request: Request, service: TheService, caller: TheCaller) -> Response:
        """Stop the work and keep its iterations so far. Work that has ended stays as it is."""
        return _show(request, jobs.cancel(service.db, caller, kind, id))

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204, responses=changing)
    def delete(id: UUID, service: TheService, caller: TheCaller) -> None:
        """Erase it and all that came of it, running or not. Its datasets stay."""
        jobs.delete(service.db, caller, kind, id)
