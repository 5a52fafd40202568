"""The seam behind which lies all that depends on the kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.notes import Note
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric, MetricName
from fscore.schema import Record, Value
from fscore.tables.profile import Column

if TYPE_CHECKING:  # Clients read specs, and should not wait for pandas.
    from fscore.tables.table import Table


class Calibration(Record):
    """A correction that makes a learner's predictions mean what they say."""

    @abstractmethod
    def apply(self, predictions: Floats, priors: Floats) -> Floats: ...

    @abstractmethod
    def check(self, outputs: int) -> None:
        """Raise `ValueError` unless it is for predictions of this many outputs."""


class Outcome(Record):
    """A target as the training rows define it. `y` is the outcomes of some rows, from `read`.

    A prediction is a row of `outputs` numbers, such as a probability for each class.
    """

    task: str
    name: str
    """Of the target column."""

    assessment: ClassVar[type[Assessment]]

    @property
    def metrics(self) -> Mapping[MetricName, Metric]:
        return self.assessment.metrics

    @property
    def discrimination(self) -> Metric:
        """The metric of how well predictions order the patients."""
        return self.assessment.discrimination

    def assess(
        self, predictions: Floats, y: Targets, groups: Ints, priors: Floats, metric: MetricName
    ) -> Assessment:
        return self.assessment(predictions, y, self.strata(y), groups, priors, self.metrics[metric])

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @property
    @abstractmethod
    def shown_outputs(self) -> dict[str, int]:
        """The outputs that an exported file has, by the names of their columns."""

    @abstractmethod
    def read(self, table: "Table", rows: Ints) -> Targets:
        """The outcomes of labelled rows, of the training table or of any other."""

    @abstractmethod
    def new_unknowns(self, levels: Sequence[str]) -> list[str]:
        """The levels of a later table that training did not have, and that mean "not known"."""

    @abstractmethod
    def check_holdout(self, y: Targets) -> None:
        """Refuse rows on which no performance can be measured."""

    @abstractmethod
    def strata(self, y: Targets) -> Ints:
        """A few groups of like outcome, numbered from 0 upwards.

        Splits keep them in proportion, and the checks for leaks try to tell them apart.
        """

    @abstractmethod
    def responses(self, y: Targets) -> Floats:
        """Numbers (rows, responses) that a ranking of the columns can regress on."""

    @abstractmethod
    def events(self, y: Targets) -> list[Bools]:
        """The rows of each event that the target may stand for, whose time would be a leak."""

    @abstractmethod
    def priors(self, y: Targets) -> Floats:
        """The prediction that uses no columns."""

    @abstractmethod
    def shift_priors(self, predictions: Floats, trained_at: Floats, priors: Floats) -> Floats:
        """A model's predictions as if its training rows had had other priors.

        A fold that tests many cases trained on few. Shifted, all folds can be pooled.
        """

    @abstractmethod
    def calibrate(
        self, unseen: Floats, y: Targets, priors: Floats, votes: bool, patients: int | None = None
    ) -> Calibration:
        """From predictions for rows that their models had not seen. `votes` is the learner's.

        Given the number of `patients` behind the rows, a lead over the priors is doubted as far as
        so few could owe it to luck.
        """

    @abstractmethod
    def check(self, priors: Floats) -> None:
        """Raise `ValueError` unless it is whole and these fit it, as they may not in a file."""

    @abstractmethod
    def allows(self, predictions: Floats) -> bool:
        """Whether these are possible predictions."""

    @abstractmethod
    def threshold(self, priors: Floats, metric: MetricName) -> float | None:
        """The risk above which a patient is flagged, if the outcome has a single risk."""

    @abstractmethod
    def observed_columns(self, y: Targets) -> dict[str, Any]:
        """The outcomes, as the columns of an exported file."""

    @abstractmethod
    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName
    ) -> dict[str, Any]:
        """The predictions, as the columns of an exported file."""

    @abstractmethod
    def answers(
        self, predictions: Floats, priors: Floats, metric: MetricName
    ) -> list[tuple[int, dict[str, Any]]]:
        """For each row, the output that matters most, and its fields of a `ScoredRow`."""

    @abstractmethod
    def summary(self, table: "Table", rows: Ints, y: Targets) -> dict[str, Any]:
        """The fields of a `Result` that describe this outcome in the training rows."""

    @abstractmethod
    def doubts(self, y: Targets) -> Iterator[Note]:
        """Warnings that the training rows are too few for this outcome."""


@dataclass(frozen=True)
class Target(ABC):
    """What a spec asks of its target column, before any row has been looked at."""

    column: Column
    positive_label: Sequence[Value] | None
    missing_values: Sequence[Value] | None
    """The values that mean "not known", if the spec lists them."""
    declared_kind: str | None

    task: ClassVar[str]

    @property
    def name(self) -> str:
        return self.column.name

    @abstractmethod
    def check(self) -> None:
        """Refuse a column whose profile shows that it cannot be this kind of outcome."""

    @abstractmethod
    def check_comparable(self, dropped: Sequence[Value]) -> None:
        """Refuse `compare` if, without the dropped values, no single score can rank the outcome."""

    @abstractmethod
    def unknown(self, levels: Sequence[str]) -> list[str]:
        """The levels that mean "not known"."""

    @abstractmethod
    def numbers(self, levels: Sequence[str]) -> Floats:
        """A number for each level. Levels that are the same outcome share one."""

    @abstractmethod
    def learn(self, table: "Table", rows: Ints, unknown: list[str]) -> Outcome:
        """The outcome that the training rows define. Rows of `unknown` levels were set aside."""

    @abstractmethod
    def decisions(self, table: "Table", rows: Ints) -> Iterator[Note]:
        """Say how the target's values were read."""
