"""Find the totals and footnotes that stand in a table's own columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fscore.arrays import Bools, Ints
from fscore.tables.cells.grid import Texts, matches, pick
from fscore.tables.layout.cell_fit import (
    NOTE,
    STATISTIC,
    TOTAL,
    Verdict,
    is_datum,
    is_filled,
    is_labels,
    judge,
    judge_row,
)
from fscore.tables.layout.header import COLUMNS_SEEN

_FOOTER_ROWS, _BODY_ROWS, _WIDEST = 200, 50, 2000


def find_subtotals(texts: Texts, worded: Bools, rows: Ints) -> Ints:
    """Rows marked as totals in an otherwise blank first column, if each lacks some key."""
    first = texts.codes[0, rows]
    marked = worded[first]
    if not 0 < marked.sum() <= len(rows) / 2:
        return rows[:0]
    totals = rows[marked][matches(texts.words.take(first[marked]), f"^(?:{TOTAL.pattern})$")]
    leading = texts.codes[1:10]
    keys = leading[worded[leading[:, rows[~marked]]].all(axis=1)]
    return rows[:0] if worded[keys[:, totals]].all(axis=0).any() else totals


def find_footer(texts: Texts, worded: Bools, rows: Ints, lines: Ints) -> Ints:
    """The last rows, from a total, a note, or a sparse row that is set off by a blank one."""
    tail = rows[-_FOOTER_ROWS - _BODY_ROWS :]
    filled = worded[texts.codes[:_WIDEST, tail]]
    seen, spans = np.flatnonzero(filled.any(axis=1))[:COLUMNS_SEEN], filled.sum(axis=0)
    if len(rows) < 3 or not seen.size:
        return rows[:0]
    usual = max(np.quantile(spans, 0.75), np.median(spans[:5]))  # notes may outnumber the rows
    sparse, steps = spans <= usual / 2, np.diff(lines[tail], prepend=0)
    labels = pick(texts.words, texts.codes[filled.argmax(axis=0), tail])

    def cells(at: int) -> list[str]:
        return pick(texts.words, texts.codes[seen, tail[at]])

    def is_odd(at: int) -> bool:
        summary = TOTAL.fullmatch(labels[at]) or STATISTIC.fullmatch(labels[at])
        return bool(sparse[at] or summary or (has_data and not any(map(is_datum, cells(at)))))

    has_data, first = any(map(is_datum, cells(0))), len(tail)
    while first > max(2, len(tail) - _FOOTER_ROWS) and is_odd(first - 1):
        first -= 1
    body = range(max(0, first - _BODY_ROWS), first) if first < len(tail) else ()
    columns = list(zip(*map(cells, body), strict=True))
    start = len(tail)
    for at in reversed(range(first, len(tail))):
        row, above = cells(at), texts.codes[filled[:, at].argmax(), rows[rows < tail[at]]]
        new = not np.array(pc.equal(texts.words, labels[at]), dtype=bool)[above].any()
        set_off = sparse[at] and steps[at] > np.median(steps)
        if new and _is_summary(labels[at], row[0], columns[0], sparse[at]):
            start = at
        elif _is_patient(row, cells(at - 1)[0], columns):
            break
        elif set_off or (new and _is_note(row, columns, sparse[at])):
            start = at
        elif not (sparse[at] or STATISTIC.fullmatch(labels[at])):
            break
    return tail[start:]


def _is_summary(label: str, key: str, keys: Sequence[str], sparse: bool) -> bool:
    """Max is a name too, but not among numbers, or among numbered labels in a sparse row."""
    if key and STATISTIC.fullmatch(key):
        return judge(key, keys) is Verdict.OVER_NUMBERS or (sparse and _is_numbered(keys))
    return bool(TOTAL.fullmatch(label))


def _is_patient(row: list[str], above: str, columns: Sequence[Sequence[str]]) -> bool:
    """Whether a row has an identifier like the others', or a name and a known category."""
    key = row[0]
    if key.isdecimal() and above.isdecimal():
        return float(key) - float(above) == 1 or len(key) == len(above) > 4
    if any(map(str.isdigit, key)) and not is_datum(key):
        return judge(key, columns[0]) is Verdict.FITS
    known = (cell for cell, column in zip(row[1:], columns[1:], strict=True) if cell in column)
    return bool(key) and any(is_filled(cell) and not is_datum(cell) for cell in known)


def _is_note(row: list[str], columns: Sequence[Sequence[str]], sparse: bool) -> bool:
    """Whether nothing in a row belongs in its column, and something plainly does not."""
    verdicts = judge_row(row, columns)
    if verdicts[Verdict.FITS] or not sparse:
        return is_labels(verdicts, columns)
    for at, (cell, column) in enumerate(zip(row, columns, strict=True)):
        verdict = judge(cell, column) if is_filled(cell) else None
        # A short new word may be a rare category, and a sentence may be a patient's comment.
        wordy = len(cell.split()) > max(2, *(len(other.split()) for other in column))
        if verdict is Verdict.OVER_NUMBERS or (
            (verdict is Verdict.UNSEEN or (verdict and not at)) and (wordy or NOTE.match(cell))
        ):
            return True
    return bool(row[0]) and judge(row[0], columns[0]) is Verdict.UNSEEN and _is_numbered(columns[0])


def _is_numbered(column: Sequence[str]) -> bool:
    return all(any(map(str.isdigit, cell)) for cell in column)
