"""A job's or a study's iterations: as a stream of events, and as one run's convergence."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi import Header as HttpHeader
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from fscore.result import Point
from fscore_api.access import TheCaller, TheService
from fscore_api.helper_processes import documents
from fscore_api.problems import documented
from fscore_api.schemas import Convergence, IterationEvent, RestartEvent, StateEvent
from fscore_api.service import Service
from fscore_store.errors import UNAVAILABLE
from fscore_store.resources import audit, events, jobs
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row
from fscore_store.states import JobKind

EVENTS = (IterationEvent, StateEvent, RestartEvent)
BATCH = 500
KEEPALIVE_SECONDS = 15

_Run = Annotated[
    str | None,
    Query(pattern=r"^[^\x00]*$", description="A run's label or number. The default is the first."),
]
_After = Annotated[int, Query(ge=-1, lt=2**31, description="Only iterations later than this.")]
_LastEventId = Annotated[
    int, HttpHeader(alias="Last-Event-ID", ge=0, lt=2**53, description="Resume after this event.")
]
_EVENT_DATA = {"anyOf": [{"$ref": f"#/components/schemas/{each.__name__}"} for each in EVENTS]}
_STREAM = {
    "description": "Events, whose ids rise.",
    "content": {
        "text/event-stream": {
            "itemSchema": {
                "type": "object",
                "properties": {
                    "id": {"type": "string"},
                    "event": {"enum": ["iteration", "state", "restart"]},
                    "data": {
                        "type": "string",
                        "contentMediaType": "application/json",
                        "contentSchema": _EVENT_DATA,
                    },
                },
            }
        }
    },
}


async def _stream_place(service: TheService, caller: TheCaller) -> AsyncIterator[None]:
    with service.watcher.place(caller):
        yield


def add_events(router: APIRouter, kind: JobKind) -> None:
    @router.get(
        "/{id}/events",
        name=f"stream_{kind}_events",
        response_class=Response,
        responses={200: _STREAM} | documented(404),
        dependencies=[Depends(_stream_place)],
    )
    def stream(
        id: UUID, service: TheService, caller: TheCaller, last: _LastEventId = 0
    ) -> Response:
        """Server-sent events from the start: `state`, every run's `iteration`, and `restart`.

        If the stream closes before the last state, reconnect with `Last-Event-ID`.
        """
        jobs.get(service.db, caller, kind, id)
        unbuffered = {"X-Accel-Buffering": "no"}
        return EventSourceResponse(_follow(service, caller, id, last), headers=unbuffered)


def add_convergence(router: APIRouter, kind: JobKind) -> None:
    other_formats = {name: {"schema": {"type": "string"}} for name in ("text/csv", "image/svg+xml")}

    @router.get(
        "/{id}/convergence",
        name=f"get_{kind}_convergence",
        response_model=Convergence,
        responses={200: {"content": other_formats}} | documented(404),
    )
    async def convergence(
        id: UUID,
        request: Request,
        service: TheService,
        caller: TheCaller,
        run: _Run = None,
        after: _After = -1,
        format: Literal["json", "csv", "svg"] = "json",
    ) -> Convergence | Response:
        """One run's iterations so far and, in JSON, its best panel, which is not validated.

        A job's first run is `final`, which chooses the panel.
        """
        job = await run_in_threadpool(jobs.get, service.db, caller, kind, id)
        if format == "svg":
            chart = await service.helpers.run(documents.convergence_chart, job, run, after)
            return Response(chart, media_type="image/svg+xml")
        label, points, panel = await run_in_threadpool(
            events.convergence, service.db, job, run, after
        )
        if format == "csv":
            rows = [Point.model_fields, *(vars(point).values() for point in points)]
            text = "".join(",".join(map(str, row)) + "\r\n" for row in rows)
            return Response(text, media_type="text/csv")
        if panel:
            await run_in_threadpool(request.app.state.disclosures.record_panel, caller, job)
        return Convergence(run=label, points=points, best_panel=panel)


async def _follow(service: Service, caller: Caller, id: UUID, after: int) -> AsyncIterator[bytes]:
    """Holds no connection between batches, and outlasts an outage of the database."""
    while True:
        match await service.watcher.news(caller, id, after, KEEPALIVE_SECONDS):
            case "events":
                batch, after = await run_in_threadpool(_batch, service.db, caller, id, after)
                yield batch
            case "none":
                yield KEEPALIVE_COMMENT
            case _:
                return


def _batch(db: Database, caller: Caller, id: UUID, after: int) -> tuple[bytes, int]:
    try:
        rows = events.since(db, id, after, BATCH)
        if any(row.error for row in rows):
            audit.record_failure_read(db, caller, id)
    except UNAVAILABLE:
        rows = []
    batch = (format_sse_event(data_str=_data(row), event=row.kind, id=str(row.id)) for row in rows)
    return b"".join(batch), rows[-1].id if rows else after


def _data(row: Row) -> str:
    if row.kind == "state":
        return StateEvent(
            state=row.state, error=row.error and json.loads(row.error)
        ).model_dump_json()
    if row.kind == "restart":
        return RestartEvent(run=row.label).model_dump_json()
    point = {name: getattr(row, name) for name in Point.model_fields}
    return IterationEvent(run=row.label, **point).model_dump_json()
