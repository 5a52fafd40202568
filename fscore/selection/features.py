"""The candidate columns as training saw them, and how to read them from any table."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.selection.names import Header
from fscore.tables.levels import match_levels
from fscore.tables.table import Table

UNSEEN = -1
"""The code of a level that no training row has."""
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

    @classmethod
    def learn(cls, table: Table, rows: Ints, kinds: dict[str, str]) -> Self:
        levels = {}
        for name in (name for name, kind in kinds.items() if kind == "categorical"):
            codes, spellings = table.categories(name)
            levels[name] = [spellings[code] for code in np.unique(codes[rows]) if code >= 0]
        return cls(kinds, levels)

    @property
    def names(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def categorical(self) -> Bools:
        return np.array([name in self.levels for name in self.kinds])

    def keep(self, mask: Bools) -> Self:
        kinds = dict(compress(self.kinds.items(), mask))
        return type(self)(kinds, {name: self.levels[name] for name in kinds if name in self.levels})

    def read(self, table: Table, rows: Ints) -> Floats:
        """Numbers, days since 1970 or level codes, with NaN for a gap; matched by name."""
        header = Header(table.profile)
        columns = [header.find(name, "panel") for name in self.kinds]
        numeric = np.array([kind == "numeric" for kind in self.kinds.values()])
        measured = list(compress(columns, numeric))
        numbers = table.numbers([column.name for column in measured])
        for column, gaps in zip(measured, np.isnan(numbers).sum(axis=0).tolist(), strict=True):
            if gaps - column.missing > max(STRAY_CELLS, (table.profile.rows - column.missing) / 2):
                raise InputError(
                    "not_numeric",
                    f"Column {column.name!r} is used as a number, but most of its values are not "
                    "numbers. Mend the column, or change its kind in `kinds`.",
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


def recode(table: Table, name: str, levels: list[str]) -> Floats:
    """Each row's place in `levels` however it is spelled, `UNSEEN`, or NaN for a gap."""
    codes, spellings = table.categories(name)
    lookup = [UNSEEN if place is None else place for place in match_levels(spellings, levels)]
    return np.array([*lookup, np.nan])[codes]
