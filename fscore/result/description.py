"""Who a job's patients were, whether they were enough, and what its final model does."""

from typing import Literal

from fscore.schema import Record

MISSING_LEVEL = "(missing)"
"""What a result calls the rows that have no value in a column."""
Counts = list[int | Literal["<5"] | None]
"""Of all rows, and then of each outcome group. Null hides a count from which one under 5 would
follow."""


class Characteristic(Record):
    """One column, in all rows and then in each outcome group."""

    column: str
    kind: Literal["numeric", "categorical", "date"]
    missing: Counts
    quartiles: list[tuple[float, float, float] | None]
    """Of measurements, rounded. Null for fewer than 10 values. A date counts days since 1970."""
    levels: dict[str, Counts]
    """Of a category, or of a number with two values. Rare levels are counted together."""


class SampleSize(Record):
    """The patients that there were, beside those that Riley's criteria ask for."""

    patients: int
    events: int | None
    """Patients with the event, or in the rarest class. Null for an amount."""
    parameters: int
    """Of the candidates: one for a number, and one fewer than its levels for a category."""
    events_per_parameter: float | None
    minimum: int | None
    """The most that any criterion asks for. Null for more than two classes."""
    criteria: dict[str, int]
    """`shrinkage`, `optimism` and `mean`; for an amount also `spread`."""
    r_squared: float | None
    """What the criteria were given as the model's. For an event it is Cox and Snell's."""
    assumed: bool
    """No validation beat chance, so that is 15% of the most that it could be."""


class Population(Record):
    """The rows that the panel was chosen and validated on."""

    groups: dict[str, int]
    """The rows of each outcome group. Empty if there are over six, or one has under 5 rows."""
    columns: list[Characteristic]
    """The first 30 of the panel, and then the spec's `subgroups`."""
    personal: list[str]
    """The spec's columns whose values could identify a patient, which a report does not quote."""


class Contrast(Record):
    """The prediction at one value of a column, against that at another."""

    value: float | str
    reference: float | str
    effect: float
    """An odds ratio for classes, a hazard ratio for survival, and a difference for an amount."""


class ColumnEffect(Record):
    """The final model's prediction as one column varies, and the others stay typical."""

    column: str
    kind: Literal["numeric", "categorical", "date"]
    values: list[float] | list[str]
    """From the 5th to the 95th percentile, or the commonest levels."""
    predictions: dict[str, list[float]]
    """One for each value, under `risk`, `risk_CLASS` or `prediction`."""
    contrasts: list[Contrast]
    """The upper quartile against the lower, or each level against the commonest; and a missing
    value if many were. Empty for more than two classes."""
