"""What jobs, studies and predictions share: submit, list, follow, cancel, fetch and delete."""

import hashlib
import json
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from fscore.schema import Model
from fscore_api.access import TheCaller, TheService
from fscore_api.models import Page, Status
from fscore_api.problems import documented
from fscore_api.routes.paging import DEFAULT_LIMIT, Cursor, Limit
from fscore_store import audit, jobs
from fscore_store.database import Row
from fscore_store.states import Kind, State

MAX_WAIT_SECONDS = 3600
SUBMISSION_ERRORS = documented(403, 404, 413, 415, 429)

_Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Answer when it ends, or after these seconds."),
]
_IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="A repeat of the same request with the same key returns the same work.",
    ),
]


@dataclass
class _Submitter:
    """Queues checked work for the request in hand."""

    request: Request
    response: Response
    service: TheService
    caller: TheCaller
    idempotency_key: _IdempotencyKey = None

    async def __call__(self, work: jobs.Work, body: Model, collection: str) -> dict[str, Any]:
        def submit() -> Row:
            asked = [work.kind, str(work.parent_id), body.model_dump(mode="json")]
            digest = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
            key = self.idempotency_key or None
            return jobs.submit(self.service.db, self.caller, work, digest, key)

        job = await run_in_threadpool(submit)
        self.service.upkeep.wake_workers()
        self.request.state.created = job.id
        self.response.headers["Location"] = f"{collection}/{job.id}"
        return describe(job)


Submitter = Annotated[_Submitter, Depends()]


def describe(job: Row) -> dict[str, Any]:
    """The fields of a `Job`, a `Study` or a `PredictionJob`."""
    own = {"dataset_id": job.dataset_id, "job_id": job.parent_id}
    own["spec"] = job.spec and json.loads(job.spec)
    return {
        "id": job.id,
        "state": job.state,
        "progress": {"runs": job.runs, "finished": min(job.done, job.runs)},
        "error": job.error and json.loads(job.error),
        "created_at": job.created_at,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
    } | {name: value for name, value in own.items() if value}


def add_routes(router: APIRouter, kind: Kind, status: type[Status], result: type[Model]) -> None:
    missing, changing = documented(404), documented(403, 404)
    page: Any = Page.__class_getitem__(status)

    @router.get("", name=f"list_{router.prefix[1:]}", response_model=page)
    def list_all(
        service: TheService,
        caller: TheCaller,
        state: State | None = None,
        limit: Limit = DEFAULT_LIMIT,
        cursor: Cursor = None,
    ) -> object:
        """The project's work of this kind, newest first."""
        rows, more = jobs.page(service.db, caller, kind, state, cursor, limit)
        return {"items": [describe(row) for row in rows], "next": more}

    @router.get("/{id}", name=f"get_{kind}", response_model=status, responses=documented(404, 429))
    async def get(id: UUID, service: TheService, caller: TheCaller, wait: _Wait = 0) -> object:
        """Its state, progress and error."""
        job = await run_in_threadpool(jobs.get, service.db, caller, kind, id)
        if wait and job.finished_at is None:
            with service.watcher.place(caller):
                await service.watcher.news(caller, id, None, wait)
            job = await run_in_threadpool(jobs.get, service.db, caller, kind, id)
        return describe(job)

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
        return Response(document, media_type="application/json")

    @router.post("/{id}/cancel", name=f"cancel_{kind}", response_model=status, responses=changing)
    def cancel(id: UUID, service: TheService, caller: TheCaller) -> object:
        """Stop the work and keep its iterations so far. Work that has ended stays as it is."""
        return describe(jobs.cancel(service.db, caller, kind, id))

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204, responses=changing)
    def delete(id: UUID, service: TheService, caller: TheCaller) -> None:
        """Erase it and all that came of it, running or not. Its datasets stay."""
        jobs.delete(service.db, caller, kind, id)
