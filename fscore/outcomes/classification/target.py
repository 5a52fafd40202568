"""From the values of a target column to classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.errors import InputError, listing
from fscore.notes import Note, info
from fscore.outcomes.classification.metrics import METRICS
from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.coded import CodedTarget
from fscore.outcomes.labels import negative_level
from fscore.schema import Value
from fscore.tables.levels import named_levels
from fscore.tables.profile import MAX_LISTED_LEVELS
from fscore.tables.table import Table


class ClassTarget(CodedTarget):
    task = "classification"
    metrics = tuple(METRICS)

    def check(self) -> None:
        column = self.column
        if column.distinct < 2:
            raise InputError(
                "one_class",
                f"target: {self.name!r} has {'one class' if column.distinct else 'no value'}. "
                "Name a column with at least two classes.",
            )
        if self.positive_label:
            if column.levels:
                self._positives(list(column.levels))
            return
        single = column.levels and max(column.levels.values()) == 1
        if column.distinct > MAX_LISTED_LEVELS or single:
            raise InputError(
                "continuous_target",
                f"target: {self.name!r} has {column.distinct:,} different values, too many for "
                "classes. Pick values with `positive_label` or, if they are amounts, make it "
                "`numeric` in `kinds`.",
            )

    def check_comparable(self) -> None:
        self._check_binary("compare")

    def check_single_risk(self) -> None:
        self._check_binary("threshold")

    def _check_binary(self, field: str) -> None:
        if not self.positive_label and len(self.kept_levels) > 2:
            raise InputError("not_binary", f"{field} needs two classes. Set `positive_label`.")

    def numbers(self, levels: Sequence[str]) -> Floats:
        classes = np.arange(len(levels), dtype=float)
        if self.positive_label:
            return np.isin(classes, named_levels(self.positive_label, levels)).astype(float)
        return classes

    def learn(self, table: Table, rows: Ints, unknown: list[Value]) -> Classification:
        outcome = self._classes(table, rows)
        if (np.bincount(outcome.read(table, rows)) >= 2).sum() < 2:
            named = listing(map(str, unknown))
            unlabelled = f" Rows with {named} have no outcome; see `missing_values`."
            raise InputError(
                "one_class",
                f"target: among the {len(rows):,} rows left to train on, {self.name!r} has fewer "
                "than two classes with two rows each. Check `positive_label`, `drop_rows` and "
                "`holdout`." + (unlabelled if unknown else ""),
            )
        return outcome

    def decisions(self, table: Table, rows: Ints) -> Iterator[Note]:
        outcome = self._classes(table, rows)
        if self.positive_label:
            sides = outcome.values_by_code(table, rows, outcome.classes)
            others, cases = map(listing, sides.values())
            yield info("class_values", f"The cases are {cases}, and the others are {others}.")
        elif len(outcome.classes) == 2:
            message = f"Risks are of {outcome.classes[1]!r}. Set `positive_label` to change that."
            yield info("positive_class", message)
        elif self.column.kind == "numeric" and self.declared_kind is None:
            message = (
                f"{self.name!r} has only {len(outcome.classes)} different numbers, so they were "
                "taken for classes. If they are amounts, make it `numeric` in `kinds`."
            )
            yield info("task_chosen", message, self.name)

    def _classes(self, table: Table, rows: Ints) -> Classification:
        codes, spellings = table.categories(self.name)
        present, counts = np.unique(codes[rows], return_counts=True)
        levels = [spellings[code] for code in present]
        if not self.positive_label:
            negative = negative_level(levels)
            if len(levels) == 2 and (negative == levels[1] if negative else counts[0] < counts[1]):
                levels.reverse()
            places = {level: at for at, level in enumerate(levels)}
            return self._outcome(levels, places, places[negative] if negative else None)
        positives = self._positives(spellings)
        sides = dict.fromkeys(spellings, 0) | dict.fromkeys(positives, 1)
        label, rest = " or ".join(positives), [level for level in levels if not sides[level]]
        return self._outcome([rest[0] if len(rest) == 1 else f"not {label}", label], sides, 0)

    def _outcome(
        self, classes: list[str], codes: dict[str, int], negative: int | None
    ) -> Classification:
        # Validation would turn a stored table's `Folded` levels into plain text.
        return Classification.model_construct(
            name=self.name, classes=classes, codes=codes, negative=negative
        )

    def _positives(self, levels: list[str]) -> list[str]:
        return self.find(self.positive_label or [], levels, "positive_label")
