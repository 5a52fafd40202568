"""A table and its hold-out table as one, so that a patient can be followed across both."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.detection.missing_codes import find_missing_codes
from fscore.cohort.detection.resemblance import Key
from fscore.cohort.features import LARGEST
from fscore.outcomes.numbers import known_numbers, read_numbers
from fscore.schema import Value
from fscore.tables.levels import match_levels
from fscore.tables.lookup import ColumnLookup
from fscore.tables.profile import Column
from fscore.tables.table import Table


class Stack:
    """The rows of each table in turn, in the columns of the first. Each column is read once."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables = tables
        self.rows = sum(table.profile.rows for table in tables)
        self.columns = {column.name: column for column in tables[0].profile.columns}
        self._headers = [ColumnLookup(table.profile) for table in tables]
        self._categories: dict[str, tuple[Ints, list[str]]] = {}
        self._keys: dict[str, Key] = {}

    @property
    def each_table(self) -> list[Bools]:
        source = np.repeat(np.arange(len(self.tables)), [t.profile.rows for t in self.tables])
        return [source == at for at in range(len(self.tables))]

    def lacks(self, name: str) -> Bools:
        """The rows of the tables that have no such column."""
        lacking = [column is None for _, column in self._parts(name)]
        return np.repeat(lacking, [table.profile.rows for table in self.tables])

    def categories(self, name: str) -> tuple[Ints, list[str]]:
        """As `Table.categories`, with one code for a level in every table."""
        if name not in self._categories:
            codes, levels = self.tables[0].categories(name)
            for table, column in self._parts(name)[1:]:
                more, own = (
                    table.categories(column.name)
                    if column
                    else (np.full(table.profile.rows, -1), [])
                )
                places, unused = match_levels(own, levels), count(len(levels))
                lookup = [next(unused) if place is None else place for place in places]
                levels = levels + [new for new, at in zip(own, places, strict=True) if at is None]
                codes = np.concatenate([codes, np.array([*lookup, -1])[more]])
            self._categories[name] = codes, levels
        return self._categories[name]

    def amounts(
        self, name: str, missing: Sequence[Value] | None, lowest_code: float
    ) -> tuple[Floats, list[Value]]:
        """As `Columns.amounts` says."""
        numbers = np.concatenate([read_numbers(table, name, "target") for table in self.tables])
        if missing is None:
            found = find_missing_codes(numbers[:, None]).get(0, [])
            missing = [code for code in found if code >= lowest_code]
        if missing:
            named = {name: missing}
            numbers[~np.concatenate([known_numbers(t, name, named) for t in self.tables])] = np.nan
        return numbers, [*missing]

    def key(self, name: str) -> Key:
        """The column as numbers if it holds numbers, and otherwise as the codes of its levels."""
        if name not in self._keys:
            parts = self._parts(name)
            if all(column and (column.kind == "numeric" or column.whole) for _, column in parts):
                numbers = np.concatenate([table.numbers([c.name]) for table, c in parts if c])
                text = self.columns[name].kind == "categorical"
                self._keys[name] = Key(name, numbers[:, 0].clip(-LARGEST, LARGEST), text)
            else:
                codes = self.categories(name)[0]
                self._keys[name] = Key(name, np.where(codes < 0, np.nan, codes), text=True)
        return self._keys[name]

    def _parts(self, name: str) -> list[tuple[Table, Column | None]]:
        return [(t, header.get(name)) for t, header in zip(self.tables, self._headers, strict=True)]
