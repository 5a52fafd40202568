"""Read and validate request bodies within limits of size, time and work."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, TypeVar

import anyio
from fastapi import Request
from pydantic import ValidationError, WrapValidator
from pydantic_core import SchemaValidator, from_json
from starlette.types import Message

from fscore.errors import InputError
from fscore.schema import Record
from fscore_api.problems import MAX_LISTED_ERRORS, Refusal
from fscore_api.schemas import MAX_NAME_LENGTH

JSON, FORM = "application/json", "multipart/form-data"
MAX_JSON_VALUES = 200_000
FORM_OVERHEAD_BYTES = 2**16

_Body = TypeVar("_Body", bound=Record)  # FastAPI does not see through a generic `type` statement
Declared = Annotated[_Body, WrapValidator(lambda given, _validate: given)]
"""A route's body, for OpenAPI alone. FastAPI would validate megabytes on the event loop."""


class InvalidBodyError(InputError):
    """Faulty fields, in a form that a helper can send back."""

    faults: Sequence[dict[str, Any]]


def media_type(request: Request, *allowed: str) -> str:
    """The one of these that the body has, or a refusal."""
    for each in allowed:
        if request.headers.get("content-type", "").lower().startswith(each):
            return each
    raise Refusal(415, "wrong_content_type", f"Send Content-Type: {' or '.join(allowed)}.")


def printable(name: str) -> str:
    """A name that users gave, as it can be stored and shown."""
    return "".join(filter(str.isprintable, name))[:MAX_NAME_LENGTH]


def capped(request: Request, limit: int, overhead: int = 0) -> Request:
    """The same request, refused as soon as its body is known to be too large, or stalls."""
    too_large = Refusal(413, "too_large", f"The body exceeds the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit + overhead:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await _next_piece(request)
        received += len(message.get("body", b""))
        if received > limit + overhead:
            raise too_large
        if message.get("more_body"):
            await anyio.sleep(0.001)  # or a fast upload would keep the event loop to itself
        return message

    return Request(request.scope, receive)


async def _next_piece(request: Request) -> Message:
    with anyio.move_on_after(seconds := request.app.state.settings.stall_seconds):
        return await request.receive()
    detail = f"No more of the body came for {seconds:g} seconds. Send the request again."
    raise Refusal(408, "stalled", detail)


def check_values(body: bytes) -> None:
    """Refuse a body that would take long to parse on the event loop."""
    if max(body.count(b","), body.count(b"[") + body.count(b"{")) > MAX_JSON_VALUES:
        detail = f"The body has over {MAX_JSON_VALUES:,} values. Name columns by patterns."
        raise Refusal(413, "too_large", detail)


def parse(body: bytes) -> Any:
    """Unlike FastAPI's parser, this one refuses NaN, broken Unicode and nesting past 200."""
    try:
        return from_json(body.decode(json.detect_encoding(body)), allow_inf_nan=False)
    except ValueError as error:
        raise InputError("invalid_json", f"The body is not valid JSON: {error}.") from None


def validate[M: Record](model: type[M], body: bytes) -> M:
    try:
        request: M = _validator(model).validate_python(parse(body))
    except ValidationError as error:
        refusal = InvalidBodyError("invalid_request", "The body has faulty fields.")
        faults = error.errors(include_url=False, include_context=False, include_input=False)
        refusal.faults = [
            {**fault, "loc": ("body", *fault["loc"])} for fault in faults[:MAX_LISTED_ERRORS]
        ]
        raise refusal from None
    return request


@cache
def _validator(model: type[Record]) -> SchemaValidator:
    """It stops at a list's or a mapping's first faulty item.

    Each error holds a copy of its path, so a long key over many faulty items would take gigabytes.
    """

    def failing_fast(schema: Any) -> Any:
        if isinstance(schema, list):
            return [failing_fast(each) for each in schema]
        if not isinstance(schema, dict):
            return schema
        copy = {key: failing_fast(each) for key, each in schema.items()}
        return copy | {"fail_fast": True} if schema.get("type") in ("list", "dict") else copy

    return SchemaValidator(failing_fast(model.__pydantic_core_schema__), _use_prebuilt=False)
