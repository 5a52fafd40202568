"""Find the column names among the titles above them and the units or questions below them."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, takewhile, zip_longest

import numpy as np

from fscore.tables.columns.names import roles
from fscore.tables.layout.cell_fit import (
    NOTE,
    RULE,
    Verdict,
    holds_data,
    is_datum,
    is_filled,
    is_labels,
    judge_row,
)
from fscore.tables.layout.records import TextRecord

COLUMNS_SEEN = 100
_LABEL_ROWS = 8
_FIGURE = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")


@dataclass(frozen=True)
class HeaderRows:
    """Positions are among the rows given to `find_header`."""

    row: int
    last_row: int
    """The last row of units, labels or further names, if any follow; else `row`."""
    names: list[str]


def find_header(head: list[list[str]], row: int | None, transposed: bool) -> HeaderRows:
    """Find the names in a table's first rows that are not blank, or take them from `row`."""
    width = max(map(len, head))
    padded = [cells + [""] * (width - len(cells)) for cells in head]
    seen = [column for column in zip(*padded, strict=True) if any(column)]
    seen = seen[: COLUMNS_SEEN // 2] + seen[COLUMNS_SEEN // 2 :][-COLUMNS_SEEN // 2 :]
    rows = [list(cells) for cells in zip(*seen, strict=True)]
    if transposed:  # A row of words is then a variable like any other.
        row = _first_spanning(rows) if row is None else row
        return HeaderRows(row, row, head[row])
    above = None
    if row is None:
        row = _header_row(rows)
        above = row - 1 if row and _names_groups(rows[row - 1], head[row - 1], head[row]) else None
    names = padded[row] if above is None else _stack(padded[above], padded[row])
    labels = _count_label_rows(rows[row], rows[row + 1 :])
    if labels and not RULE.fullmatch("".join(rows[row + 1])):
        # Units are left out of the names, but the parts of a merged name are not.
        pairs = enumerate(zip(names, padded[row + 1], strict=True))
        parts = {at for at, (name, below) in pairs if below and not name}
        for at, group in enumerate(_carry(names)):
            if at in parts or at + 1 in parts:
                names[at] = f"{group} {padded[row + 1][at]}"
    return HeaderRows(row, row + labels, names[: len(head[row])])


def is_names(head: list[list[str]]) -> bool:
    """Whether the first row is full of words that do not belong in their columns."""
    top, *below = [[cell.strip() for cell in row[:COLUMNS_SEEN]] for row in head] or [[]]
    verdicts = judge_row(top, list(zip_longest(*below, fillvalue="")))
    return not verdicts[Verdict.FITS] and verdicts.total() > max(1, len(top) - 2)


def has_row_names(head: list[TextRecord], text: bytes, delimiter: str) -> bool:
    """Whether each row opens with a name that has no cell in the header, as R writes them.

    A header that lacks its last name, or an unquoted decimal comma, looks much the same.
    """
    names, *rows = (record.cells for record in head)
    if any(len(row) != len(names) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    firsts, seconds = ({row[at] for row in rows} for at in (0, 1))
    if len(firsts) < len(rows):
        return False
    quoted = text.startswith(b'"', head[0].end)
    if quoted and all(map(str.isdigit, firsts)):
        return True
    measured = any(re.fullmatch(r"-?\d*[.,]\d+", first) for first in firsts)
    role = roles(names[:1]).get(0)
    named = role in ("person", "id", "record", "key") and len(seconds) < len(rows)
    return (quoted or delimiter in " \t") and not (measured or named)


def looks_like_data(head: list[list[str]], row: int) -> bool:
    """Whether most cells of a row are values, as when a file has no header."""
    cells = head[row][:COLUMNS_SEEN]
    below = [other for other in head[row + 1 :] if other != head[row]]
    steps = np.diff([float(cell) for cell in cells if _FIGURE.fullmatch(cell)])
    # Columns may be named by position, year or wavelength.
    if cells == ["0", "1"] or (
        (steps > 0).all() and (len(steps) > 6 or (len(steps) > 1 and len(set(steps)) == 1))
    ):
        return False
    data = [
        is_datum(cell) or any(other[at : at + 1] == [cell] for other in below)
        for at, cell in enumerate(cells)
        if is_filled(cell)
    ]
    return sum(data) > max(1, len(data) / 2)


def _first_spanning(rows: list[list[str]]) -> int:
    spans = [sum(map(bool, cells)) for cells in rows]
    half = sorted(spans)[-2] / 2  # the widest row may be a ragged one

    def reach(at: int) -> int:
        """pandas leaves the name of its index blank, and a survey names its options a row lower."""
        upper, lower = rows[at], rows[min(at + 1, len(rows) - 1)]
        if spans[at] > 2 and all(upper[:2]) and not (lower[0] or any(map(is_datum, upper))):
            return sum(map(any, zip(upper, lower, strict=True)))
        return spans[at] + (not upper[0])

    return next(at for at in range(len(rows)) if reach(at) > half)


def _header_row(rows: list[list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows it."""
    spans = [sum(map(bool, cells)) for cells in rows]
    best = _first_spanning(rows)
    for at in range(best + 1, len(rows) - 1):
        fuller = len(set(rows[at]) - {""}) > len(set(rows[best]) - {""})
        if fuller and _is_all_names(rows, at):
            best = at
        elif spans[at] >= spans[best] and spans[at] == max(spans[at:]):
            break
    return best


def _is_all_names(rows: list[list[str]], at: int) -> bool:
    """Whether a row has words that no row below repeats, some of them above numbers."""
    columns = [column for column in zip(*rows[at:], strict=True) if is_filled(column[0])]
    return not any(is_datum(top) or top in rest for top, *rest in columns) and any(
        holds_data(rest) for _, *rest in columns
    )


def _count_label_rows(names: list[str], below: list[list[str]]) -> int:
    """How many rows under the names hold units, types, questions or a rule, and no patient."""

    def is_ranks(row: list[str]) -> bool:
        """Between rows of labels, cBioPortal has one of small numbers."""
        return all(re.fullmatch(r"#?\d{0,4}", cell) for cell in row)

    def is_wordy(row: list[str]) -> bool:
        return sum(map(is_datum, row)) <= len(row) / 4

    wordy = list(takewhile(is_wordy, below[:-1][:_LABEL_ROWS]))
    most = len(wordy)
    if wordy and is_ranks(below[most]) and most + 2 < len(below) and is_wordy(below[most + 1]):
        most += 2
    for count in range(most, 0, -1):
        columns = list(zip(*below[count:], strict=True))
        judged = (
            row for at, row in enumerate(below[:count]) if at != len(wordy) or at == count - 1
        )
        if all(_describes(row, names, columns) for row in judged):
            return count
    return 0


def _describes(row: list[str], names: list[str], columns: list[tuple[str, ...]]) -> bool:
    if RULE.fullmatch("".join(row)):
        return True
    if is_filled(row[0]) and row[0] in columns[0]:
        return False
    verdicts = judge_row(row, columns)
    if is_labels(verdicts, columns):
        return True
    if row[0] or not all(columns[0]):
        return bool(NOTE.match(row[0])) and not (verdicts[Verdict.FITS] or any(row[1:]))
    # The row lacks the key that all others have. A survey lists each question's options in it,
    # and those fit their columns, since a ticked box holds the option's name.
    cells = zip(row, names, [*names[1:], "-"], columns, strict=True)
    plain = [
        cell if name and next_name and set(column) - {cell, ""} else ""
        for cell, name, next_name, column in cells
    ]
    others = judge_row(plain, columns)
    completes = sum(bool(cell) and not name for cell, name in zip(row, names, strict=True))
    strange = others[Verdict.OVER_NUMBERS] + others[Verdict.UNSEEN]
    return not others[Verdict.FITS] and strange + completes > 1


def _names_groups(seen: list[str], upper: list[str], lower: list[str]) -> bool:
    """Whether the row above the header names groups of columns, and is no title."""
    filled = [cell for cell in seen if cell]
    return len(upper) == len(lower) and len(filled) > 1 and not any(map(is_datum, filled))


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
