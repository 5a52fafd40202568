"""Assemble the application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from pydantic.json_schema import models_json_schema

from fscore_api import problems, web
from fscore_api.disclosure import Disclosures
from fscore_api.http.downloads import Downloads
from fscore_api.http.prefix import Prefixed
from fscore_api.http.request_log import RequestLog
from fscore_api.http.throttle import Throttle
from fscore_api.metrics import QueueMetrics
from fscore_api.routes import (
    datasets,
    evaluations,
    jobs,
    models,
    predictions,
    progress,
    service_info,
    studies,
)
from fscore_api.schemas import Problem
from fscore_api.service import Service
from fscore_api.settings import HttpSettings

DESCRIPTION = """\
Upload a table to `/datasets`, post its id and the outcome's column to `/jobs`, wait with
`/jobs/{id}?wait=60`, and fetch the panel from `/jobs/{id}/result`. Post the job's id to `/models`
to keep its model, and score patients at `/models/{id}/score`.
"""


def create_app(service: Service, settings: HttpSettings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        service.periodic_tasks.start()
        watching = asyncio.create_task(service.watcher.run())
        yield
        watching.cancel()
        service.periodic_tasks.stop()

    app: FastAPI = FastAPIOffline(
        title="fscore",
        version=version("fscore-service"),
        summary="Feature selection for patient tables.",
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": 4, "max_fields": 32, "max_part_size": 2**12},
        separate_input_output_schemas=False,
        # FastAPI's own tracing would export the text of exceptions, which may quote cells.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service, app.state.settings = service, settings
    app.state.throttle = Throttle()
    app.state.downloads = Downloads(service.db, settings.max_downloads)
    app.state.disclosures = Disclosures(service.db)
    app.state.metrics = metrics = CollectorRegistry()
    metrics.register(QueueMetrics(service))
    ProcessCollector(registry=metrics)
    latency = Histogram(
        "fscore_http_request_seconds",
        "Time until a response starts.",
        ["method", "route", "status"],
        registry=metrics,
    )
    app.add_middleware(Prefixed, root_path=settings.root_path)
    app.add_middleware(RequestLog, latency=latency)
    problems.install(app)
    for resource in (datasets, jobs, predictions, models, evaluations, studies, service_info, web):
        app.include_router(resource.router)
    app.include_router(service_info.probes)
    _add_schemas(app.openapi())  # last: FastAPI keeps this document until a route is added
    return app


def _add_schemas(openapi: dict[str, Any]) -> None:
    """Add the errors, events and bodies that routes name only by reference."""
    _, schemas = models_json_schema(
        [(model, "validation") for model in (Problem, *progress.EVENTS, *models.BODIES)],
        ref_template="#/components/schemas/{model}",
    )
    openapi["components"]["schemas"] = schemas["$defs"] | openapi["components"]["schemas"]
