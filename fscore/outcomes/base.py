"""The seam behind which lies all that depends on the kind of outcome."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.notes import Note
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.calibration import Calibration
from fscore.outcomes.links import Link
from fscore.outcomes.metric import Metric, MetricName, Task
from fscore.outcomes.sample_size import Needed
from fscore.schema import Record, Value
from fscore.stored_arrays import require
lazy from fscore.tables.table import Table

Cut = float | Floats | None
"""The risk above which all rows, or each, are flagged. None follows the metric's own rule."""


class Outcome(Record):
    """A target as the training rows define it. `y` is the outcomes of some rows, from `read`.

    A prediction is a row of `outputs` numbers, such as a probability for each class.
    """

    task: Task
    name: str
    """Of the target column."""

    link: ClassVar[Link]
    """From a weighted sum of columns to a prediction."""
    mean_link: ClassVar[Link] = "identity"
    """From the mean `tallies` of some rows to a prediction."""
    quantity: ClassVar[str] = "risk"
    """What users call a prediction."""

    @property
    def columns(self) -> list[str]:
        """All that it is read from."""
        return [self.name]

    @property
    @abstractmethod
    def metrics(self) -> Mapping[MetricName, Metric]:
        """The first is the default."""

    def metric(self, name: MetricName | None) -> Metric:
        return self.metrics[name or next(iter(self.metrics))]

    @property
    @abstractmethod
    def discrimination(self) -> Metric:
        """The metric of how well predictions tell the patients apart."""

    @abstractmethod
    def assess(
        self, predictions: Floats, y: Targets, groups: Ints, priors: Floats, metric: MetricName
    ) -> Assessment: ...

    def _assessed(
        self, predictions: Floats, y: Targets, groups: Ints, priors: Floats, metric: MetricName
    ) -> dict[str, Any]:
        """The fields that every assessment has."""
        rows = {"predictions": predictions, "y": y, "strata": self.strata(y), "groups": groups}
        metrics = {"metric": self.metrics[metric], "discrimination": self.discrimination}
        return {**rows, **metrics, "metrics": self.metrics, "priors": priors}

    @property
    def outputs(self) -> int:
        return 1

    @property
    def learned_outputs(self) -> int:
        """The first outputs, which a learner gives. Calibration adds the rest."""
        return self.outputs

    @property
    def shown_outputs(self) -> dict[str, int]:
        """The outputs whose drift is measured, by the names of their exported columns."""
        return {self.quantity: 0}

    @property
    def heading(self) -> dict[str, Any]:
        """The fields of a `Prediction` or an `Evaluation` that say what is predicted."""
        return {"task": self.task, "classes": []}

    @property
    def equation_head(self) -> dict[str, Any]:
        """The fields of a written-out model that say what its sum stands for."""
        return {"link": self.link, "reference": None, "outcomes": [self.name]}

    def equation_rows(self, values: Floats) -> Floats:
        """From weights with a row for each learned output, to those of a written-out model."""
        return values

    @abstractmethod
    def known(self, table: Table, missing: Mapping[str, Sequence[Value]]) -> Bools:
        """The rows of a later table that have an outcome. It may lack the columns altogether."""

    @abstractmethod
    def read(self, table: Table, rows: Ints) -> Targets:
        """The outcomes of labelled rows, of the training table or of any other."""

    @abstractmethod
    def check_holdout(self, y: Targets) -> None:
        """Refuse rows on which no performance can be measured."""

    @abstractmethod
    def strata(self, y: Targets) -> Ints:
        """A few groups of like outcome, numbered from 0, which splits keep in proportion."""

    def categories(self, y: Targets) -> Ints:
        """The target's own, numbered from 0. A column with just the same ones is a copy of it."""
        return self.strata(y)

    @abstractmethod
    def contrasts(self, y: Targets) -> list[Bools]:
        """Sets of rows that a leaking column would tell from the rest."""

    def events(self, y: Targets) -> list[Bools]:
        """The rows of each event that the target may stand for, whose time would be a leak."""
        return []

    def amounts(self, y: Targets) -> Floats | None:
        """The number in the outcome, if it has one. A column derived from it is a leak."""
        return None

    @abstractmethod
    def informative_rows(self, y: Targets) -> int:
        """The count that limits what can be learned, such as the cases or the events."""

    @abstractmethod
    def responses(self, y: Targets) -> Floats:
        """Numbers (rows, responses) that a ranking regresses on, and that a tree splits on."""

    def standings(self, y: Targets) -> Floats | None:
        """Where each row stands among patients, from the lowest outcome to the highest.

        Two shares for each row: of the patients known to be below it, and of those not known to be
        above it. None if the outcomes have no order.
        """
        _, level, counts = np.unique(y, return_inverse=True, return_counts=True)
        shares = np.cumsum(np.r_[0, counts]) / len(y)
        return np.column_stack([shares[level], shares[level + 1]])

    def readings(self, y: Targets) -> list[Targets]:
        """These outcomes, and any others that the table could equally mean."""
        return [y]

    def truths(self, y: Targets) -> Floats:
        """What happened, on the scale of the learned outputs."""
        return self.responses(y)

    def tallies(self, y: Targets) -> Floats:
        """Numbers whose means over a leaf or some neighbours give a prediction, by `mean_link`."""
        return self.truths(y)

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

    def check(self, priors: Floats) -> None:
        """Raise `ValueError` unless it is whole and these fit it, as they may not in a file."""
        require(len(priors) == self.outputs and self.allows(priors[None]), "the priors are wrong")

    @abstractmethod
    def allows(self, predictions: Floats) -> bool:
        """Whether these are possible predictions."""

    def threshold(self, priors: Floats, metric: MetricName) -> float | None:
        """The default risk above which a patient is flagged, if there is a single risk.

        That risk is then the last of the outputs.
        """
        return None

    @abstractmethod
    def observed_columns(self, y: Targets) -> dict[str, Any]:
        """The outcomes, as the columns of an exported file."""

    @abstractmethod
    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> dict[str, Any]:
        """The predictions, as the columns of an exported file."""

    def answers(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> list[tuple[int, dict[str, Any]]]:
        """For each row, the output that matters most, and its fields of a `ScoredRow`."""
        columns = self.predicted_columns(predictions, priors, metric, threshold)
        rows = zip(*(np.asarray(cells).tolist() for cells in columns.values()), strict=True)
        return [(0, dict(zip(columns, row, strict=True))) for row in rows]

    @abstractmethod
    def summary(self, table: Table, rows: Ints, y: Targets) -> dict[str, Any]:
        """The fields of a `Result` that describe this outcome in the training rows."""

    @abstractmethod
    def named_groups(self, y: Targets) -> dict[str, Bools]:
        """The rows by outcome, for a table of the patients."""

    @abstractmethod
    def contrast(self, prediction: Floats, reference: Floats) -> float | None:
        """How one prediction compares with another, as papers on this kind of outcome put it."""

    def event_rows(self, y: Targets) -> Bools | None:
        """Those that count in the events per parameter."""
        return None

    @abstractmethod
    def needed_patients(self, y: Targets, parameters: int, score: float | None) -> Needed | None:
        """For a model whose measure of discrimination will be `score`, if that is known."""

    @abstractmethod
    def doubts(self, y: Targets) -> Iterator[Note]:
        """Warnings that the training rows are too few for this outcome."""
