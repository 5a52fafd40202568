"""Turn every refusal into an RFC 9457 problem document, and describe those in OpenAPI."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from fscore.errors import InputError, LimitError, SheetError
from fscore_api.schemas import FieldError, Problem
from fscore_store.errors import (
    FAULTS,
    NO_ROOM,
    ConflictError,
    DiskFullError,
    NotFoundError,
    QuotaError,
    StorageError,
    TemporaryFolderError,
    UnavailableError,
)

log = logging.getLogger("fscore.api")

MEDIA_TYPE = "application/problem+json"
MAX_LISTED_ERRORS = 10

_STATUS = {
    InputError: 422,
    LimitError: 422,
    NotFoundError: 404,
    ConflictError: 409,
    QuotaError: 429,
    StorageError: 500,
    DiskFullError: 507,
    TemporaryFolderError: 507,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "2"},
}
_MEANINGS = {
    400: "The body is malformed.",
    401: "The key is missing, unknown or revoked.",
    403: "The key is read-only.",
    404: "The key's project has no such thing.",
    408: "The body stopped arriving.",
    409: "There is no result, or not yet.",
    413: "The body exceeds the size limit.",
    415: "The body has the wrong content type.",
    422: "The request cannot be carried out. `detail` says why, and how to fix it.",
    429: "The project is at one of its limits. Try again after `Retry-After` seconds.",
    503: "The database is unavailable, or the service is restarting. See `Retry-After`.",
    507: "The database's disk or the server's temporary folder is full.",
}


class Refusal(HTTPException):
    """A refusal that belongs to HTTP rather than to the library or the store."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, detail)
        self.code = code


def unavailable() -> UnavailableError:
    return UnavailableError("It did not answer in time.")


def refusal(request: Request, fault: Exception, status: int | None = None) -> Refusal:
    """Log one of the store's faults, and make its answer."""
    ids = {"request_id": request.state.request_id, "cause": str(fault)}
    if isinstance(fault, StorageError):
        log.error("a request met a fault", extra=ids | {"code": fault.code})
        return Refusal(status or _STATUS[type(fault)], fault.code, str(fault))
    log.warning("the database is unavailable", extra=ids | {"code": "unavailable"})
    return Refusal(503, "unavailable", "The database is unavailable. Try again shortly.")


def problem(
    status: int,
    code: str,
    detail: str,
    errors: Sequence[FieldError] = (),
    headers: Mapping[str, str] | None = None,
    sheets: Sequence[str] = (),
) -> Response:
    lists = {"errors": list(errors), "sheets": list(sheets)}
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, code=code, **lists
    )
    return Response(body.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, for the refusals that it can give."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    statuses += (507,) * (503 in statuses)  # whatever uses the database may find it full
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def install(app: FastAPI) -> None:
    for kind in (InputError, HTTPException, RequestValidationError, OSError, *FAULTS):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    # A request writes only temporary files. FastAPI reports the failure of an upload's as a 400.
    cause = error.__cause__ if isinstance(error, HTTPException) else error
    if isinstance(cause, OSError) and cause.errno in NO_ROOM:
        error = TemporaryFolderError()
    if isinstance(error, FAULTS):
        error = refusal(request, error)
    match error:
        case SheetError():
            return problem(422, error.code, error.message, sheets=error.sheets)
        case InputError():
            return problem(_STATUS.get(type(error), 422), error.code, error.message)
        case Refusal():
            return problem(error.status_code, error.code, error.detail)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            detail = f"{error.detail.rstrip('.')}. The routes are described at /docs."
            return problem(
                error.status_code, code, detail, headers=_allow(request) or error.headers
            )
        case RequestValidationError():
            return _invalid(error.errors())
    raise error


def _allow(request: Request) -> dict[str, str]:
    """Every method of the path. Starlette's own 405 lists those of its first route only."""
    path = getattr(request.scope.get("route"), "path", None)
    methods = request.app.openapi()["paths"].get(path)
    return {"Allow": ", ".join(methods).upper()} if methods else {}


def _invalid(faults: Sequence[Any]) -> Response:
    if any(fault["loc"][0] == "path" for fault in faults):
        return problem(404, "not_found", "The id in the path is not a UUID, so nothing has it.")
    errors = [
        FieldError(
            field=".".join(map(str, fault["loc"][1:] or fault["loc"]))[:200],
            message="Unknown field. Remove it, or check its spelling at /docs"
            if fault["type"] == "extra_forbidden"
            else fault["msg"].removeprefix("Value error, ")[:1000],
        )
        for fault in faults[:MAX_LISTED_ERRORS]
    ]
    detail = " ".join(f"{error.field}: {error.message.rstrip('.')}." for error in errors)
    return problem(422, "invalid_request", detail, errors)
