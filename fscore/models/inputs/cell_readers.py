"""Read one cell by what the model knows of its column, and by nothing else."""

import math
from abc import ABC, abstractmethod
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fscore.arrays import Floats, Ints
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.flags import (
    AMBIGUOUS_DATE,
    CLEAN,
    OTHER_UNIT,
    UNIT_UNCHECKED,
    UNREADABLE,
    UNSEEN_LEVEL,
)
from fscore.tables.cells.dates import EPOCHS, read_date
from fscore.tables.cells.grid import SPACE, pick
from fscore.tables.cells.parsing import (
    FILLER,
    GAP,
    LAB_FLAGS,
    MARKS,
    NUMBER,
    UNIT,
    Word,
    as_thousands,
    is_value,
    plain_numbers,
    read_word,
)
from fscore.tables.cells.units import unit_key
from fscore.tables.export import unguard_word
from fscore.tables.formats.isolated_readers import cell_text
from fscore.tables.levels import (
    KEYS,
    level_key,
    match_levels,
    spell_number,
    tidy,
    truth_levels,
    truth_of,
)
from fscore.tables.lookup import UNSEEN

Read = tuple[float, int]
"""A cell's value and its state."""
BLANK: Read = (math.nan, CLEAN)
_UNREADABLE: Read = (math.nan, UNREADABLE)
_TICKS = ("x", "checked")
_FIRST_DAY = date(1970, 1, 1).toordinal()


class CellReader(ABC):
    """`decimal` is a mark that the caller has stated for these cells."""

    def __init__(self, column: InputColumn, decimal: str | None) -> None:
        self.column, self._stated = column, decimal
        self._mark = MARKS[decimal or column.decimal]
        self._missing_keys = set(map(level_key, column.missing_values))

    def cell(self, cell: object) -> Read:
        """Any Python value means what its text in a file would."""
        if cell is None or cell is pd.NA or cell is pd.NaT:
            return BLANK
        if isinstance(cell, list | tuple | set | dict | np.ndarray):
            return _UNREADABLE
        if isinstance(cell, np.floating):
            cell = float(cell)
        try:
            text = cell.decode(errors="replace") if isinstance(cell, bytes) else cell_text(cell)
        except ValueError:  # an integer of thousands of digits
            return _UNREADABLE
        if isinstance(cell, str | bytes):
            return self.word(unguard_word(text.strip(SPACE)))
        return BLANK if text == "nan" else self.word(text)

    @abstractmethod
    def word(self, text: str) -> Read: ...

    def numbers(self, numbers: Floats) -> tuple[Floats, Ints]:
        """The values and states of a column that is held as numbers."""
        distinct, places = np.unique(numbers, return_inverse=True)
        values, states = split_reads(list(map(self.cell, distinct.tolist())))
        return values[places], states[places]

    def words(self, words: pa.Array) -> tuple[Floats, Ints]:
        return split_reads(list(map(self.word, words.to_pylist())))

    def _number(self, word: Word) -> float:
        return (
            float(as_thousands(word.value))
            if word.unsure and word.mark != self._mark
            else word.value
        )

    def _spelling(self, text: str, word: Word) -> str:
        """A plain number is known by its value, as in a table."""
        return spell_number(self._number(word)) if word.form == NUMBER else text


class NumberReader(CellReader):
    def __init__(self, column: InputColumn, decimal: str | None) -> None:
        super().__init__(column, decimal)
        self._unit = unit_key(column.unit) if column.unit else None
        self._by_value = not any(isinstance(code, str) for code in column.missing_values)
        codes = (read_word(key) for key in self._missing_keys)
        self._missing = {code.value for code in codes if code.form == NUMBER}
        if self._by_value:
            self._missing = {_as_float(code) for code in column.missing_values}

    def cell(self, cell: object) -> Read:
        if type(cell) is float or (type(cell) is int and abs(cell) < 1e15):
            return BLANK if cell in self._missing or not math.isfinite(cell) else (cell, CLEAN)
        if isinstance(cell, Decimal) and cell.is_finite():
            return self.cell(float(cell))
        return super().cell(cell)

    def word(self, text: str) -> Read:
        word = read_word(text, clocks=self._unit == "day")
        if word.form in (GAP, FILLER):
            return BLANK
        if not self._by_value and level_key(self._spelling(text, word)) in self._missing_keys:
            return BLANK
        if math.isnan(word.value):
            truth = truth_of(text) if self.column.binary else None
            return _UNREADABLE if truth is None else (float(truth), CLEAN)
        value, state = self._on_scale(word), self._unit_state(word.unit)
        if self._is_unread(word):
            return math.nan, max(state, UNREADABLE)
        return BLANK if self._by_value and value in self._missing else (value, state)

    def numbers(self, numbers: Floats) -> tuple[Floats, Ints]:
        blank = np.isinf(numbers)
        if self._missing:
            blank |= np.isin(numbers, list(self._missing))
        values = np.where(blank, np.nan, numbers) if blank.any() else numbers
        return values, np.zeros(len(numbers), np.int8)

    def words(self, words: pa.Array) -> tuple[Floats, Ints]:
        plain = plain_numbers(words)
        values, states = self.numbers(plain.copy())
        rest = np.flatnonzero(np.isnan(plain))
        values[rest], states[rest] = split_reads(list(map(self.word, pick(words, rest))))
        return values, states

    def _on_scale(self, word: Word) -> float:
        """The decimal mark decides on `2,070`, unless only the other one fits the scale."""
        value, low, high = self._number(word), self.column.smallest or 0, self.column.largest
        if not word.unsure or self._stated or not high or value in self._missing:
            return value
        other = float(as_thousands(word.value)) if value == word.value else word.value
        return other if low <= abs(other) <= high and not low <= abs(value) <= high else value

    def _unit_state(self, unit: str) -> int:
        if not unit or unit == self.column.unit or unit in LAB_FLAGS:
            # Beside minutes or millilitres, `h` and `l` are units too.
            rival = (unit, self._unit) in (("h", "min"), ("h", "day"), ("l", "ml"))
            return OTHER_UNIT if rival else CLEAN
        if self._unit is None:
            return UNIT_UNCHECKED
        return CLEAN if unit_key(unit) == self._unit else OTHER_UNIT

    def _is_unread(self, word: Word) -> bool:
        unread = self.column.unread
        foreign = word.mark == -1 and not word.unsure and self._stated != ","
        return (word.form == UNIT and "units" in unread) or (foreign and "decimal_commas" in unread)


class LevelReader(CellReader):
    def __init__(self, column: InputColumn, decimal: str | None) -> None:
        super().__init__(column, decimal)
        self._key = KEYS[column.level_rule]
        codes = {level: at for at, level in enumerate(column.levels) if level is not None}
        self._exact = {level: (float(at), CLEAN) for level, at in codes.items()}
        self._by_key = {self._key(level): read for level, read in self._exact.items()}
        self._folded = {level_key(level): read for level, read in self._exact.items()}
        self._among_numbers = all(map(is_value, codes))
        self._truths = self._find_truths()

    def cell(self, cell: object) -> Read:
        if type(cell) in (str, int, bool) and (read := self._exact.get(_short_text(cell))):
            return read
        return super().cell(cell)

    def word(self, text: str) -> Read:
        if read := self._exact.get(tidy(text)):
            return read
        word = read_word(text)
        spellings = [self._spelling(text, word), text]
        # The number would lose the zero of 345.10.
        for spelling in spellings[self.column.level_rule in ("figures", "exact") :]:
            if text and (read := self._by_key.get(self._key(spelling))):
                return read
        keys = list(map(level_key, spellings))
        filler = word.form == FILLER and self._among_numbers
        if word.form == GAP or filler or self._missing_keys.intersection(keys):
            return BLANK
        if self._folded.keys() & keys:
            [place] = match_levels([spellings[keys[1] in self._folded]], self._exact)
            if place is not None:
                return list(self._exact.values())[place]
        return self._truths.get(truth_of(spellings[0]), (UNSEEN, UNSEEN_LEVEL))

    def _find_truths(self) -> dict[bool | None, Read]:
        levels = list(self._exact)
        if self.column.is_tick_box and any(truth_of(x) or level_key(x) in _TICKS for x in levels):
            return {True: (0.0, CLEAN), False: BLANK}
        return {truth: self._exact[levels[at]] for truth, at in truth_levels(levels).items()}


class DateReader(CellReader):
    """Gives days since 1970."""

    def word(self, text: str) -> Read:
        word = read_word(text)
        spelling = self._spelling(text, word)
        if word.form in (GAP, FILLER) or level_key(spelling) in self._missing_keys:
            return BLANK
        if self.column.epoch and math.isfinite(word.value):
            first, per_day = EPOCHS[self.column.epoch]
            since = date.fromisoformat(first).toordinal() - _FIRST_DAY
            return since + float(math.floor(self._number(word) / per_day)), CLEAN
        if not (day := read_date(spelling, self.column.day_first)):
            unclear = read_date(spelling, True) or read_date(spelling, False)
            return (math.nan, AMBIGUOUS_DATE) if unclear else _UNREADABLE
        if day.year == 9999 and "year_9999" in self.column.unread:
            return BLANK
        return day.toordinal() - _FIRST_DAY, CLEAN


def cell_reader(column: InputColumn, decimal: str | None = None) -> CellReader:
    if column.kind == "numeric":
        return NumberReader(column, decimal)
    return (DateReader if column.kind == "date" else LevelReader)(column, decimal)


def split_reads(reads: list[Read]) -> tuple[Floats, Ints]:
    both = np.array(reads, dtype=np.float64).reshape(-1, 2)
    return both[:, 0], both[:, 1].astype(np.int8)


def _as_float(code: Any) -> float:
    return float(code) if abs(code) < 1e300 else math.inf


def _short_text(cell: Any) -> str:
    return cell if type(cell) is str else str(cell) if abs(cell) < 1e15 else ""
