"""From the target column to classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fscore.arrays import Bools, Ints
from fscore.cohort.features import UNSEEN, recode
from fscore.cohort.roles import Roles
from fscore.errors import InputError
from fscore.outcomes.classification.labels import negative_level, unknown_outcomes
from fscore.spec import Question, Value
from fscore.tables.levels import named_levels
from fscore.tables.lookup import ColumnLookup, absent, listing, unknown_values
from fscore.tables.table import Table

MAX_LISTED_VALUES = 200
MAX_EVENT_CLASSES = 4
"""An event indicator tells the censored from an event and perhaps its competitors."""


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    """With two classes, the positive one is last."""
    codes: dict[str, int]
    """Each level of the column to its class."""
    negative: int | None
    """The class in which nothing happened, if the spec or the labels say which that is."""

    @classmethod
    def learn(cls, question: Question, name: str, table: Table, rows: Ints) -> Self:
        codes, spellings = table.categories(name)
        present, counts = np.unique(codes[rows], return_counts=True)
        levels = [spellings[code] for code in present]
        if not question.positive_label:
            negative = negative_level(levels)
            if len(levels) == 2 and (negative == levels[1] if negative else counts[0] < counts[1]):
                levels.reverse()
            places = {level: at for at, level in enumerate(levels)}
            return cls(name, levels, places, places[negative] if negative else None)
        if unknown := absent(question.positive_label, spellings):
            raise unknown_values("positive_label", name, unknown, spellings)
        positives = _named(question.positive_label, spellings)
        sides = dict.fromkeys(spellings, 0) | dict.fromkeys(positives, 1)
        label, rest = " or ".join(positives), [level for level in levels if not sides[level]]
        return cls(name, [rest[0] if len(rest) == 1 else f"not {label}", label], sides, 0)

    def read(self, table: Table, rows: Ints) -> Ints:
        """The class codes of labelled rows."""
        name = ColumnLookup(table.profile).find(self.name, "target").name
        places = recode(table, name, list(self.codes))[rows].astype(np.intp)
        if (places == UNSEEN).any():
            raise InputError(
                "unknown_class",
                f"holdout: row {rows[places == UNSEEN][0] + 1} has an outcome that no training row "
                f"has. Those have {listing(self.codes)}. Mend it, or use `drop_rows`.",
            )
        return np.array(list(self.codes.values()), dtype=np.intp)[places]

    def values(self, table: Table, rows: Ints) -> dict[str, list[str]]:
        """The values that make up each class in these rows, commonest first."""
        codes, spellings = table.categories(self.name)
        counts = np.bincount(codes[rows])
        sides: dict[str, list[str]] = {label: [] for label in self.classes}
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            sides[self.classes[self.codes[spellings[code]]]].append(spellings[code])
        return {label: values[:MAX_LISTED_VALUES] for label, values in sides.items()}

    def events(self, y: Ints) -> list[Bools]:
        """For each class that may be an event, its rows."""
        if len(self.classes) > MAX_EVENT_CLASSES:
            return []
        if self.negative is not None:
            return [y != self.negative]
        return [y == code for code in range(len(self.classes))]


def unlabelled_levels(question: Question, roles: Roles, levels: Sequence[str]) -> list[str]:
    """The target's levels that mean "not known": those in `missing_values`, or the evident ones."""
    if roles.target in roles.missing_values:
        return _named(roles.missing_values[roles.target], levels)
    wanted = _named(question.positive_label or [], levels)
    return [level for level in unknown_outcomes(levels) if level not in wanted]


def _named(values: Sequence[Value], levels: Sequence[str]) -> list[str]:
    return [levels[at] for at in named_levels(values, levels)]
