"""An outcome of classes. `y` is class codes, and a prediction is a probability for each class."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError, listing
from fscore.notes import Note, warning
from fscore.outcomes.base import Outcome
from fscore.outcomes.classification.assessment import RiskAssessment
from fscore.outcomes.classification.calibration import PlattScaling
from fscore.outcomes.classification.labels import unknown_outcomes
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.metric import MetricName
from fscore.stored_arrays import require
from fscore.tables.lookup import UNSEEN, ColumnLookup, absent, recode
from fscore.tables.table import Table

MAX_LISTED_VALUES = 200
MAX_EVENT_CLASSES = 4
"""An event indicator tells the censored from an event and perhaps its competitors."""
RARE_CLASS_ROWS = 10


class Classification(Outcome):
    """The classes of a target."""

    task: Literal["classification"] = "classification"
    classes: list[str]
    """With two classes, the positive one is last."""
    codes: dict[str, int]
    """Each level of the column to its class."""
    negative: int | None
    """The class in which nothing happened, if the spec or the labels say which that is."""

    assessment: ClassVar[type[RiskAssessment]] = RiskAssessment

    @classmethod
    def numbered(cls, classes: int) -> Self:
        """For outcomes that come from no table."""
        codes = {str(code): code for code in range(classes)}
        return cls(name="class", classes=list(codes), codes=codes, negative=None)

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def shown_outputs(self) -> dict[str, int]:
        if self.outputs == 2:
            return {"risk": 1}
        return {f"risk_{name}": at for at, name in enumerate(self.classes)}

    def read(self, table: Table, rows: Ints) -> Ints:
        name = ColumnLookup(table.profile).find(self.name, "target").name
        places = recode(table, name, list(self.codes))[rows].astype(np.intp)
        if (places == UNSEEN).any():
            raise InputError(
                "unknown_class",
                f"Row {rows[places == UNSEEN][0] + 1} of the hold-out or later table has an "
                f"outcome that no training row has. Those have {listing(self.codes)}. Correct it, "
                "leave it blank, or name it in the job's `drop_rows`.",
            )
        return np.array(list(self.codes.values()), dtype=np.intp)[places]

    def new_unknowns(self, levels: Sequence[str]) -> list[str]:
        new = absent(levels, self.codes)
        return [level for level in unknown_outcomes([*self.codes, *new]) if level in new]

    def check_holdout(self, y: Ints) -> None:
        if len(np.unique(y)) < 2:
            raise InputError(
                "one_class",
                f"holdout: its {len(y):,} rows with an outcome have fewer than two of the classes "
                f"{listing(self.classes)}. Widen it, or spell its outcomes as in training.",
            )

    def strata(self, y: Ints) -> Ints:
        return y

    def responses(self, y: Ints) -> Floats:
        return np.eye(self.outputs, dtype=np.float32)[y]

    def events(self, y: Ints) -> list[Bools]:
        if self.outputs > MAX_EVENT_CLASSES:
            return []
        if self.negative is not None:
            return [y != self.negative]
        return [y == code for code in range(self.outputs)]

    def priors(self, y: Ints) -> Floats:
        return np.bincount(y, minlength=self.outputs) / len(y)

    def shift_priors(self, predictions: Floats, trained_at: Floats, priors: Floats) -> Floats:
        weighted = predictions * priors / np.where(trained_at, trained_at, 1)
        shifted: Floats = weighted / weighted.sum(axis=1, keepdims=True)
        return shifted

    def calibrate(
        self, unseen: Floats, y: Ints, priors: Floats, votes: bool, patients: int | None = None
    ) -> PlattScaling:
        return PlattScaling.fit(unseen, y, priors, votes, patients)

    def check(self, priors: Floats) -> None:
        require(2 <= len(set(self.classes)) == self.outputs, "the classes must differ")
        named = {*self.codes.values(), self.negative or 0}
        require(named <= set(range(self.outputs)), "a level belongs to no class")
        require(len(priors) == self.outputs and self.allows(priors[None]), "the priors are wrong")

    def allows(self, predictions: Floats) -> bool:
        return bool((predictions >= 0).all() and np.allclose(predictions.sum(axis=1), 1, atol=1e-4))

    def threshold(self, priors: Floats, metric: MetricName) -> float | None:
        return METRICS[metric].rule.threshold(priors) if self.outputs == 2 else None

    def observed_columns(self, y: Ints) -> dict[str, Any]:
        return {"outcome": np.array(self.classes)[y]}

    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName
    ) -> dict[str, Any]:
        labels = np.array(self.classes, object)[METRICS[metric].rule.decide(predictions, priors)]
        risks = {name: predictions[:, at] for name, at in self.shown_outputs.items()}
        return {"predicted": labels, **risks}

    def answers(
        self, predictions: Floats, priors: Floats, metric: MetricName
    ) -> list[tuple[int, dict[str, Any]]]:
        answers, labels = [], METRICS[metric].rule.decide(predictions, priors).tolist()
        for risks, label in zip(predictions.tolist(), labels, strict=True):
            shown = 1 if self.outputs == 2 else label
            by_class = dict(zip(self.classes, risks, strict=True))
            fields = {"risk": risks[shown], "risks": by_class, "predicted": self.classes[label]}
            answers.append((shown, fields))
        return answers

    def summary(self, table: Table, rows: Ints, y: Ints) -> dict[str, Any]:
        return {
            "classes": dict(zip(self.classes, np.bincount(y).tolist(), strict=True)),
            "class_values": self.class_values(table, rows),
            "positive_class": self.classes[1] if self.outputs == 2 else None,
        }

    def class_values(self, table: Table, rows: Ints) -> dict[str, list[str]]:
        """The values that make up each class in these rows, commonest first."""
        codes, spellings = table.categories(self.name)
        counts = np.bincount(codes[rows])
        sides: dict[str, list[str]] = {label: [] for label in self.classes}
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            sides[self.classes[self.codes[spellings[code]]]].append(spellings[code])
        return {label: values[:MAX_LISTED_VALUES] for label, values in sides.items()}

    def doubts(self, y: Ints) -> Iterator[Note]:
        counts = zip(self.classes, np.bincount(y), strict=True)
        if rare := [name for name, count in counts if count < RARE_CLASS_ROWS]:
            yield warning(
                "rare_classes",
                f"These classes have fewer than {RARE_CLASS_ROWS} rows, too few to learn or to "
                f"score well: {listing(rare)}.",
            )
