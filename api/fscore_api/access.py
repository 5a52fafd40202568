"""The guard on every route with project data: the key, its rights, and what it may cost."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from fscore_api.http import bodies
from fscore_api.http.downloads import Downloads
from fscore_api.http.request_log import subject
from fscore_api.http.throttle import Throttle
from fscore_api.problems import Refusal, documented, unavailable
from fscore_api.service import Service
from fscore_store.errors import ConflictError
from fscore_store.resources import audit, keys
from fscore_store.resources.audit import Caller

PROMPT_SECONDS = 5
READ_ONLY_POSTS = {"score_rows"}
"""The routes that take a body but change nothing."""

_bearer = HTTPBearer(scheme_name="key", description="See `fscore keys create`.", auto_error=False)


def guarded_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_GuardedRoute,
        dependencies=[Depends(_bearer)],
        responses=documented(401, 422, 429, 503),
    )


async def promptly[T](query: Callable[[], T]) -> T:
    """Run a small query, and give up on a database that has frozen."""
    with anyio.move_on_after(PROMPT_SECONDS):
        return await anyio.to_thread.run_sync(query, abandon_on_cancel=True)
    raise unavailable()


class _GuardedRoute(APIRoute):
    """FastAPI reads a body before it runs dependencies, so these checks wrap its handler."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        body = self.body_field.field_info if self.body_field else None
        media_type: str = getattr(body, "media_type", "")

        async def guarded(request: Request) -> Response:
            service = await _service(request)
            caller = request.state.caller = await _authenticate(request, service)
            if media_type:
                request = _with_body(request, media_type, service)
            if media_type == bodies.JSON:
                await request.body()  # before the slot, which a slow sender must not hold
            elif media_type:
                return await answer(request, service, caller)
            # Checking requests may take long, so a project gets only half of the helpers for it.
            width = max(service.db.settings.max_helpers // (2 if media_type else 1), 1)
            throttle: Throttle = request.app.state.throttle
            async with throttle.take((caller.project_id, self.name), width) as request.state.slot:
                return await answer(request, service, caller)

        async def answer(request: Request, service: Service, caller: Caller) -> Response:
            if media_type == bodies.JSON:
                bodies.check_values(await request.body())
                bodies.parse(await request.body())
            try:
                response = await handle(request)
            except bodies.InvalidBodyError as error:
                raise RequestValidationError(error.faults) from None
            except ConflictError:  # "There is no result" goes on to quote the work's error.
                if id := subject(request.scope):
                    await run_in_threadpool(audit.record_failure_read, service.db, caller, id)
                raise
            downloads: Downloads = request.app.state.downloads
            return await downloads.pace(request, response)

        return guarded


async def _authenticate(request: Request, service: Service) -> Caller:
    given = await _bearer(request)
    if given is None:
        raise Refusal(401, "no_key", "Send an API key in the header `Authorization: Bearer KEY`.")
    key = await promptly(lambda: keys.find(service.db, given.credentials))
    if key is None:
        raise Refusal(401, "bad_key", "The API key is unknown or revoked. Ask for a new one.")
    caller = Caller(key.project_id, key.id, request.state.request_id)
    reads = request.method in ("GET", "HEAD") or request.scope["route"].name in READ_ONLY_POSTS
    if key.read_only and not reads:
        raise Refusal(403, "read_only", "This key is read-only. Use one that may write.")
    return caller


def _with_body(request: Request, media_type: str, service: Service) -> Request:
    bodies.media_type(request, media_type)
    settings = service.db.settings
    if media_type == bodies.JSON:
        return bodies.capped(request, settings.max_json_bytes)
    return bodies.capped(request, settings.max_upload_bytes, bodies.FORM_OVERHEAD_BYTES)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
