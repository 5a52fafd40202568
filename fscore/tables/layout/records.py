"""Split text into records, and find the delimiter that does so."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fscore.errors import InputError, LimitError
from fscore.tables.limits import Limits

RECORD_BYTES = 1 << 24
LINE = re.compile(rb"[^\n\r]*+(?:\r\n?|\n|\Z)")

# The later one wins a tie: commas also stand in numbers and in names.
_DELIMITERS = ",|;\t"
_HEAD_ROWS, _HEAD_LINES, _HEAD_CELLS = 60, 10_000, 200_000
_SPACED_NAMES = re.compile(rb'"[^"\r\n]*+"(?: "[^"\r\n]*+")++[\r\n]')


@dataclass(frozen=True)
class TextRecord:
    cells: list[str]
    line: int
    """Its first line, counted from 1."""
    last_line: int
    end: int
    """Its end in the text."""


def skip(text: bytes, lines: int) -> TextRecord:
    """The place after the first lines, from which to read on."""
    lines = min(lines, len(text))
    ends = (line.end() for line in LINE.finditer(text))
    return TextRecord(
        [], lines, lines, next(islice(ends, lines - 1, None), len(text)) if lines else 0
    )


def count_lines(text: bytes, end: int) -> int:
    """The line ends before a place."""
    return text.count(b"\n", 0, end) + text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end)


def records(text: bytes, delimiter: str, after: TextRecord, limits: Limits) -> Iterator[TextRecord]:
    """The records that follow one. Blank ones have no cells."""
    start = end = after.end
    last_line, marks = after.last_line, 0

    def lines() -> Iterator[str]:
        nonlocal end, marks
        for found in LINE.finditer(text, end):
            end = found.end()
            if end - start > RECORD_BYTES:
                raise csv.Error
            if end - start > limits.columns:  # before each of millions of cells becomes an object
                limits.check("columns", (marks := marks + found[0].count(delimiter.encode())) // 4)
            yield found[0].decode()

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            lines_read = after.last_line + reader.line_num
            if lines_read > last_line + 1 or end == len(text):
                _check_quotes(text[start:end].decode(), delimiter, len(cells))
            yield TextRecord(
                cells if any(map(str.strip, cells)) else [], last_line + 1, lines_read, end
            )
            start, last_line, marks = end, lines_read, 0
    except csv.Error as error:
        raise InputError(
            "bad_quotes",
            f"The row on line {last_line + 1} has a quote that is not closed, or is too long. "
            "Write a quote in a cell as two, with quotes around the cell.",
        ) from error


def _check_quotes(written: str, delimiter: str, cells: int) -> None:
    """A stray quote, or two ditto marks, would make one cell of the rows that follow."""
    lines = written.splitlines(keepends=True)
    whole_rows = len(lines) > 1 and {line.count(delimiter) for line in lines} == {cells - 1}
    # In a narrow table, a note of two lines may have that many commas by chance.
    if whole_rows and (cells > 4 or '"' in lines[0].rstrip("\r\n").split(delimiter)):
        raise csv.Error
    unpadded = re.sub(r'" +', '"', written) if delimiter != " " else written
    list(csv.reader([unpadded], delimiter=delimiter, skipinitialspace=True, strict=True))


def first_records(
    text: bytes, delimiter: str, top: TextRecord, limits: Limits
) -> Iterator[TextRecord]:
    """The first records that are not blank: fewer of them in a wide table."""
    rows = cells = 0
    for record in islice(records(text, delimiter, top, limits), _HEAD_LINES):
        if record.cells:
            limits.check("columns", len(record.cells))
            yield record
            rows, cells = rows + 1, cells + len(record.cells)
        if rows == _HEAD_ROWS or (cells > _HEAD_CELLS and rows > 4):
            return


def find_delimiter(text: bytes, top: TextRecord, limits: Limits) -> str:
    """The delimiter that splits most rows alike, starting highest in the file."""

    def widths_by(delimiter: str) -> tuple[list[TextRecord], list[int]]:
        head: list[TextRecord] = []
        try:
            head.extend(first_records(text, delimiter, top, limits))
        except LimitError:
            raise
        except InputError:
            pass  # Quotes look unclosed under the wrong delimiter.
        # A drawn rule, as under the names in psql, has no cells to compare.
        head = [record for record in head if "".join(record.cells).strip("-+= ")]
        return head, [len(record.cells) for record in head]

    def merit(delimiter: str) -> tuple[bool, int, float]:
        head, widths = widths_by(delimiter)
        split = Counter(width for width in widths if width > 1)
        usual = max(split, key=lambda width: (split[width], width), default=0)
        near = [width > 1 and abs(width - usual) <= 1 for width in widths]
        start = next((at for at in range(len(near)) if all(near[at : at + 10])), None)
        if start is None:
            return False, -len(text), split.total()
        share = widths[start:].count(usual) / len(widths[start:])
        return sum(near[start:]) > len(near[start:]) / 2, -head[start].line, share

    if _SPACED_NAMES.match(text, top.end):
        return " "
    merits = {delimiter: merit(delimiter) for delimiter in reversed(_DELIMITERS)}
    best = max(merits, key=merits.__getitem__)
    if merits[best][2]:
        return best
    # Spaces also stand between words, so they must split the first rows into several columns.
    widths = widths_by(" ")[1][:10]
    return " " if len(widths) > 1 and 2 < min(widths) >= max(widths) - 1 else ","
