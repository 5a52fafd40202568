"""The guard on every route with project data: the key, its rights and the body's size."""

import json
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar

import anyio
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic_core import from_json
from starlette.types import Message

from fscore_api.problems import Refusal, documented, unavailable
from fscore_api.service import Service
from fscore_store import keys
from fscore_store.audit import Caller

T = TypeVar("T")

PROMPT_SECONDS = 5
FORM_OVERHEAD_BYTES = 2**16
MAX_JSON_VALUES = 200_000

_bearer = HTTPBearer(scheme_name="key", description="See `fscore keys create`.", auto_error=False)


def guarded_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_GuardedRoute,
        dependencies=[Depends(_bearer)],
        responses=documented(401, 422, 503),
    )


async def promptly(query: Callable[[], T]) -> T:
    """Run a small query, and give up on a database that has frozen."""
    with anyio.move_on_after(PROMPT_SECONDS):
        return await anyio.to_thread.run_sync(query, abandon_on_cancel=True)
    raise unavailable()


class _GuardedRoute(APIRoute):
    """FastAPI reads a body before it runs dependencies, so these checks wrap its handler."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            service = await _service(request)
            request.state.caller = await _authenticate(request, service)
            if self.body_field is None:
                return await handle(request)
            media_type = getattr(self.body_field.field_info, "media_type", "")
            if not request.headers.get("content-type", "").lower().startswith(media_type):
                raise Refusal(415, "wrong_content_type", f"Send Content-Type: {media_type}.")
            settings = service.db.settings
            if media_type != "application/json":
                return await handle(
                    _capped(request, settings.max_upload_bytes, FORM_OVERHEAD_BYTES)
                )
            request = _capped(request, settings.max_json_bytes)
            _check_json(await request.body())
            return await handle(request)

        return guarded


async def _authenticate(request: Request, service: Service) -> Caller:
    given = await _bearer(request)
    if given is None:
        raise Refusal(401, "no_key", "Send an API key in the header `Authorization: Bearer KEY`.")
    key = await promptly(lambda: keys.find(service.db, given.credentials))
    if key is None:
        raise Refusal(401, "bad_key", "The API key is unknown or revoked. Ask for a new one.")
    caller = Caller(key.project_id, key.id, request.state.request_id)
    if key.read_only and request.method not in ("GET", "HEAD"):
        raise Refusal(403, "read_only", "This key is read-only. Use one that may write.")
    return caller


def _capped(request: Request, limit: int, overhead: int = 0) -> Request:
    """The same request, refused as soon as its body is known to be too large."""
    too_large = Refusal(413, "too_large", f"The body is past the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit + overhead:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit + overhead:
            raise too_large
        if message.get("more_body"):
            await anyio.sleep(0.001)  # or a fast upload would keep the event loop to itself
        return message

    return Request(request.scope, receive)


def _check_json(body: bytes) -> None:
    """Unlike FastAPI's parser, this one refuses NaN, broken Unicode and nesting past 200."""
    if body.count(b",") > MAX_JSON_VALUES:  # each faulty value would become an error object
        detail = f"The body has over {MAX_JSON_VALUES:,} values. Name columns by patterns."
        raise Refusal(413, "too_large", detail)
    try:
        from_json(body.decode(json.detect_encoding(body)), allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(422, "invalid_json", f"The body is not valid JSON: {error}.") from None


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
