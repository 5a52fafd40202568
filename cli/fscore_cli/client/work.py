"""A handle on queued work: follow it, cancel it and fetch what came of it."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from uuid import UUID

import httpx
from httpx_sse import EventSource

from fscore.schema import Record
from fscore_api.schemas import Convergence, IterationEvent, RestartEvent, StateEvent, Status
from fscore_cli.client.connection import Connection, WorkError, parse

Event = IterationEvent | StateEvent | RestartEvent

_EVENTS: dict[str, type[Event]] = {
    "iteration": IterationEvent,
    "state": StateEvent,
    "restart": RestartEvent,
}
_ENDED = ("succeeded", "failed", "cancelled")
_LOST = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError)
_RECONNECT_SECONDS = 0.2
_SILENCE = httpx.Timeout(45, connect=10)
"""A stream that misses three keep-alives is dead."""


@dataclass(frozen=True)
class Work[S: Status, R: Record]:
    """A job, a study, a prediction or an evaluation on the service."""

    id: UUID
    _path: str
    _status: type[S]
    _result: type[R]
    _connection: Connection

    def status(self, wait: float = 0) -> S:
        """Its state and progress, once it has ended or `wait` seconds have passed."""
        timeout = httpx.Timeout(wait + 30, connect=10)
        response = self._connection.send(
            lambda http: http.get(self._path, params={"wait": wait}, timeout=timeout)
        )
        return parse(self._status, response.content)

    def events(self) -> Iterator[Event]:
        """Every event once, from the first to the last state, across lost connections."""
        last = "0"

        def connect(http: httpx.Client) -> httpx.Response:
            url, resume = f"{self._path}/events", {"Last-Event-ID": last}
            request = http.build_request("GET", url, headers=resume, timeout=_SILENCE)
            return http.send(request, stream=True)

        while True:
            with closing(self._connection.send(connect)) as response, suppress(*_LOST):
                for sent in EventSource(response).iter_sse():
                    last = sent.id or last
                    if sent.event in _EVENTS:
                        yield (event := parse(_EVENTS[sent.event], sent.data))
                        if isinstance(event, StateEvent) and event.state in _ENDED:
                            return
            time.sleep(_RECONNECT_SECONDS)

    def convergence(self, run: str | int = 0, after: int = -1) -> Convergence:
        """A run's iterations later than `after`, and its best panel so far, even once cancelled.

        `run` is a label or a number. The panel is not validated. A prediction has no such runs.
        """
        url, params = f"{self._path}/convergence", {"run": str(run), "after": str(after)}
        response = self._connection.send(lambda http: http.get(url, params=params))
        return parse(Convergence, response.content)

    def result(self) -> R:
        """Wait for the end. Work that failed or was cancelled raises a `WorkError`."""
        while (status := self.status(wait=30)).state not in _ENDED:
            pass
        if status.error:
            raise WorkError(status.error.code, status.error.detail)
        if status.state == "cancelled":
            raise WorkError("cancelled", "The work was cancelled on the service.")
        return parse(self._result, self.download("result"))

    def download(self, name: str) -> bytes:
        """A route below it, such as `report`, `model`, `data`, `predictions`, `runs` or `risks`."""
        return self._connection.send(lambda http: http.get(f"{self._path}/{name}")).content

    def cancel(self) -> S:
        response = self._connection.send(lambda http: http.post(f"{self._path}/cancel"))
        return parse(self._status, response.content)
