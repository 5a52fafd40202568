"""A table's cells in memory: a number for each, and its word where a number says too little."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from fscore.arrays import Bools, Floats, Ints
from fscore.tables.cells.grid import Grid, pick
from fscore.tables.cells.parsing import CODE, DIGITS, GAP, NUMBER, Forms, ParsedCells
from fscore.tables.columns.names import Role
from fscore.tables.levels import spell_number


@dataclass(frozen=True)
class Cells:
    """Whole arrays and not an object per column, so that 50,000 columns cost no more than 50."""

    valued: Ints
    """The columns that have numbers, in rising order."""
    numbers: Floats
    """[valued columns, rows], NaN where a cell holds no number."""
    spelled: Ints
    """The columns that have words, in rising order."""
    codes: Ints
    """[spelled columns, rows] positions in `words`; -1 for a gap or a plain number."""
    words: pa.Array
    rules: dict[int, str] = field(default_factory=dict)
    """The columns whose spellings are not folded: each to its name in `levels.KEYS`."""
    epochs: dict[int, str] = field(default_factory=dict)
    """The columns whose numbers are dates of a statistics package: names in `dates.EPOCHS`."""
    other_decimal: Sequence[int] = ()
    """The columns whose decimal mark is not the one that the profile names."""

    def numbers_of(self, columns: Sequence[int] | Ints) -> Floats:
        """[columns, rows], a copy."""
        slots, found = _find(self.valued, columns)
        if found.all():
            return self.numbers[slots]
        numbers = np.full((len(slots), self.numbers.shape[1]), np.nan)
        numbers[found] = self.numbers[slots[found]]
        return numbers

    def codes_of(self, column: int) -> Ints | None:
        slots, found = _find(self.spelled, [column])
        return self.codes[slots[0]] if found[0] else None

    def plain(self, columns: Sequence[int] | Ints) -> Floats:
        """As `numbers_of`, with NaN for the cells that are words, such as `<0.5`."""
        numbers = self.numbers_of(columns)
        slots, found = _find(self.spelled, columns)
        numbers[found] = np.where(self.codes[slots[found]] < 0, numbers[found], np.nan)
        return numbers

    def spellings(self, column: int) -> tuple[Ints, list[str]]:
        """Each row's position among the column's different spellings, or -1 for a gap."""
        numbers = self.plain([column])[0]
        positions = np.full(len(numbers), -1)
        valued = ~np.isnan(numbers)
        values, positions[valued] = np.unique(numbers[valued], return_inverse=True)
        spellings = [spell_number(value) for value in values.tolist()]
        if (codes := self.codes_of(column)) is not None:
            used, inverse = np.unique(codes[codes >= 0], return_inverse=True)
            positions[codes >= 0] = len(spellings) + inverse
            spellings += pick(self.words, used)
        return positions, spellings


def gather_cells(
    grid: Grid, values: ParsedCells, roles: dict[int, Role]
) -> tuple[Cells, list[Forms]]:
    """The cells, and the forms of the cells in each column that has words."""
    columns = grid.untyped
    valued, numbers = columns[values.valued], values.numbers
    if grid.numbers is not None:
        valued, numbers = grid.typed, grid.numbers
        if len(values.valued):
            before = np.searchsorted(valued, columns[values.valued])
            numbers = np.insert(numbers, before, values.numbers, axis=0)
            valued = np.insert(valued, before, columns[values.valued])

    held = np.bitwise_or.reduce(values.forms, axis=1)
    # In a column of codes, 250.10 is not a number, and has to be exported as it came.
    named = np.isin(
        columns, [at for at, role in roles.items() if role == "code"] + [*grid.categorical]
    )
    coded = named | (held & (CODE | DIGITS) > 0)
    spelled = np.flatnonzero(coded | (held > NUMBER))
    in_use = values.word_forms > NUMBER
    in_use[grid.texts.codes[coded]] = True
    kept = grid.texts.words.filter(in_use).dictionary_encode()
    renumbered = np.zeros(len(in_use), np.int32)
    renumbered[in_use] = kept.indices.to_numpy()
    codes = np.empty((len(spelled), numbers.shape[1]), np.int32)
    for row, at in zip(codes, spelled.tolist(), strict=True):
        renumbered.take(grid.texts.codes[at], out=row, mode="clip")
        row[values.forms[at] <= (GAP if coded[at] else NUMBER)] = -1
    other = columns[values.other_decimal].tolist()
    cells = Cells(valued, numbers, columns[spelled], codes, kept.dictionary, other_decimal=other)
    return cells, [values.forms[at] for at in spelled]


def _find(rising: Ints, wanted: Sequence[int] | Ints) -> tuple[Ints, Bools]:
    """Where each wanted column stands, and whether it is there."""
    slots = np.searchsorted(rising, wanted)
    return slots, slots < np.searchsorted(rising, wanted, side="right")
