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
    r"(?i)((grand|sub) ?)?(totals?|totale|sum|summe|gesamt|mean|average|median)( ?\(.*\))?\W*"
)
# These are also names and levels, so they count only below a total.
_STATISTIC = re.compile(r"(?i)(sd|std|min|max|minimum|maximum|count|n)\W*")
_FIGURE = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")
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
    """Whether most cells of a row are values, as when a file has no header."""
    cells = head[row][:_COLUMNS_SEEN]
    below = [other for other in head[row + 1 :] if other != head[row]]
    steps = np.diff([float(cell) for cell in cells if _FIGURE.fullmatch(cell)])
    # Columns may be named by position, year or wavelength.
    if cells == ["0", "1"] or (
        (steps > 0).all() and (len(steps) > 6 or (len(steps) > 1 and len(set(steps)) == 1))
    ):
        return False
    data = [
        _is_datum(cell) or any(other[at : at + 1] == [cell] for other in below)
        for at, cell in enumerate(cells)
        if _is_filled(cell)
    ]
    return sum(data) > max(1, len(data) / 2)


def trim(names: list[str], texts: Texts, lines: Ints) -> tuple[list[str], Texts, list[str]]:
    """Drop blank rows, blank columns with no name, repeats of the header, and a footer.

    Also returns a sentence on each dropped row that was not blank.
    """
    worded = np.array(pc.binary_length(texts.words)) > 0
    blank = np.flatnonzero(~worded[texts.codes[0]] & ~worded[texts.codes[-1]])
    keep = np.ones(len(lines), bool)
    keep[blank] = worded[texts.codes[:, blank]].any(axis=0)
    skipped = []
    if (repeats := _header_repeats(names, texts)).size:
        keep[repeats] = False
        skipped.append(
            f"Repeats of the header are left out: {repeats.size}, from row {lines[repeats[0]]}."
        )
    for row in _footer(texts, worded, np.flatnonzero(keep), lines):
        keep[row] = False
        skipped.append(f"Row {lines[row]} is a footer or a total, and is left out.")
    codes = texts.codes if keep.all() else texts.codes.compress(keep, axis=1)
    used = [at for at, name in enumerate(names) if name or worded[codes[at]].any()]
    codes = codes if len(used) == len(names) else codes[used]
    return [names[at] for at in used], Texts(codes, texts.words), skipped


def _header_row(rows: list[list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows it."""
    spans = [sum(map(bool, cells)) for cells in rows]
    half = sorted(spans)[-2] / 2  # the widest row may be a ragged one
    # pandas leaves the name of its index blank.
    best = next(at for at, span in enumerate(spans) if span + (not rows[at][0]) > half)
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
    if re.fullmatch("[-=]+", "".join(rows[at])):
        return True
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
    named = [at for at, name in enumerate(names[:_COLUMNS_SEEN]) if name and not is_value(name)]
    if len(named) < 2:
        return np.arange(0)
    first, *others = named
    is_name = np.array(pc.equal(texts.words, names[first]), dtype=bool)
    rows = np.flatnonzero(is_name[texts.codes[first]])
    for at in others if rows.size else []:
        rows = rows[np.array(pc.equal(texts.words.take(texts.codes[at, rows]), names[at]), bool)]
    return rows


def _footer(texts: Texts, worded: Bools, rows: Ints, lines: Ints) -> Ints:
    """The last rows, when they are totals or notes, or are sparse and set off by a blank row."""
    if len(rows) < 3:
        return rows[:0]
    filled = worded[texts.codes[:, rows[-5 * _FOOTER_ROWS :]]]
    spans = filled.sum(axis=0)
    usual, start = np.median(spans), len(rows)
    steps = np.diff(lines[rows[-5 * _FOOTER_ROWS :]])
    for at in range(len(rows) - 1, max(len(rows) - _FOOTER_ROWS, len(rows) // 2) - 1, -1):
        span, column = spans[at - len(rows)], filled[:, at - len(rows)].argmax()
        label = pick(texts.words, texts.codes[column, rows[at : at + 1]])[0]
        note = span == 1 and usual > 2 and column == 0 and len(label.split()) > 2
        labelled = (note or _TOTAL.fullmatch(label)) and not (
            np.array(pc.equal(texts.words, label), dtype=bool)[texts.codes[column, rows[:at]]].any()
        )
        if not (labelled or span <= usual / 2 or _STATISTIC.fullmatch(label)):
            break
        if labelled or (span <= usual / 2 and steps[at - len(rows)] > np.median(steps)):
            start = at
    return rows[start:]


def _is_filled(cell: str) -> bool:
    return cell.lower() not in _PLACEHOLDERS


def _is_datum(cell: str) -> bool:
    return is_value(cell) or is_date(cell)


def _is_numeric(cells: list[str]) -> bool:
    filled = list(filter(_is_filled, cells))[:8]
    return bool(filled) and all(map(is_value, filled))
