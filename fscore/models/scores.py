"""What scoring answers. Clients import this, so it loads nothing heavier than NumPy."""

from fscore.models.inputs.flags import Flag
from fscore.notes import Note
from fscore.schema import Record

MAX_MODEL_BYTES = 2**28


class ScoredRow(Record):
    """One patient. A row that gets no risk has the reason among its flags."""

    identifiers: dict[str, str | int | float | bool | None]
    """The row's own, as it gave them."""
    risk: float | None = None
    """Of the positive class, or of the event by the horizon. With more than two classes, of the
    predicted one."""
    risks: dict[str, float] | None = None
    """Of every class."""
    predicted: str | None = None
    prediction: float | None = None
    """Of an amount."""
    lower: float | None = None
    upper: float | None = None
    """The ends of its 90% interval."""
    flags: list[Flag]
    typical_risk: float | None = None
    """The same risk for a patient with the median, or the commonest level, in every column."""
    typical_prediction: float | None = None
    contributions: dict[str, float] = {}
    """How far each column moved the risk or the prediction from the typical one."""


class Scores(Record):
    """Rows as a model scored them, in the order given."""

    model_sha256: str | None
    """Null for a model of a Python object, which has no file."""
    rows: list[ScoredRow]
    notes: list[Note]
