"""The service itself: probes, metrics, the key, the audit trail and the list of algorithms."""

import shutil
import tempfile

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from fscore import spec
from fscore_api.access import TheCaller, TheService, guarded_router, promptly
from fscore_api.problems import documented, refusal
from fscore_api.routes.paging import DEFAULT_LIMIT, Cursor, Limit
from fscore_api.schemas import AuditEntry, Health, Key, Page
from fscore_store.errors import StorageError, TemporaryFolderError
from fscore_store.resources import audit, keys

MIN_TEMPORARY_BYTES = 2**20

probes = APIRouter(tags=["service"])
router = guarded_router("", "service")


@probes.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health()


@probes.get("/readyz", responses=documented(503))
async def get_readiness(request: Request, service: TheService) -> Health:
    """The database and the temporary folder can be written. Without the broker, jobs just wait."""
    try:
        await promptly(service.db.check)
        if shutil.disk_usage(tempfile.gettempdir()).free < MIN_TEMPORARY_BYTES:
            raise TemporaryFolderError
    except StorageError as fault:
        raise refusal(request, fault, 503) from None
    return Health()


@router.get("/key")
def get_key(service: TheService, caller: TheCaller) -> Key:
    """The project of the key that asks, and what that key may do."""
    key = keys.own(service.db, caller)
    return Key(
        id=key.id,
        name=key.name,
        project=key.project,
        read_only=key.read_only,
        max_upload_bytes=service.db.settings.max_upload_bytes,
    )


@router.get("/algorithms")
def list_algorithms() -> list[spec.AlgorithmInfo]:
    """Each algorithm's name, summary and parameter schema."""
    return spec.algorithms()


@router.get("/audit")
def list_audit_entries(
    service: TheService, caller: TheCaller, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None
) -> Page[AuditEntry]:
    """Who in this project uploaded, ran, read, exported, cancelled and deleted what."""
    rows, more = audit.page(service.db, caller, cursor, limit)
    items = [AuditEntry.model_validate(row, from_attributes=True) for row in rows]
    return Page[AuditEntry](items=items, next=more)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics of the whole service. They name no project, dataset or job."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)
