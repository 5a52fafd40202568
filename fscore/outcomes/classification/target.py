"""From the values of a target column to classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.errors import InputError, listing
from fscore.notes import Note, info
from fscore.outcomes.base import Target
from fscore.outcomes.classification.labels import negative_level, unknown_outcomes
from fscore.outcomes.classification.outcome import Classification
from fscore.schema import Value
from fscore.tables.levels import named_levels
from fscore.tables.lookup import absent, unknown_values
from fscore.tables.profile import MAX_LISTED_LEVELS
from fscore.tables.table import Table

MAX_WHOLE_CLASSES = 20
MAX_DECIMAL_CLASSES = 5


class ClassTarget(Target):
    task = "classification"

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
        most = MAX_LISTED_LEVELS
        if column.kind == "numeric" and self.declared_kind != "categorical":
            most = MAX_WHOLE_CLASSES if column.whole else MAX_DECIMAL_CLASSES
        if column.distinct > most or (column.levels and max(column.levels.values()) == 1):
            raise InputError(
                "continuous_target",
                f"target: {self.name!r} has {column.distinct:,} different values, so it looks "
                "continuous rather than a set of classes. Cut it into classes, or pick values with "
                f"`positive_label`. For up to {MAX_LISTED_LEVELS} class codes, make it "
                "`categorical` in `kinds`.",
            )

    def check_comparable(self, dropped: Sequence[Value]) -> None:
        levels = list(self.column.levels or ())
        if not self.positive_label and len(absent(levels, [*dropped, *self.unknown(levels)])) > 2:
            raise InputError("not_binary", "compare needs two classes. Set `positive_label`.")

    def unknown(self, levels: Sequence[str]) -> list[str]:
        if self.missing_values is not None:
            return _named(self.missing_values, levels)
        wanted = _named(self.positive_label or [], levels)
        return [level for level in unknown_outcomes(levels) if level not in wanted]

    def numbers(self, levels: Sequence[str]) -> Floats:
        classes = np.arange(len(levels), dtype=float)
        if self.positive_label:
            return np.isin(classes, named_levels(self.positive_label, levels)).astype(float)
        return classes

    def learn(self, table: Table, rows: Ints, unknown: list[str]) -> Classification:
        outcome = self._classes(table, rows)
        if (np.bincount(outcome.read(table, rows)) >= 2).sum() < 2:
            unlabelled = f" Rows with {listing(unknown)} have no outcome; see `missing_values`."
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
            others, cases = map(listing, outcome.class_values(table, rows).values())
            yield info("class_values", f"The cases are {cases}, and the others are {others}.")
        elif len(outcome.classes) == 2:
            message = f"Risks are of {outcome.classes[1]!r}. Set `positive_label` to change that."
            yield info("positive_class", message)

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
        if unknown := absent(self.positive_label or [], levels):
            raise unknown_values("positive_label", self.name, unknown, levels)
        return _named(self.positive_label or [], levels)


def _named(values: Sequence[Value], levels: Sequence[str]) -> list[str]:
    return [levels[at] for at in named_levels(values, levels)]
