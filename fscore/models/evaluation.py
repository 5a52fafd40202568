"""What evaluating a model on a later table gives."""

from typing import Literal

from fscore.notes import Note
from fscore.outcomes.metric import MetricName, Task
from fscore.result import Estimate, Performance
from fscore.schema import Record


class Drift(Record):
    """One column, or the risk, in new rows beside training."""

    name: str
    kind: Literal["numeric", "categorical", "date"]
    status: Literal["stable", "moved", "shifted"]
    """`moved` is a clear change, as of case mix. `shifted` is so large that a fault is likely."""
    reason: str | None
    """What has changed, unless it is stable."""
    psi: float | None
    """The population stability index of the values, less what chance adds to it."""
    missing: float
    """The share of new rows with no value."""
    training_missing: float
    median: float | None
    """For numbers; for dates, in days since 1970."""
    training_median: float | None
    bins: list[str]
    """Ranges of numbers, or levels."""
    shares: list[float]
    """Of the new values, in each bin."""
    training_shares: list[float]


class EvaluatedRows(Record):
    """Where the later table's rows went."""

    total: int
    dropped: int
    """Removed by the job's `drop_rows`. All the others count towards the columns' drift."""
    without_risk: int
    """Given no risk, as for a value in another unit."""
    without_outcome: int
    """Given a risk, but with no known outcome."""
    evaluated: int
    """With a risk and an outcome."""
    patients: int
    """Different patients among the evaluated rows."""


class Evaluation(Record):
    """How a stored model does on a later table, and how that table differs from training."""

    model_sha256: str | None
    """Null for a model of a Python object, which has no file."""
    sha256: str
    """Of the later table."""
    target: str
    metric: MetricName
    task: Task
    classes: list[str]
    time: str | None = None
    """For survival, the column of the follow-up time."""
    horizon: float | None = None
    threshold: float | None
    """The risk above which a patient is flagged."""
    group: str | None
    """The column by which rows were taken to be one patient's."""
    rows: EvaluatedRows
    performance: Performance | None
    """The figures of a job's hold-out. Null if the table has no outcomes, or only one class."""
    validated: Estimate | None
    """What the job's validation, or else its hold-out, led one to expect."""
    drift: list[Drift]
    """One for each column of the panel."""
    risk_drift: list[Drift]
    """Of `risk` or `prediction`, or of each class's risk."""
    notes: list[Note]
