"""What HTTP requests and responses hold. Clients may import this: it needs no server package."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field

from fscore.outcomes.metric import Task
from fscore.result import BestPanel, Point
from fscore.schema import Record
from fscore.spec import Spec
from fscore.studies.spec import StudySpec
from fscore.tables.profile import Profile
from fscore_store.headline import Headline
from fscore_store.states import Action, State

MAX_NAME_LENGTH = 255

_EXAMPLE_ID = "01a0f3c2-7b1e-7c4d-9a55-3e8f2d6b7c10"


class FieldError(Record):
    """One thing wrong with a request."""

    field: str
    message: str


class Problem(Record):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause, and how to fix it."""
    code: str
    """For programs, such as `not_found`, `invalid_request` or `queue_full`."""
    errors: list[FieldError] = []
    """Each faulty field, when the code is `invalid_request`."""
    sheets: list[str] = []
    """Those to choose from, when the code is `several_sheets` or `unknown_sheet`."""


class Key(Record):
    """Whose key this is, and what it may do."""

    id: UUID
    name: str
    project: str
    read_only: bool
    max_upload_bytes: int


class DatasetSummary(Record):
    """An uploaded table, without its columns."""

    id: UUID
    name: str
    """Of the file."""
    sha256: str
    """Of the file's bytes."""
    size: int
    """Of the file, in bytes."""
    rows: int
    n_columns: int
    created_at: datetime


class Dataset(Profile, DatasetSummary):
    """An uploaded table, its columns, and how it was read."""


class Sheets(Record):
    """The sheets of an uploaded workbook."""

    sheets: list[str]
    """Hidden ones too. Empty for any other kind of file."""


class Dependents(Record):
    """How much work reads a dataset, and would be erased with it."""

    jobs: int
    studies: int
    predictions: int
    evaluations: int


class JobRequest(Spec):
    """A dataset, and what to ask of it. Only `dataset_id` and `target` are required."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"dataset_id": _EXAMPLE_ID, "target": "died"},
                {
                    "dataset_id": _EXAMPLE_ID,
                    "target": "died",
                    "algorithm": {"name": "mda", "population": 30, "iterations": 100},
                    "exclude": ["discharge_code"],
                    "max_features": 10,
                },
            ]
        }
    )

    dataset_id: UUID


class StudyRequest(StudySpec):
    """Datasets times algorithms times runs, on splits that all the algorithms share."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "datasets": [{"dataset_id": _EXAMPLE_ID, "target": "died"}],
                    "algorithms": ["mda", "desfo"],
                    "runs": 20,
                }
            ]
        }
    )


class PredictRequest(Record):
    """The patients to score."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"dataset_id": _EXAMPLE_ID}]})

    dataset_id: UUID
    """A dataset with the panel's columns, matched by name."""


class ModelRequest(Record):
    """The finished job whose model is to be kept."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"job_id": _EXAMPLE_ID, "name": "sepsis 2027"}]}
    )

    job_id: UUID
    name: str = Field("", max_length=MAX_NAME_LENGTH)


class ModelSummary(Record):
    """A kept model, without its columns."""

    id: UUID
    name: str
    sha256: str
    """Of the file's content. Every score and prediction names it."""
    size: int
    """Of the file, in bytes."""
    job_id: UUID | None
    """The job that it was kept from, which may have been deleted since. Null for an upload."""
    created_at: datetime
    target: str
    task: Task = "classification"
    time: str | None = None
    horizon: float | None = None
    """For survival, the column of the follow-up time, and its value by which risks are given."""
    classifier: str
    metric: str
    validated_score: float | None
    """Null if its job had no outer folds."""


class ModelColumn(Record):
    """A column that a model needs."""

    name: str
    kind: Literal["numeric", "categorical", "date"]
    unit: str | None


class ModelInput(ModelColumn):
    """A column that a model needs, and the values that it expects there."""

    levels: list[str]
    """Of a categorical column, without the rare ones."""
    median: float | None
    """Of a numeric column in training, rounded."""


class KeptModel(ModelSummary):
    """A model that is kept apart from its job and its table."""

    columns: list[ModelColumn]


class ScoreRequest(Record):
    """The patients to score."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"rows": [{"mrn": "A17", "age": 71, "lactate": None}]}]}
    )

    rows: list[dict[str, str | int | float | bool | None]] = Field(min_length=1)
    """Each is an object from column to value. A missing value is null, or left out."""


class EvaluateRequest(Record):
    """The table to evaluate a model on."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"dataset_id": _EXAMPLE_ID}]})

    dataset_id: UUID
    """A dataset with the model's columns. Without the target, only drift is measured."""


class Failure(Record):
    """Why the work failed."""

    code: str
    detail: str


class Progress(Record):
    """How far the work has got."""

    runs: int
    finished: int


class RunProgress(Record):
    """How far one run has got."""

    label: str
    state: Literal["queued", "running", "done", "stopped"]
    iterations: int
    """How many are stored, with iteration 0."""


class Status(Record):
    """What jobs, studies, predictions and evaluations have in common."""

    id: UUID
    state: State
    progress: Progress
    error: Failure | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(Status):
    """One feature selection, with its validation."""

    dataset_id: UUID
    dataset_name: str = ""
    headline: Headline | None = None
    """Null until the job has succeeded, and for jobs that fscore 0.1.0 finished."""
    spec: Spec
    """With its defaults filled in."""


class Study(Status):
    """A comparison of algorithms."""

    spec: StudySpec
    """With its defaults filled in."""


class PredictionJob(Status):
    """The scoring of a dataset by a job's final model."""

    job_id: UUID
    dataset_id: UUID
    dataset_name: str = ""


class EvaluationJob(Status):
    """The measuring of a kept model's performance and drift on a later dataset."""

    model_id: UUID
    dataset_id: UUID
    dataset_name: str = ""


class Convergence(Record):
    """The iterations of one run so far, and the panel that they have led to."""

    run: str
    points: list[Point]
    best_panel: BestPanel | None = None
    """The panel of the run's latest iteration, whatever `after` is. It is kept when the work is
    cancelled or fails. Null before the first iteration, and for runs of fscore 0.1.0."""


class IterationEvent(Point):
    """The data of an `iteration` event."""

    run: str
    """The run's label."""


class StateEvent(Record):
    """The data of a `state` event. The stream ends after `succeeded`, `failed` or `cancelled`."""

    state: State
    error: Failure | None = None


class RestartEvent(Record):
    """The data of a `restart` event: forget this run's iterations, because others follow."""

    run: str


class AuditEntry(Record):
    """One thing that a key did."""

    id: UUID
    created_at: datetime
    key_id: UUID | None
    """Null for a deletion by the retention limit."""
    request_id: UUID | None
    """As in the log and the `X-Request-ID` header."""
    action: Action
    kind: Literal["dataset", "job", "study", "prediction", "model", "evaluation"]
    subject_id: UUID


class Health(Record):
    """The answer of a probe."""

    status: Literal["ok"] = "ok"


class Page[Item](Record):
    """Part of a list, newest first."""

    items: list[Item]
    next: UUID | None
    """Pass this as `cursor` to get the next page. Null on the last one."""

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"
