"""Find the columns and values that a spec names."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import translate

import numpy as np

from fscore.arrays import Bools, Floats
from fscore.errors import InputError, listing
from fscore.schema import Value
from fscore.tables.columns.names import NameLookup
from fscore.tables.levels import fold, level_key, match_levels, named_levels, truth_levels, truth_of
from fscore.tables.profile import Column, Profile
from fscore.tables.table import Table

UNSEEN = -1
"""The code of a level that no training row has."""
MAX_SPELL_CHECKS = 100
"""A longer list of unknown words was pasted, not typed."""
MAX_PATTERNS = 200


class ColumnLookup:
    """A table's columns by name. Letter case and spacing matter only between twins."""

    def __init__(self, profile: Profile, table: str = "the table") -> None:
        self._table = table
        self._columns = profile.columns
        self._names = NameLookup([column.name for column in profile.columns])

    def get(self, name: str) -> Column | None:
        at = self._names.position(name)
        return None if at is None else self._columns[at]

    def find(self, name: str, field: str) -> Column:
        """The column that `field` names, or a refusal that suggests the nearest."""
        if column := self.get(name):
            return column
        raise self._unknown(name, field)

    def expand(self, patterns: Sequence[str], field: str) -> set[str]:
        """Names and wildcard patterns to column names. Each must match something."""
        names = {column.name for column in map(self.get, patterns) if column}
        wild = [pattern for pattern in patterns if not self.get(pattern)]
        for pattern in wild[:MAX_PATTERNS]:
            keys = filter(re.compile(translate(fold(pattern))).match, self._names.folded)
            matched = {name for key in keys for name in self._twins(key)}
            if not matched:
                raise self._unknown(pattern, field)
            names |= matched
        if len(wild) > MAX_PATTERNS:
            raise InputError("too_many_patterns", f"{field}: give at most {MAX_PATTERNS} patterns.")
        return names

    def _twins(self, key: str) -> list[str]:
        return [self._columns[at].name for at in self._names.folded[key]]

    def _unknown(self, name: str, field: str) -> InputError:
        if near := get_close_matches(fold(name), self._names.folded, n=1):
            hint = f"Did you mean {listing(self._twins(near[0]))}?"
        else:
            hint = f"Its columns are {listing(column.name for column in self._columns)}."
        return InputError(
            "unknown_column", f"{field}: {self._table} has no column {name!r}. {hint}"
        )


def absent(values: Sequence[Value], levels: Iterable[Value]) -> list[str]:
    """The values that are none of the levels, however each is spelled."""
    places = match_levels(values, map(_text, levels))
    return [_text(value) for value, place in zip(values, places, strict=True) if place is None]


def _text(value: Value) -> str:
    """`str` would turn a stored table's `Folded` level into a plain one."""
    return value if isinstance(value, str) else str(value)


def unmatched_drops(column: str, values: Sequence[Value], levels: Collection[str]) -> list[str]:
    """A list may have codes that this table lacks, but not only those, nor a misspelling."""
    unknown = absent(values, [*levels, ""])
    spared = [level_key(level) for level in absent(list(levels), values)]
    typed = [value for value in dict.fromkeys(unknown) if not any(map(str.isdigit, value))]
    words = map(level_key, typed[:MAX_SPELL_CHECKS])
    if len(unknown) == len(values) or any(get_close_matches(w, spared, 1, 0.8) for w in words):
        raise unknown_values("drop_rows", column, unknown, levels)
    return unknown


def unknown_values(field: str, column: str, values: list[str], levels: Iterable[str]) -> InputError:
    return InputError(
        "unknown_value",
        f"{field}: column {column!r} has no value {listing(values)}. It has {listing(levels)}.",
    )


def among(table: Table, name: str, values: Sequence[Value]) -> Bools:
    """The rows where a column has one of these values. `""` stands for a missing value."""
    codes, levels = table.categories(name)
    named = np.zeros(len(levels) + 1, dtype=bool)
    named[named_levels(values, [*levels, ""])] = True
    return named[codes]


def recode(table: Table, name: str, levels: list[str]) -> Floats:
    """Each row's place in `levels` however it is spelled, `UNSEEN`, or NaN for a gap."""
    codes, spellings = table.categories(name)
    places, truths = match_levels(spellings, levels), truth_levels(levels)
    lookup = [
        truths.get(truth_of(spelling), UNSEEN) if place is None else place
        for spelling, place in zip(spellings, places, strict=True)
    ]
    return np.array([*lookup, np.nan])[codes]
