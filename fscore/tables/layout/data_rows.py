"""Keep the rows of data: fill merged cells, and drop blank rows, totals and footnotes."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fscore.arrays import Ints
from fscore.tables.cells.grid import Texts
from fscore.tables.cells.parsing import is_value
from fscore.tables.layout.expected import Expected, known_footer
from fscore.tables.layout.footer import find_footer, find_subtotals
from fscore.tables.layout.header import COLUMNS_SEEN

Merge = tuple[int, int, int, int]
"""A merged range's first and last line, counted from 1, and its first and last column."""


def trim(
    names: list[str],
    texts: Texts,
    lines: Ints,
    merges: Sequence[Merge],
    transposed: bool,
    expected: Expected | None,
) -> tuple[list[str], Texts, list[str]]:
    """Drop blank rows, blank columns with no name, repeats of the header, totals and a footer.

    Also returns sentences on the dropped rows that were not blank.
    """
    worded = np.array(pc.binary_length(texts.words)) > 0
    blank = np.flatnonzero(~worded[texts.codes[0]] & ~worded[texts.codes[-1]])
    keep = np.ones(len(lines), bool)
    keep[blank] = worded[texts.codes[:, blank]].any(axis=0)
    _fill(texts.codes, lines, merges, transposed)
    skipped = []

    def drop(what: str, rows: Ints) -> None:
        keep[rows] = False
        if rows.size:
            skipped.append(f"{what} are left out: {rows.size}, from row {lines[rows[0]]}.")

    drop("Repeats of the header", _header_repeats(names, texts))
    drop("Totals", find_subtotals(texts, worded, np.flatnonzero(keep)))
    footer = lines[:0] if transposed else find_footer(texts, worded, np.flatnonzero(keep), lines)
    if expected:
        footer = known_footer(names, texts, np.flatnonzero(keep), footer, expected)
    for row in footer:
        keep[row] = False
        skipped += left_out([lines[row]], "a footer or a total")
    codes = texts.codes if keep.all() else texts.codes.compress(keep, axis=1)
    used = [at for at, name in enumerate(names) if name or worded[codes[at]].any()]
    codes = codes if len(used) == len(names) else codes[used]
    return [names[at] for at in used], Texts(codes, texts.words), skipped


def left_out(lines: Sequence[int], what: str) -> list[str]:
    """A sentence on the rows from the first of these lines to the last, if there are any."""
    if not lines:
        return []
    rows, verb = (
        (f"Row {lines[0]}", "is")
        if lines[0] == lines[-1]
        else (f"Rows {lines[0]} to {lines[-1]}", "are")
    )
    return [f"{rows} {verb} {what}, and {verb} left out."]


def _fill(codes: Ints, lines: Ints, merges: Sequence[Merge], across: bool) -> None:
    """Give a merged cell's value to each row that it spans. Titles and names are not in `lines`."""
    for first, last, left, right in merges:
        top, end = np.searchsorted(lines, [first, last + 1])
        if top < end and lines[top] == first and 0 <= left < len(codes):
            codes[left : (right if across else left) + 1, top:end] = codes[left, top]


def _header_repeats(names: list[str], texts: Texts) -> Ints:
    """Rows that repeat the header, as where exports were joined."""
    named = [at for at, name in enumerate(names[:COLUMNS_SEEN]) if name and not is_value(name)]
    if len(named) < 2:
        return np.arange(0)
    first, *others = named
    is_name = np.array(pc.equal(texts.words, names[first]), dtype=bool)
    rows = np.flatnonzero(is_name[texts.codes[first]])
    for at in others if rows.size else []:
        rows = rows[np.array(pc.equal(texts.words.take(texts.codes[at, rows]), names[at]), bool)]
    return rows
