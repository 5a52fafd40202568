"""A table's cells as a file holds them, before they are given meaning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fscore.arrays import Bools, Floats, Ints
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

STEP = 1 << 17
"""Cells handled at a time: few enough that their hash table stays in the CPU's cache."""

SPACE = " \t\r\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\ufeff"


@dataclass(frozen=True)
class Texts:
    """Columns of text. Most cells repeat, so each is a code for a word that is read once."""

    codes: Ints
    """[columns, rows] positions in `words`."""
    words: pa.Array
    """Without space around them. A word may be listed more than once."""

    @classmethod
    def from_batches(cls, batches: Iterable[pa.Array], columns: int, limits: Limits) -> Self:
        """Each batch holds the cells of some rows, column after column."""
        codes = [np.empty((columns, 0), np.int32)]
        words, known = [pa.array([], pa.large_string())], 0
        rows = 0
        for batch in batches:
            rows += len(batch) // columns
            limits.check_shape(rows, columns)
            flat = np.empty(len(batch), np.int32)
            for start in range(0, len(batch), STEP):
                encoded = batch.slice(start, STEP).dictionary_encode()
                np.add(encoded.indices.to_numpy(), known, out=flat[start : start + STEP])
                words.append(pc.utf8_trim(encoded.dictionary, SPACE).cast(pa.large_string()))
                known += len(encoded.dictionary)
            codes.append(flat.reshape(columns, -1))
        return cls(np.concatenate(codes, axis=1), pa.concat_arrays(words))

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[str]], columns: int, limits: Limits) -> Self:
        def batches() -> Iterator[pa.Array]:
            cells: list[str] = []
            for row in rows:
                cells += row
                if len(cells) >= STEP:
                    yield by_column(cells)
                    cells = []
            yield by_column(cells)

        def by_column(cells: list[str]) -> pa.Array:
            order = np.arange(len(cells)).reshape(-1, columns).T.ravel()
            return pa.array(cells, pa.large_string()).take(order)

        return cls.from_batches(batches(), columns, limits)


@dataclass(frozen=True)
class Grid:
    """What every format's reader returns."""

    names: list[str]
    texts: Texts
    reading: Reading
    typed: Ints = field(default_factory=lambda: np.arange(0))
    """The columns that the format holds as numbers. `texts` has the others."""
    numbers: Floats | None = None
    """[typed columns, rows]"""
    categorical: frozenset[int] = field(default_factory=frozenset)
    """Columns whose levels the file declares. Their cells mean just what they say, even `NA`."""
    labels: dict[str, list[str]] = field(default_factory=dict)
    """Each name to the units or labels in the header's rows below it."""

    @property
    def untyped(self) -> Ints:
        """The columns that `texts` has."""
        return np.setdiff1d(np.arange(len(self.names)), self.typed, assume_unique=True)

    def head(self, rows: int) -> Self:
        """The first rows, with only their own words."""
        codes = self.texts.codes[:, :rows]
        used, positions = np.unique(codes, return_inverse=True)
        texts = Texts(positions.reshape(codes.shape), self.texts.words.take(used))
        numbers = None if self.numbers is None else self.numbers[:, :rows]
        return replace(self, texts=texts, numbers=numbers)

    def numbers_of(self, column: int) -> Floats | None:
        """A typed column's numbers."""
        slots = np.flatnonzero(self.typed == column)
        return self.numbers[slots[0]] if slots.size and self.numbers is not None else None

    def words_of(self, column: int) -> tuple[pa.Array, Ints]:
        """An untyped column's words, and each row's position among them."""
        codes = self.texts.codes[column - np.count_nonzero(self.typed < column)]
        used, positions = np.unique(codes, return_inverse=True)
        return self.texts.words.take(used), positions


def pick(words: pa.Array, codes: Ints) -> list[str]:
    picked: list[str] = words.take(codes).to_pylist()
    return picked


def spread[Scalar: np.generic](
    by_word: NDArray[Scalar], codes: Ints, columns: Ints
) -> NDArray[Scalar]:
    """`by_word[codes[columns]]`, a few columns at a time, to spare two copies of the codes."""
    cells = np.empty((len(columns), codes.shape[1]), by_word.dtype)
    step = max(1, STEP // codes.shape[1])
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        by_word.take(codes[columns[part]], out=cells[part], mode="clip")
    return cells


def matches(words: pa.Array, pattern: str) -> Bools:
    """Which words the RE2 pattern finds a match in."""
    if not len(words):  # compiling the pattern is most of the cost on a small table
        return np.zeros(0, bool)
    return np.array(pc.match_substring_regex(words, pattern), dtype=bool)
