"""Find a table's names and rows when its columns are known, as a model knows its own.

A few rows say little about their columns, so the guesses of `header` and `footer` are checked.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from fscore.arrays import Ints
from fscore.tables.cells.grid import Texts, pick
from fscore.tables.layout.cell_fit import STATISTIC, TOTAL
from fscore.tables.layout.header import HeaderRows, find_header


class Expected(Protocol):
    """The columns that a table should have."""

    def lacking(self, names: Sequence[str]) -> int:
        """How many of them are not among these names."""

    def has_value(self, names: Sequence[str], row: Sequence[str]) -> bool:
        """Whether a row has a cell that belongs in one of them."""


def known_header(
    rows: list[list[str]], guess: HeaderRows, fixed: bool, expected: Expected
) -> HeaderRows | None:
    """The header that has all the expected names, if any does. It takes in no patient's row."""
    header = guess
    if expected.lacking(guess.names):
        complete = (at for at, row in enumerate(rows[:-1]) if not expected.lacking(row))
        if fixed or (row := next(complete, None)) is None:
            return None
        header = find_header(rows, row, transposed=False)
    last = header.last_row
    while last > header.row and expected.has_value(header.names, rows[last]):
        last -= 1
    return replace(header, last_row=last)


def known_footer(
    names: list[str], texts: Texts, rows: Ints, guess: Ints, expected: Expected
) -> Ints:
    """The rows of a guessed footer that follow its last patient. A total ends the patients."""
    if len(rows) == 2:  # too few for a guess
        label = next(filter(None, pick(texts.words, texts.codes[:, rows[1]])), "")
        guess = rows[1:] if TOTAL.fullmatch(label) else guess
    patients = 0
    for count, at in enumerate(guess.tolist(), 1):
        row = pick(texts.words, texts.codes[:, at])
        label = next(filter(None, row), "")
        summary = TOTAL.fullmatch(label) or STATISTIC.fullmatch(label)
        # `N` may be a level.
        if summary and not expected.has_value(names, row[: row.index(label) + 1]):
            break
        if expected.has_value(names, row):
            patients = count
    return guess[patients:]
