"""An outcome of classes. `y` is class codes, and a prediction is a probability for each class."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError, listing
from fscore.notes import Note, warning
from fscore.outcomes import sample_size
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.base import Cut
from fscore.outcomes.classification.assessment import ClassAssessment
from fscore.outcomes.classification.calibration import PlattScaling
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.coded import CodedOutcome
from fscore.outcomes.links import Link
from fscore.outcomes.metric import Metric, MetricName
from fscore.outcomes.risks.recalibration import log_odds
from fscore.stored_arrays import require
from fscore.tables.table import Table

MAX_EVENT_CLASSES = 4
"""An event indicator tells the censored from an event and perhaps its competitors."""
RARE_CLASS_ROWS = 10


class Classification(CodedOutcome):
    """The classes of a target. A level's code is the place of its class."""

    task: Literal["classification"] = "classification"
    classes: list[str]
    """With two classes, the positive one is last."""
    negative: int | None
    """The class in which nothing happened, if the spec or the labels say which that is."""

    link: ClassVar[Link] = "softmax"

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

    @property
    def metrics(self) -> Mapping[MetricName, Metric]:
        return METRICS

    @property
    def discrimination(self) -> Metric:
        return METRICS["roc_auc"]

    @property
    def heading(self) -> dict[str, Any]:
        return {"task": self.task, "classes": self.classes}

    @property
    def equation_head(self) -> dict[str, Any]:
        return {"link": self.link, "reference": self.classes[0], "outcomes": self.classes[1:]}

    def equation_rows(self, values: Floats) -> Floats:
        """The log-odds of each later class against the first."""
        against_first: Floats = values[1:] - values[0]
        return against_first

    def assess(
        self, predictions: Floats, y: Ints, groups: Ints, priors: Floats, metric: MetricName
    ) -> Assessment:
        return ClassAssessment(**self._assessed(predictions, y, groups, priors, metric))

    def check_holdout(self, y: Ints) -> None:
        if len(np.unique(y)) < 2:
            raise InputError(
                "one_class",
                f"holdout: its {len(y):,} rows with an outcome have fewer than two of the classes "
                f"{listing(self.classes)}. Widen it, or spell its outcomes as in training.",
            )

    def strata(self, y: Ints) -> Ints:
        return y

    def contrasts(self, y: Ints) -> list[Bools]:
        """Each class, but for a minor one among many, which is told apart by luck too often."""
        counts = np.bincount(y)
        fewest = len(y) / (2 * len(counts)) if len(counts) > 3 else 0
        return [y == code for code in np.flatnonzero(counts >= fewest)]

    def informative_rows(self, y: Ints) -> int:
        """Those outside the largest class."""
        return len(y) - int(np.bincount(y).max(initial=0))

    def responses(self, y: Ints) -> Floats:
        return np.eye(self.outputs, dtype=np.float32)[y]

    def standings(self, y: Ints) -> Floats | None:
        return super().standings(y) if len(np.unique(y)) <= 2 else None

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
        super().check(priors)

    def allows(self, predictions: Floats) -> bool:
        return bool((predictions >= 0).all() and np.allclose(predictions.sum(axis=1), 1, atol=1e-4))

    def threshold(self, priors: Floats, metric: MetricName) -> float | None:
        return METRICS[metric].rule.threshold(priors) if self.outputs == 2 else None

    def observed_columns(self, y: Ints) -> dict[str, Any]:
        return {"outcome": np.array(self.classes)[y]}

    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> dict[str, Any]:
        labels = METRICS[metric].rule.decide(predictions, priors, threshold)
        risks = {name: predictions[:, at] for name, at in self.shown_outputs.items()}
        return {"predicted": np.array(self.classes, object)[labels], **risks}

    def answers(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> list[tuple[int, dict[str, Any]]]:
        answers, labels = [], METRICS[metric].rule.decide(predictions, priors, threshold).tolist()
        for risks, label in zip(predictions.tolist(), labels, strict=True):
            shown = 1 if self.outputs == 2 else label
            by_class = dict(zip(self.classes, risks, strict=True))
            fields = {"risk": risks[shown], "risks": by_class, "predicted": self.classes[label]}
            answers.append((shown, fields))
        return answers

    def summary(self, table: Table, rows: Ints, y: Ints) -> dict[str, Any]:
        return {
            "classes": dict(zip(self.classes, np.bincount(y).tolist(), strict=True)),
            "class_values": self.values_by_code(table, rows, self.classes),
            "positive_class": self.classes[1] if self.outputs == 2 else None,
        }

    def named_groups(self, y: Ints) -> dict[str, Bools]:
        return {name: y == code for code, name in enumerate(self.classes)}

    def contrast(self, prediction: Floats, reference: Floats) -> float | None:
        """The odds ratio."""
        if self.outputs > 2:
            return None
        return float(np.exp(log_odds(prediction[1:]) - log_odds(reference[1:]))[0])

    def event_rows(self, y: Ints) -> Bools:
        rarest: Bools = y == np.bincount(y).argmin()
        return rarest

    def needed_patients(
        self, y: Ints, parameters: int, score: float | None
    ) -> sample_size.Needed | None:
        if self.outputs > 2:
            return None
        r_squared = score and sample_size.r_squared_of_auc(score, y.mean())
        return sample_size.for_classes(parameters, y.mean(), r_squared)

    def doubts(self, y: Ints) -> Iterator[Note]:
        counts = zip(self.classes, np.bincount(y), strict=True)
        if rare := [name for name, count in counts if count < RARE_CLASS_ROWS]:
            yield warning(
                "rare_classes",
                f"These classes have fewer than {RARE_CLASS_ROWS} rows, too few to learn or to "
                f"score well: {listing(rare)}.",
            )
