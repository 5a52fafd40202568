"""Give each request an id, a log line and a timing."""

import logging
import time
from uuid import UUID, uuid4

from prometheus_client import Histogram
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fscore_api.problems import problem

log = logging.getLogger("fscore.api")

_ID_FIELDS = {"datasets": "dataset_id", "models": "model_id"}


class RequestLog:
    """ASGI middleware. It logs a request's route, never its path or query, which users write."""

    def __init__(self, app: ASGIApp, latency: Histogram) -> None:
        self._app, self._latency = app, latency

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id = scope.setdefault("state", {})["request_id"] = uuid4()
        started, answered = time.perf_counter(), False

        async def observe(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = str(request_id)
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
                if message["status"] == 408:
                    headers["Connection"] = "close"
                self._record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            await self._app(scope, receive, observe)
        except ClientDisconnect:
            pass
        except Exception:
            log.exception("request crashed", extra={"request_id": request_id})
            if not answered:
                detail = f"A fault in fscore. The log has it under the request id {request_id}."
                await problem(500, "internal_error", detail)(scope, receive, observe)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in ("GET", "POST", "DELETE") else "other"
        self._latency.labels(method, route, status).observe(seconds)
        state = scope["state"]
        fields = {"request_id": state["request_id"], "method": method, "route": route}
        fields |= {"status": status, "seconds": round(seconds, 4)}
        if caller := state.get("caller"):
            fields["key_id"] = caller.key_id
        if id := subject(scope):
            collection = "jobs" if status == 202 else route.partition("/")[2].partition("/")[0]
            fields[_ID_FIELDS.get(collection, "job_id")] = id
        log.info("request", extra=fields)


def subject(scope: Scope) -> UUID | None:
    """The id of what a request has created, or else of what its path names."""
    try:
        return scope["state"].get("created") or UUID(scope.get("path_params", {}).get("id", ""))
    except ValueError:
        return None
