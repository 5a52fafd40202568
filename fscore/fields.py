"""The keyword arguments of `select` and `fit`, for editors and type checkers.

`Spec` and `ReadOptions` define and check them, and a test keeps the names here the same.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from fscore.outcomes.metric import MetricName
from fscore.schema import Value

_Columns = str | int | Sequence[str | int]
_OneOrMore = Value | Sequence[Value]


class ReadFields(TypedDict, total=False):
    delimiter: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    header_row: int | None
    sheet: str | None
    transpose: bool


class JobFields(ReadFields, total=False):
    target: Required[str | int]
    positive_label: _OneOrMore | None
    time: str | int | None
    competing: _OneOrMore | None
    horizon: float | None
    group: str | int | Literal[False] | None
    include: _Columns | None
    exclude: _Columns
    require: _Columns
    kinds: Mapping[Any, Literal["numeric", "categorical"]]
    drop_rows: Mapping[Any, _OneOrMore]
    missing_values: Mapping[Any, _OneOrMore]
    algorithm: Any
    classifier: Any
    metric: MetricName | None
    alpha: float
    inner_folds: int
    min_features: int
    max_features: int | None
    screen: int | None
    costs: Mapping[Any, float]
    max_cost: float | None
    max_evaluations: int | None
    patience: int | None
    search_rows: int | None
    name: str | None
    threshold: float | Mapping[str, float] | None
    site: str | int | None
    outer_folds: int
    repeats: int | None
    holdout: Any
    subgroups: _Columns
    compare: _Columns
    seed: int
