"""A table's cells in memory: a number for each, and its word where a number says too little."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fscore.arrays import Floats, Ints
from fscore.tables.grid import Grid, pick
from fscore.tables.levels import spell_number
from fscore.tables.names import Role
from fscore.tables.values import CODE, DIGITS, NUMBER, Forms, Values


@dataclass(frozen=True)
class Cells:
    """Whole arrays and not an object per column, so that 50,000 columns cost no more than 50."""

    numbers: Floats
    """[columns, rows], NaN where a cell holds no number."""
    spelled: Ints
    """The columns that have words, in rising order."""
    codes: Ints
    """[spelled columns, rows] positions in `words`; -1 for a gap or a plain number."""
    words: pa.Array

    def plain(self, start: int, stop: int) -> Floats:
        """A copy of a range of columns, with NaN for the cells that are words."""
        block = self.numbers[start:stop].copy()
        first, last = np.searchsorted(self.spelled, [start, stop])
        at = self.spelled[first:last] - start
        block[at] = np.where(self.codes[first:last] < 0, block[at], np.nan)
        return block

    def spellings(self, column: int) -> tuple[Ints, list[str]]:
        """Each row's position among the column's different spellings, or -1 for a gap."""
        numbers = self.plain(column, column + 1)[0]
        positions = np.full(len(numbers), -1)
        valued = ~np.isnan(numbers)
        values, positions[valued] = np.unique(numbers[valued], return_inverse=True)
        spellings = [spell_number(value) for value in values.tolist()]
        if (codes := self.codes_of(column)) is not None:
            used, inverse = np.unique(codes[codes >= 0], return_inverse=True)
            positions[codes >= 0] = len(spellings) + inverse
            spellings += pick(self.words, used)
        return positions, spellings

    def codes_of(self, column: int) -> Ints | None:
        first, last = np.searchsorted(self.spelled, [column, column + 1])
        return self.codes[first] if first < last else None


def gather_cells(grid: Grid, values: Values, roles: dict[int, Role]) -> tuple[Cells, Forms]:
    """The cells, and the forms of the cells in the columns that have words."""
    numbers, columns = values.numbers, np.arange(len(grid.names))
    if grid.numbers is not None and grid.text_columns is not None:
        numbers, columns = grid.numbers, grid.text_columns
        numbers[columns] = values.numbers
    held = np.bitwise_or.reduce(values.forms, axis=1)
    # In a column of codes, 250.10 is not a number, and has to be exported as it came.
    named = np.isin(columns, [at for at, role in roles.items() if role == "code"])
    coded = named | (held & (CODE | DIGITS) > 0)
    spelled = np.flatnonzero(coded | (held > NUMBER))
    forms, codes = values.forms[spelled], grid.texts.codes[spelled]
    codes[forms <= np.where(coded[spelled], 0, NUMBER).astype(np.uint8)[:, None]] = -1

    # Keep only the words in use, each once. The extra last entry serves the code -1.
    in_use = np.zeros(len(grid.texts.words) + 1, bool)
    in_use[codes] = True
    kept = grid.texts.words.filter(in_use[:-1]).dictionary_encode()
    renumbered = np.full(len(in_use), -1, np.int32)
    renumbered[:-1][in_use[:-1]] = kept.indices.to_numpy()
    return Cells(numbers, columns[spelled], renumbered[codes], kept.dictionary), forms
