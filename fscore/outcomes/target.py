"""What a spec asks of its target, before and while the rows are read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from fscore.arrays import Bools, Floats, Ints
from fscore.notes import Note
from fscore.outcomes.base import Outcome
from fscore.outcomes.metric import MetricName, Task
from fscore.schema import Value
from fscore.tables.profile import Column
from fscore.tables.table import Table


class Columns(Protocol):
    """The rows of a job's table, and then those of its hold-out table."""

    @property
    def each_table(self) -> list[Bools]:
        """The rows of each."""

    def categories(self, name: str) -> tuple[Ints, list[str]]: ...

    def amounts(
        self, name: str, missing: Sequence[Value] | None, lowest_code: float
    ) -> tuple[Floats, list[Value]]:
        """Numbers, with NaN for the `missing` values or else the codes found; and those values."""


class Labels(NamedTuple):
    codes: Floats
    """A small whole number that rows of like outcome share, or NaN for a row that has none."""
    unknown: dict[str, list[Value]]
    """The values that were read as "not known", in each of the outcome's columns."""


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """Each kind of outcome has a subclass."""

    column: Column
    positive_label: Sequence[Value] | None
    missing: Mapping[str, Sequence[Value]]
    """The spec's `missing_values`, under the table's own names."""
    dropped: Sequence[Value]
    """The target's values in the spec's `drop_rows`."""
    declared_kind: str | None

    task: ClassVar[Task]
    metrics: ClassVar[Sequence[MetricName]]
    """The first is the default."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def columns(self) -> list[str]:
        """All that the outcome is read from."""
        return [self.name]

    @abstractmethod
    def check(self) -> None:
        """Refuse a column whose profile shows that it cannot be this kind of outcome."""

    def check_comparable(self) -> None:  # noqa: B027
        """Refuse `compare` if no single score can rank the outcome."""

    def check_single_risk(self) -> None:  # noqa: B027
        """Refuse `threshold` if a prediction is not the risk of one event."""

    @abstractmethod
    def label(self, columns: Columns, kept: Bools, inspect: bool) -> Labels:
        """Which rows have an outcome. With `inspect`, words for "not known" are looked for."""

    @abstractmethod
    def learn(self, table: Table, rows: Ints, unknown: list[Value]) -> Outcome:
        """The outcome that the training rows define. Rows of `unknown` values were set aside."""

    @abstractmethod
    def decisions(self, table: Table, rows: Ints) -> Iterator[Note]:
        """Say how the target's values were read."""
