"""Responses that are files. Each is entered in the audit trail before it is sent."""

from typing import Any
from urllib.parse import quote
from uuid import UUID

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from fscore_api.helper_processes.documents import Report
from fscore_api.service import Service
from fscore_store.resources import audit, jobs
from fscore_store.resources.audit import Caller
from fscore_store.states import JobKind

_NO_SCRIPTS = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
MODEL_FILE = {"type": "object", "description": "A model file.", "additionalProperties": True}
MODEL_RESPONSE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"application/json": {"schema": MODEL_FILE}}}
}


class CSVResponse(Response):
    media_type = "text/csv"


async def export(
    service: Service,
    caller: Caller,
    kind: JobKind,
    id: UUID,
    name: str,
    content: bytes | None = None,
) -> CSVResponse:
    """Send this CSV, or by default the one stored with the result."""
    if content is None:
        content = await run_in_threadpool(jobs.rows, service.db, caller, kind, id)
    await run_in_threadpool(audit.record_access, service.db, caller, "export", kind, id)
    disposition = f'attachment; filename="{name}-{id}.csv"'
    return CSVResponse(content, headers={"Content-Disposition": disposition})


async def model(service: Service, caller: Caller, kind: str, id: UUID, file: bytes) -> Response:
    await run_in_threadpool(audit.record_access, service.db, caller, "export", kind, id)
    disposition = f'attachment; filename="model-{id}.json"'
    return Response(file, 200, {"Content-Disposition": disposition}, "application/json")


async def report(
    service: Service, caller: Caller, kind: JobKind, id: UUID, report: Report
) -> HTMLResponse:
    await run_in_threadpool(audit.record_access, service.db, caller, "read", kind, id)
    name = quote(report.file_name)
    disposition = f'filename="{name}"' if name == report.file_name else f"filename*=utf-8''{name}"
    headers = {
        "Content-Security-Policy": _NO_SCRIPTS,
        "Content-Disposition": f"inline; {disposition}",
    }
    return HTMLResponse(report.page, headers=headers)
