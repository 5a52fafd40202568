"""A model that is a sum of terms, in its columns' own units."""

from typing import Literal

from pydantic import Field

from fscore.outcomes.links import Link
from fscore.schema import Record, Value


class Effect(Record):
    """What is added to the sum of each of the model's `outcomes`."""

    coefficients: list[float]
    odds_ratios: list[float | None] = []
    """For classes, `exp(coefficient)`. Null where that is too large to write."""
    hazard_ratios: list[float | None] = Field([], exclude_if=lambda ratios: not ratios)
    """The same, for survival. With competing events they are of the subdistribution hazard."""


class NumericTerm(Effect):
    """Adds `coefficient * value`, in the column's own units. A date counts days since 1970."""

    kind: Literal["numeric"] = "numeric"
    column: str
    impute: float
    """The value to use when it is missing."""
    low: float
    """A smaller value counts as this."""
    high: float
    """A larger value counts as this."""
    missing: Effect
    """Added as well when the value was missing."""
    missing_values: list[Value] = []
    """These values count as missing."""


class CurveTerm(Record):
    """Adds an effect that is read off a table, along straight lines between its points.

    Past the first or last value, the effect stays as it is there. It is 0 at the median.
    """

    kind: Literal["curve"] = "curve"
    column: str
    impute: float
    """The median, which is the value to use when it is missing."""
    values: list[float]
    """Ascending, in the column's own units. A date counts days since 1970."""
    effects: list[Effect]
    """One for each value."""
    missing: Effect
    """Added as well when the value was missing."""
    missing_values: list[Value] = []
    """These values count as missing."""


class CategoricalTerm(Record):
    """Adds the effect of the row's level, measured against the commonest level."""

    kind: Literal["categorical"] = "categorical"
    column: str
    levels: dict[str, Effect]
    """Letter case and outer spaces do not matter."""
    missing: Effect
    """For a missing value."""
    other: Effect
    """For any level that is not listed."""
    missing_values: list[Value] = []
    """These values count as missing."""


Term = NumericTerm | CurveTerm | CategoricalTerm


class LogisticModel(Record):
    """The final, calibrated model, as a sum of terms."""

    link: Link = "softmax"
    """With `softmax` the sums are the classes' log-odds. With `cloglog` the risk at the horizon is
    `1 - exp(-exp(sum))`. With `identity` the sum is the predicted amount."""
    floor: float | None = None
    """A smaller amount counts as this."""
    reference: str | None
    """The class whose log-odds are 0."""
    outcomes: list[str]
    """The other classes. With two classes, the positive one alone. Otherwise the target."""
    intercepts: list[float]
    terms: list[Term]
    threshold: float | None
