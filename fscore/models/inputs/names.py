"""Find a model's columns among the names of a table, or the keys of a row."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import cast

from fscore.errors import InputError, listing
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.flags import CLEAN, MISSPELT, OTHER_UNIT
from fscore.tables.cells.units import split_unit, unit_key
from fscore.tables.columns.names import NameLookup, roles, unique_names
from fscore.tables.export import unguard_word
from fscore.tables.formats.frames import column_name
from fscore.tables.levels import fold

SIMILARITY = 0.8


class SimilarNames:
    """The names that might be meant by another. `lab1` is not `lab2`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names: dict[str, dict[str, list[str]]] = {}
        for name in names:
            letters, digits = _parts(name)
            self._names.setdefault(digits, {}).setdefault(letters, []).append(name)

    def near(self, name: str) -> list[str]:
        letters, digits = _parts(name)
        names = self._names.get(digits, {})
        # A slip leaves one end as it was, and comparing is slow.
        alike = [other for other in names if other[:1] == letters[:1] or other[-1:] == letters[-1:]]
        close = get_close_matches(letters, alike, len(alike) or 1, SIMILARITY)
        swapped = [o for o in alike if len(o) == len(letters) > 2 and sorted(o) == sorted(letters)]
        return [found for other in dict.fromkeys(close + swapped) for found in names[other]]


@dataclass(frozen=True)
class Placement:
    """Where a model's columns stand under one header."""

    names: list[str]
    columns: Sequence[InputColumn]
    remembered: Sequence[str]
    """The identifiers of the training table."""

    @classmethod
    def of(
        cls, labels: Sequence[Hashable], columns: Sequence[InputColumn], remembered: Sequence[str]
    ) -> Placement:
        return cls(
            unique_names([unguard_word(column_name(label)) for label in labels]),
            columns,
            remembered,
        )

    @cached_property
    def places(self) -> list[int | None]:
        """A name with a unit also stands for the column that has the same name in another."""
        places = [self._lookup.position(column.name) for column in self.columns]
        for at, column in enumerate(self.columns):
            if places[at] is None and column.unit:
                stated = self._with_units.get(split_unit(column.name)[0], {})
                free = {
                    place: unit
                    for place, unit in stated.items()
                    if place not in places and self.names[place] not in column.similar_names
                }
                same = (place for place, unit in free.items() if unit == unit_key(column.unit))
                places[at] = next(same, next(iter(free), None))
        return places

    @cached_property
    def states(self) -> list[int]:
        """What the names alone say of each column's cells."""
        return [self._state(c, place) for c, place in zip(self.columns, self.places, strict=True)]

    @cached_property
    def identifiers(self) -> list[int]:
        """Those of training, and any other that is named as one."""
        named = {at for at, role in roles(self.names).items() if role in ("person", "id", "record")}
        known = (self._lookup.position(name) for name in self.remembered)
        return sorted(named.difference(self.places) | {at for at in known if at is not None})

    def require_all(self) -> list[int]:
        """Each column's place, or a refusal that names those that a table lacks."""
        if None not in self.places:
            return cast(list[int], self.places)
        lacking = [c.name for c, at in zip(self.columns, self.places, strict=True) if at is None]
        near = self._similar.near(lacking[0])
        hint = f"Did you mean {listing(near, 3)}?" if near else f"It has {listing(self.names)}."
        raise InputError(
            "missing_column",
            f"The table to predict lacks {listing(lacking)}, which the model needs. {hint} "
            "A column that was not measured may be left empty.",
        )

    def _state(self, column: InputColumn, place: int | None) -> int:
        if place is None:
            known = set(map(fold, column.similar_names))
            strays = (name for name in self._similar.near(column.name) if fold(name) not in known)
            return MISSPELT if any(strays) else CLEAN
        if not column.unit or fold(self.names[place]) == fold(column.name):
            return CLEAN
        return OTHER_UNIT if states_other_unit(self.names[place], column) else CLEAN

    @cached_property
    def _lookup(self) -> NameLookup:
        return NameLookup(self.names)

    @cached_property
    def _similar(self) -> SimilarNames:
        taken = set(self.places)
        return SimilarNames([name for at, name in enumerate(self.names) if at not in taken])

    @cached_property
    def _with_units(self) -> dict[str, dict[int, str]]:
        found: dict[str, dict[int, str]] = {}
        for at, (stem, unit) in enumerate(map(split_unit, self.names)):
            if unit:
                found.setdefault(stem, {})[at] = unit_key(unit)
        return found


def states_other_unit(name: str, column: InputColumn) -> bool:
    unit = split_unit(name)[1]
    return bool(unit and column.unit and unit_key(unit) != unit_key(column.unit))


def _parts(name: str) -> tuple[str, str]:
    """A name's letters and its digits, without its unit."""
    stem = split_unit(name[:200])[0]
    return re.sub(r"[\W\d_]", "", stem), re.sub(r"\D", "", stem)
