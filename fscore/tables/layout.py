"""Find the table among the titles, units, blank rows and totals that people put around it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow.compute as pc

from fscore.arrays import Bools, Ints
from fscore.tables.dates import is_date
from fscore.tables.grid import Texts, pick
from fscore.tables.values import is_value

_COLUMNS_SEEN = 100
_FOOTER_ROWS = 10
_TOTAL = re.compile(
    r"(?i)((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|mean|average|median|sd|min|max|count)\W*"
)
_PLACEHOLDERS = {"", "?", "-", ".", "na", "n/a", "nan", "null"}


@dataclass(frozen=True)
class Header:
    """Positions are among the rows given to `find_header`."""

    row: int
    last_row: int
    """The row of units or of further names, if one follows; else `row`."""
    names: list[str]


def find_header(head: list[list[str]], row: int | None) -> Header:
    """Find the names in a table's first rows that are not blank, or take them from `row`."""
    width = max(map(len, head))
    padded = [cells + [""] * (width - len(cells)) for cells in head]
    seen = [column for column in zip(*padded, strict=True) if any(column)]
    seen = seen[: _COLUMNS_SEEN // 2] + seen[_COLUMNS_SEEN // 2 :][-_COLUMNS_SEEN // 2 :]
    rows = [list(cells) for cells in zip(*seen, strict=True)]
    above = None
    if row is None:
        row = _header_row(rows)
        above = row - 1 if row and _names_groups(rows[row - 1], head[row - 1], head[row]) else None
    names = padded[row] if above is None else _stack(padded[above], padded[row])
    if not _describes_columns(rows, row + 1):
        return Header(row, row, names[: len(head[row])])
    # Units are left out of the names, but the parts of a merged name are not.
    pairs = enumerate(zip(names, padded[row + 1], strict=True))
    parts = {at for at, (name, below) in pairs if below and not name}
    for at, group in enumerate(_carry(names)):
        if at in parts or at + 1 in parts:
            names[at] = f"{group} {padded[row + 1][at]}"
    return Header(row, row + 1, names[: len(head[row])])


def looks_like_data(head: list[list[str]], row: int) -> bool:
    """Whether each cell of a row is a value, as when a file has no header."""
    cells, below = head[row][:_COLUMNS_SEEN], head[row + 1 :]
    figures = [cell for cell in head[row] if cell]
    if len(figures) > 1 and figures in (_count(0, figures), _count(1, figures)):
        return False
    shapes = [re.sub(r"\d", "0", cell) for cell in cells]

    def is_like_its_column(at: int) -> bool:
        column = [other[at] for other in below if at < len(other)]
        alike = shapes[at] != cells[at] and shapes[at] in (re.sub(r"\d", "0", c) for c in column)
        return _is_datum(cells[at]) or cells[at] in column or alike

    named = [cell for cell in head[row][_COLUMNS_SEEN:][-_COLUMNS_SEEN:] if not _is_datum(cell)]
    return (
        any(map(is_value, cells))
        and not any(all(cell not in other for other in below) for cell in named if cell)
        and all(is_like_its_column(at) for at, cell in enumerate(cells) if _is_filled(cell))
    )


def trim(names: list[str], texts: Texts, lines: Ints) -> tuple[list[str], Texts, list[str]]:
    """Drop blank rows, blank columns with no name, repeats of the header, and a footer.

    Also returns a sentence on each dropped row that was not blank.
    """
    filled = (np.array(pc.binary_length(texts.words)) > 0)[texts.codes]
    keep = np.logical_or.reduce(filled, axis=0)
    skipped = []
    if (repeats := _header_repeats(names, texts)).size:
        keep[repeats] = False
        skipped.append(f"The header comes again in {repeats.size} rows, from {lines[repeats[0]]}.")
    for row in _footer(texts, filled, np.flatnonzero(keep), lines):
        keep[row] = False
        skipped.append(f"Row {lines[row]} is a footer or a total, and is left out.")
    used = filled.any(axis=1, where=keep) | np.array([bool(name) for name in names])
    codes = texts.codes if keep.all() else texts.codes.compress(keep, axis=1)
    names = [name for name, is_used in zip(names, used.tolist(), strict=True) if is_used]
    return names, Texts(codes if used.all() else codes[used], texts.words), skipped


def _header_row(rows: list[list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows it."""
    spans = [sum(map(bool, cells)) for cells in rows]
    best = next(at for at, span in enumerate(spans) if span > max(spans) / 2)
    for at in range(best + 1, len(rows) - 1):
        fuller = len(set(rows[at]) - {""}) > len(set(rows[best]) - {""})
        if fuller and _is_all_names(rows, at):
            best = at
        elif spans[at] >= spans[best] and spans[at] == max(spans[at:]):
            break
    return best


def _is_all_names(rows: list[list[str]], at: int) -> bool:
    """Whether a row has words that no row below repeats, some of them above numbers."""
    columns = [column for column in zip(*rows[at:], strict=True) if _is_filled(column[0])]
    return not any(_is_datum(top) or top in rest for top, *rest in columns) and any(
        _is_numeric(rest) for _, *rest in columns
    )


def _describes_columns(rows: list[list[str]], at: int) -> bool:
    """Whether a row holds units or labels: words, over most columns of numbers or only those."""
    if at + 1 >= len(rows):
        return False
    columns = list(zip(*rows[at:], strict=True))
    numeric = [_is_filled(top) for top, *rest in columns if _is_numeric(rest)]
    filled = sum(map(_is_filled, rows[at]))
    return _is_all_names(rows, at) and (
        sum(numeric) == filled or sum(numeric) > len(numeric) / 2 > 0.5
    )


def _names_groups(seen: list[str], upper: list[str], lower: list[str]) -> bool:
    """Whether the row above the header names groups of columns, and is no title."""
    filled = [cell for cell in seen if cell]
    return len(upper) == len(lower) and len(filled) > 1 and not any(map(_is_datum, filled))


def _stack(upper: list[str], lower: list[str]) -> list[str]:
    """The lower names, completed from the upper row where they are blank or repeated."""
    uses = Counter(lower)
    return [
        (f"{group} {name}" if uses[name] > 1 else name) if name else above
        for above, group, name in zip(upper, _carry(upper), lower, strict=True)
    ]


def _carry(cells: list[str]) -> list[str]:
    """A merged cell's text under each of its columns."""
    return list(accumulate(cells, _latest))


def _latest(before: str, cell: str) -> str:
    return cell or before


def _header_repeats(names: list[str], texts: Texts) -> Ints:
    """Rows that repeat the header, as where exports were joined."""
    rows = np.arange(texts.codes.shape[1])
    named = [at for at, name in enumerate(names) if name and not is_value(name)][:_COLUMNS_SEEN]
    for at in named:
        rows = rows[np.array(pc.equal(texts.words.take(texts.codes[at, rows]), names[at]), bool)]
    return rows if len(named) > 1 else rows[:0]


def _footer(texts: Texts, filled: Bools, rows: Ints, lines: Ints) -> list[int]:
    """The last rows, when they are totals or notes, or are sparse and set off by a blank row."""
    if len(rows) < 3:
        return []
    spans = filled[:, rows[-10 * _FOOTER_ROWS :]].sum(axis=0)
    usual, start = np.median(spans), len(rows)
    for back in range(1, min(_FOOTER_ROWS, len(rows) // 2) + 1):
        row, column = rows[-back], filled[:, rows[-back]].argmax()
        label = texts.words[texts.codes[column, row]].as_py()
        note = spans[-back] == 1 and usual > 2 and column == 0 and len(label.split()) > 2
        if (note or _TOTAL.fullmatch(label)) and label not in pick(
            texts.words, np.unique(texts.codes[column, rows[:-back]])
        ):
            start = (
                len(rows) - back if start == len(rows) - back + 1 or spans[-1] < usual else start
            )
        elif spans[-back] > usual / 2:
            break
        elif lines[row] > lines[rows[-back - 1]] + 1:
            start = len(rows) - back
    footer: list[int] = rows[start:].tolist()
    return footer


def _count(start: int, like: list[str]) -> list[str]:
    return [str(number) for number in range(start, start + len(like))]


def _is_filled(cell: str) -> bool:
    return cell.lower() not in _PLACEHOLDERS


def _is_datum(cell: str) -> bool:
    return is_value(cell) or is_date(cell)


def _is_numeric(cells: list[str]) -> bool:
    filled = list(filter(_is_filled, cells))[:8]
    return bool(filled) and all(map(is_value, filled))
