"""What classes and events share: a target whose levels each stand for a code."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.errors import InputError, listing
from fscore.outcomes.base import Outcome
from fscore.outcomes.labels import unknown_outcomes
from fscore.outcomes.target import Columns, Labels, Target
from fscore.schema import Value
from fscore.tables.levels import named_levels
from fscore.tables.lookup import UNSEEN, ColumnLookup, absent, among, recode, unknown_values
from fscore.tables.table import Table

MAX_LISTED_VALUES = 200


class CodedOutcome(Outcome):
    codes: dict[str, int]
    """Each level of the target to its code."""

    def known(self, table: Table, missing: Mapping[str, Sequence[Value]]) -> Bools:
        if not (column := ColumnLookup(table.profile).get(self.name)):
            return np.zeros(table.profile.rows, dtype=bool)
        new = absent(table.categories(column.name)[1], self.codes)
        unknown = [level for level in unknown_outcomes([*self.codes, *new]) if level in new]
        return ~among(table, column.name, ["", *missing.get(self.name, []), *unknown])

    def read(self, table: Table, rows: Ints) -> Targets:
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

    def values_by_code[Title](
        self, table: Table, rows: Ints, titles: Sequence[Title]
    ) -> dict[Title, list[str]]:
        """The values that have each code in these rows, commonest first."""
        codes, spellings = table.categories(self.name)
        counts = np.bincount(codes[rows])
        sides: dict[Title, list[str]] = {title: [] for title in titles}
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            sides[titles[self.codes[spellings[code]]]].append(spellings[code])
        return {title: values[:MAX_LISTED_VALUES] for title, values in sides.items()}


class CodedTarget(Target):
    @property
    def named_values(self) -> list[Value]:
        """Those that the spec gives a meaning."""
        return [*(self.positive_label or [])]

    @property
    def kept_levels(self) -> list[str]:
        """The profile's levels, without those that are dropped or not known."""
        levels = list(self.column.levels or ())
        return absent(levels, [*self.dropped, *self._unknown(levels)])

    @abstractmethod
    def numbers(self, levels: Sequence[str]) -> Floats:
        """A number for each level. Levels that are the same outcome may share one."""

    def label(self, columns: Columns, kept: Bools, inspect: bool) -> Labels:
        codes, levels = columns.categories(self.name)
        unknown = set(self._unknown(levels) if inspect else [])
        known = [level not in unknown for level in levels]
        numbers = np.append(np.where(known, self.numbers(levels), np.nan), np.nan)
        present = np.unique(codes[kept & (codes >= 0)])
        return Labels(numbers[codes], {self.name: [levels[c] for c in present if not known[c]]})

    def find(self, values: Sequence[Value], levels: list[str], field: str) -> list[str]:
        """The levels that a field names, or a refusal."""
        if unknown := absent(values, levels):
            raise unknown_values(field, self.name, unknown, levels)
        return _named(values, levels)

    def _unknown(self, levels: Sequence[str]) -> list[str]:
        """The levels that mean "not known"."""
        if self.name in self.missing:
            return _named(self.missing[self.name], levels)
        wanted = _named(self.named_values, levels)
        return [level for level in unknown_outcomes(levels) if level not in wanted]


def _named(values: Sequence[Value], levels: Sequence[str]) -> list[str]:
    return [levels[at] for at in named_levels(values, levels)]
