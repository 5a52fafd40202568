"""The candidate columns as training saw them, and how to read them from any table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.schema import Value
from fscore.tables.levels import named_levels
from fscore.tables.lookup import ColumnLookup, among, recode
from fscore.tables.table import Table

STRAY_CELLS = 10
"""Text in this many cells of a numeric column is taken as gaps, however short the table."""
LARGEST = 1e100
"""Keeps squares finite."""


@dataclass(frozen=True)
class Features:
    kinds: dict[str, str]
    """Name to `numeric`, `categorical` or `date`."""
    levels: dict[str, list[str]]
    """Of each category, in code order."""
    missing: dict[str, Sequence[Value]]
    """The values that stand for a gap, in the columns that have any."""

    @classmethod
    def learn(
        cls, table: Table, rows: Ints, kinds: dict[str, str], missing: Mapping[str, Sequence[Value]]
    ) -> Self:
        levels, gaps = {}, {name: missing[name] for name in kinds if missing.get(name)}
        for name in (name for name, kind in kinds.items() if kind == "categorical"):
            codes, spellings = table.categories(name)
            blank = {-1, *named_levels(gaps.get(name, []), spellings)}
            levels[name] = [spellings[code] for code in np.unique(codes[rows]) if code not in blank]
        return cls(kinds, levels, gaps)

    @property
    def names(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def categorical(self) -> Bools:
        return np.array([name in self.levels for name in self.kinds], bool)

    def empty_rows(self, values: Floats) -> Bools:
        tick_boxes = [len(self.levels.get(name, ())) == 1 for name in self.kinds]
        return without_values(np.isnan(values), all(tick_boxes))

    def keep(self, mask: Bools) -> Self:
        kinds = dict(compress(self.kinds.items(), mask))
        levels = {name: self.levels[name] for name in kinds if name in self.levels}
        return type(self)(kinds, levels, {n: self.missing[n] for n in kinds if n in self.missing})

    def read(self, table: Table, rows: Ints) -> Floats:
        """Numbers, days since 1970 or level codes, with NaN for a gap; matched by name."""
        header, values = ColumnLookup(table.profile), self._read(table, rows)
        places = {name: place for place, name in enumerate(self.kinds) if name in self.missing}
        for name, place in places.items():
            codes = self.missing[name]
            if self.kinds[name] == "numeric" and not any(isinstance(code, str) for code in codes):
                values[np.isin(values[:, place], codes), place] = np.nan
            else:
                values[among(table, header.find(name, "panel").name, codes)[rows], place] = np.nan
        return values

    def _read(self, table: Table, rows: Ints) -> Floats:
        header = ColumnLookup(table.profile)
        columns = [header.find(name, "panel") for name in self.kinds]
        numeric = np.array([kind == "numeric" for kind in self.kinds.values()], bool)
        measured = list(compress(columns, numeric))
        numbers = table.numbers([column.name for column in measured])
        for column, gaps in zip(measured, np.isnan(numbers).sum(axis=0).tolist(), strict=True):
            if gaps - column.missing > max(STRAY_CELLS, (table.profile.rows - column.missing) / 2):
                raise InputError(
                    "not_numeric",
                    f"Column {column.name!r} is used as a number, but most of its values are not "
                    "numbers. Correct the column, or change its kind in `kinds`.",
                )
        numbers = numbers[rows].clip(-LARGEST, LARGEST)
        if numeric.all():
            return numbers
        values = np.empty((len(rows), len(columns)))
        values[:, numeric] = numbers
        for place, name in compress(enumerate(self.kinds), ~numeric):
            found = columns[place].name
            if name in self.levels:
                values[:, place] = recode(table, found, self.levels[name])[rows]
            else:
                since = table.dates(found)[rows] - np.datetime64("1970-01-01")
                values[:, place] = since / np.timedelta64(1, "D")
        return values


def without_values(gaps: Bools, only_tick_boxes: bool) -> Bools:
    """The rows with no value at all. If every feature is a tick box, blanks are answers."""
    empty: Bools = np.logical_and.reduce(gaps, axis=1, initial=not only_tick_boxes)
    return empty
