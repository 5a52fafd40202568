"""A typed client of the HTTP service."""

from collections.abc import Iterable, Iterator, Mapping
from math import isfinite
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self
from uuid import UUID, uuid4

from pydantic_core import to_json, to_jsonable_python
lazy import pandas as pd

from fscore.models.evaluation import Evaluation
from fscore.models.scores import Scores
from fscore.result import Prediction, Result
from fscore.schema import Record
from fscore.spec import Spec
from fscore.studies.result import StudyResult
from fscore.studies.spec import StudySpec
from fscore.tables.profile import ReadOptions
from fscore_api.schemas import (
    Dataset,
    EvaluationJob,
    Job,
    KeptModel,
    ModelSummary,
    Page,
    PredictionJob,
    Status,
    Study,
)
from fscore_cli.client.connection import Connection, ServiceError, WorkError, parse, service_url
from fscore_cli.client.credentials import key_for
from fscore_cli.client.work import Event, Work
lazy from fscore.models.model import Model
lazy from fscore.tables.formats.frames import frame_bytes, with_named_index
lazy from fscore.tables.limits import Limits
lazy from fscore.tables.sources import Source, load

__all__ = ["Client", "Event", "ServiceError", "Work", "WorkError"]

Id = UUID | str
Row = Mapping[str, Any]

_JSON = {"Content-Type": "application/json"}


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
        table: Source,
        options: ReadOptions | None = None,
        name: str = "table",
    ) -> Dataset:
        """Store whatever `fscore.select` reads. A path keeps its own name."""
        if isinstance(table, PathLike | str):
            name, table = Path(table).name, Path(table).read_bytes()
        elif not isinstance(table, bytes):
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
        self._delete(f"datasets/{UUID(str(id))}")

    def keep_model(self, job_id: Id, name: str = "") -> KeptModel:
        """Keep a finished job's model, so that it outlives the job and its table."""
        body = {"job_id": str(job_id), "name": name}
        return parse(KeptModel, self.connection.send(lambda h: h.post("models", json=body)).content)

    def upload_model(self, model: Model | PathLike[str] | str | bytes, name: str = "") -> KeptModel:
        """Keep an `fscore.Model`, or a model file given as its path or its bytes."""
        if isinstance(model, PathLike | str):
            name, model = name or Path(model).name, Path(model).read_bytes()
        content = model if isinstance(model, bytes) else model.to_json()
        response = self.connection.send(
            lambda http: http.post("models", params={"name": name}, content=content, headers=_JSON)
        )
        return parse(KeptModel, response.content)

    def models(self) -> Iterator[ModelSummary]:
        """The project's models, newest first."""
        path: str | None = "models"
        while path:
            page = parse(Page[ModelSummary], self._get(path))
            yield from page.items
            path = f"models?cursor={page.next}" if page.next else None

    def model(self, id: Id) -> KeptModel:
        """A kept model's hash, validated score and columns."""
        return parse(KeptModel, self._get(_model_path(id)))

    def download_model(self, id: Id) -> bytes:
        """A kept model's file, which `fscore.Model.from_json` reads."""
        return self._get(f"{_model_path(id)}/file")

    def score(self, model_id: Id, rows: Iterable[Row] | Row | pd.DataFrame) -> Scores:
        """Score a DataFrame, or dicts from column to value, at once. None and NaN are missing."""
        plain = [{name: _cell(value) for name, value in row.items()} for row in _rows(rows)]
        path, body = f"{_model_path(model_id)}/score", to_json({"rows": plain})
        response = self.connection.send(lambda http: http.post(path, content=body, headers=_JSON))
        return parse(Scores, response.content)

    def evaluate(
        self, model_id: Id, dataset_id: Id, idempotency_key: str | None = None
    ) -> Work[EvaluationJob, Evaluation]:
        """Queue the measuring of a kept model's performance and drift on a later dataset."""
        path, body = f"{_model_path(model_id)}/evaluate", {"dataset_id": dataset_id}
        return self.evaluation(self._post(path, body, idempotency_key, EvaluationJob))

    def evaluation(self, id: Id) -> Work[EvaluationJob, Evaluation]:
        """An evaluation that was submitted earlier."""
        return self._work("evaluations", id, EvaluationJob, Evaluation)

    def delete_model(self, id: Id) -> None:
        """Erase a kept model and its evaluations. One that is already gone is no error."""
        self._delete(_model_path(id))

    def _get(self, path: str) -> bytes:
        return self.connection.send(lambda http: http.get(path)).content

    def _delete(self, path: str) -> None:
        try:
            self.connection.send(lambda http: http.delete(path))
        except ServiceError as error:
            if error.code != "not_found":
                raise

    def _work[S: Status, R: Record](
        self, collection: str, id: Id, status: type[S], result: type[R]
    ) -> Work[S, R]:
        id = UUID(str(id))
        return Work(id, f"{collection}/{id}", status, result, self.connection)

    def _post(self, path: str, body: object, key: str | None, status: type[Status]) -> UUID:
        json, once = to_jsonable_python(body), {"Idempotency-Key": key or str(uuid4())}
        response = self.connection.send(lambda http: http.post(path, json=json, headers=once))
        return parse(status, response.content).id


def _model_path(id: Id) -> str:
    return f"models/{UUID(str(id))}"


def _rows(given: Any) -> Iterable[Row]:
    if hasattr(given, "columns"):
        given = with_named_index(given).to_dict("records")
    return [given] if hasattr(given, "items") else given  # a dict or a Series is one row


def _cell(value: Any) -> Any:
    """A value of Python, NumPy or pandas as JSON can hold it."""
    if str(value) in ("nan", "NaT", "<NA>") and not isinstance(value, str):
        return None
    if isinstance(value, Real) and not isinstance(value, Integral):
        return float(value) if isfinite(value) else str(value)
    if hasattr(value, "dtype"):
        return str(value) if value.dtype.kind == "M" else value.item()
    return value
