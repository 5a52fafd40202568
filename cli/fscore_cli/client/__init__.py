"""A typed client of the HTTP service."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar
from uuid import UUID, uuid4

import httpx
from httpx_sse import EventSource
from pydantic_core import to_jsonable_python

from fscore.result import Prediction, Result
from fscore.schema import Record
from fscore.spec import Spec
from fscore.studies.result import StudyResult
from fscore.studies.spec import StudySpec
from fscore.tables.profile import ReadOptions
from fscore_api.schemas import (
    Convergence,
    Dataset,
    IterationEvent,
    Job,
    PredictionJob,
    RestartEvent,
    StateEvent,
    Status,
    Study,
)
from fscore_cli.client.connection import Connection, ServiceError, WorkError, parse, service_url
from fscore_cli.client.credentials import key_for

if TYPE_CHECKING:
    from fscore.tables.sources import Source

__all__ = ["Client", "Event", "ServiceError", "Work", "WorkError"]

S = TypeVar("S", bound=Status)
R = TypeVar("R", bound=Record)
Id = UUID | str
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
class Work(Generic[S, R]):
    """A job, a study or a prediction on the service."""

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
        """A route below it, such as `report`, `data`, `predictions`, `runs` or `risks`."""
        return self._connection.send(lambda http: http.get(f"{self._path}/{name}")).content

    def cancel(self) -> S:
        response = self._connection.send(lambda http: http.post(f"{self._path}/cancel"))
        return parse(self._status, response.content)


class Client:
    """Calls one service. Passing failures are retried for `retry_seconds`.

    The default `key` is `FSCORE_API_KEY`, or for the embedded service the one in its data folder.
    """

    def __init__(self, url: str, key: str | None = None, *, retry_seconds: float = 120) -> None:
        address = service_url(url)
        self.connection = Connection(address, key or key_for(address), retry_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.http.close()

    def upload(
        self,
        table: "Source",
        options: ReadOptions | None = None,
        name: str = "table",
    ) -> Dataset:
        """Store whatever `fscore.select` reads. A path keeps its own name."""
        if isinstance(table, PathLike | str):
            name, table = Path(table).name, Path(table).read_bytes()
        elif not isinstance(table, bytes):
            from fscore.tables.formats.frames import frame_bytes
            from fscore.tables.limits import Limits
            from fscore.tables.sources import load

            loaded = load(table, Limits())
            table = loaded if isinstance(loaded, bytes) else frame_bytes(loaded)
        form = options.model_dump(exclude_none=True) if options else {}
        files = {"file": (name, table)}
        response = self.connection.send(lambda http: http.post("datasets", data=form, files=files))
        return parse(Dataset, response.content)

    def submit(
        self, dataset_id: Id, spec: Spec | Mapping[str, Any], idempotency_key: str | None = None
    ) -> Work[Job, Result]:
        """Queue a job. With a key of your own, even a rerun of your program queues it once."""
        body = to_jsonable_python(spec) | {"dataset_id": dataset_id}
        return self.job(self._post("jobs", body, idempotency_key, Job))

    def submit_study(
        self, spec: StudySpec | Mapping[str, Any], idempotency_key: str | None = None
    ) -> Work[Study, StudyResult]:
        return self.study(self._post("studies", spec, idempotency_key, Study))

    def predict(
        self, job_id: Id, dataset_id: Id, idempotency_key: str | None = None
    ) -> Work[PredictionJob, Prediction]:
        """Queue the scoring of another dataset by a job's model."""
        path, body = f"jobs/{UUID(str(job_id))}/predict", {"dataset_id": dataset_id}
        id = self._post(path, body, idempotency_key, PredictionJob)
        return self._work("predictions", id, PredictionJob, Prediction)

    def job(self, id: Id) -> Work[Job, Result]:
        """A job that was submitted earlier."""
        return self._work("jobs", id, Job, Result)

    def study(self, id: Id) -> Work[Study, StudyResult]:
        """A study that was submitted earlier."""
        return self._work("studies", id, Study, StudyResult)

    def delete_dataset(self, id: Id) -> None:
        """Erase a dataset and all the work on it. One that is already gone is no error."""
        try:
            self.connection.send(lambda http: http.delete(f"datasets/{UUID(str(id))}"))
        except ServiceError as error:
            if error.code != "not_found":
                raise

    def _work(self, collection: str, id: Id, status: type[S], result: type[R]) -> Work[S, R]:
        id = UUID(str(id))
        return Work(id, f"{collection}/{id}", status, result, self.connection)

    def _post(self, path: str, body: object, key: str | None, status: type[Status]) -> UUID:
        json, once = to_jsonable_python(body), {"Idempotency-Key": key or str(uuid4())}
        response = self.connection.send(lambda http: http.post(path, json=json, headers=once))
        return parse(status, response.content).id
