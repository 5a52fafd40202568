"""Read CSV and its relatives, and never lose or shift a row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fscore.arrays import Ints
from fscore.errors import InputError
from fscore.tables.cells.grid import Grid, Texts, pick
from fscore.tables.layout.data_rows import Merge, left_out, trim
from fscore.tables.layout.expected import Expected, known_header
from fscore.tables.layout.header import (
    HeaderRows,
    find_header,
    has_row_names,
    is_names,
    looks_like_data,
)
from fscore.tables.layout.margins import align, comments, footer, without_blank_end
from fscore.tables.layout.records import TextRecord, find_delimiter, first_records, records, skip
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_HINT = re.compile(rb'"?sep=([ -~\t])"?(\r\n?|\n)')
# R and Spark write a quote in a cell as \". Standard CSV has no letter after such a quote.
_ESCAPED_QUOTE = re.compile(rb'\\"\w')


def read_delimited(
    text: bytes,
    reading: Reading,
    limits: Limits,
    merges: Sequence[Merge] = (),
    expected: Expected | None = None,
) -> Grid:
    """Read UTF-8. A sheet comes here too, as comma-separated text with a line for each row."""
    delimiter, start = ",", skip(text, 0)
    if reading.sheet is None:
        text, delimiter, start = _dialect(text, reading, limits)
    text = without_blank_end(text, delimiter)
    head = _head(text, delimiter, start, reading.header_row, limits)
    end, below = footer(text, delimiter, head)
    text, head = text[:end], [record for record in head if record.end <= end]
    if len(head) < 2:
        raise InputError("no_rows", "The table needs a row of column names and rows below it.")
    if has_row_names(head, text, delimiter):
        head[0] = replace(head[0], cells=["", *head[0].cells])
    rows = [[cell.strip() for cell in record.cells] for record in head]
    header = _header(rows, head, reading, expected)
    line, last = head[header.row].line, head[header.last_row]
    shape = _RowShape.of(header.names, rows[header.last_row + 1 :], line)
    texts, lines = _quickly(text, delimiter, last, shape, limits) or _carefully(
        text, delimiter, last, shape, limits
    )
    names, texts, skipped = trim(shape.names, texts, lines, merges, reading.transpose, expected)
    titled = re.search(rb"[^\s,;|]", text[start.end : skip(text, line - 1).end])
    labels = [record.line for record in head[header.row + 1 : header.last_row + 1]]
    skipped = [
        *left_out([start.line + 1, line - 1] if titled else [], "above the column names"),
        *(f"Row {row} holds units or labels, and is read as header." for row in labels),
        *skipped,
        *left_out(below, "a footer or a total"),
    ]
    how = {"header_row": line, "skipped": skipped}
    how["delimiter"] = delimiter if reading.sheet is None else None
    stacked = zip(shape.names, *rows[header.row + 1 : header.last_row + 1], strict=False)
    below_names = {name: below for name, *below in stacked} if labels else {}
    return Grid(names, texts, reading.model_copy(update=how), labels=below_names)


def _dialect(text: bytes, reading: Reading, limits: Limits) -> tuple[bytes, str, TextRecord]:
    """The text as standard CSV, its delimiter, and the place after any `sep=` line."""
    if b"\\" in text and _ESCAPED_QUOTE.search(text):
        text = text.replace(b'\\"', b'""')
    hint = _HINT.match(text)
    delimiter = reading.delimiter or (hint[1].decode() if hint else None)
    if delimiter in (None, "\t") and (aligned := align(text, limits)):
        text, delimiter = aligned, "\t"
    start = skip(text, 1 if hint else 0)
    top = skip(text, reading.header_row - 1) if reading.header_row else comments(text, start)[1]
    delimiter = delimiter or find_delimiter(text, top, limits)
    if delimiter in '"\n\r\0' or not delimiter.isascii():
        raise InputError("bad_delimiter", f"{delimiter!r} cannot be the `delimiter`.")
    return text, delimiter, start


def _head(
    text: bytes, delimiter: str, start: TextRecord, header_row: int | None, limits: Limits
) -> list[TextRecord]:
    """The first records below any comments. The last comment may hold the names: `#id,age`."""
    if header_row:
        return list(first_records(text, delimiter, skip(text, header_row - 1), limits))
    last_comment, below = comments(text, start)
    head = list(first_records(text, delimiter, below, limits))
    if below == start or is_names([record.cells for record in head]):
        return head
    return list(first_records(text, delimiter, last_comment, limits))


def _header(
    rows: list[list[str]], head: list[TextRecord], reading: Reading, expected: Expected | None
) -> HeaderRows:
    header = find_header(rows, 0 if reading.header_row else None, reading.transpose)
    if expected and (known := known_header(rows, header, bool(reading.header_row), expected)):
        return known
    if not (reading.header_row or reading.transpose) and looks_like_data(rows, header.row):
        raise InputError(
            "no_header",
            f"Line {head[header.row].line} looks like data, not column names. Add a row of names "
            "above it, or set `header_row` to the line that has them.",
        )
    return header


@dataclass(frozen=True)
class _RowShape:
    """What a row must look like."""

    names: list[str]
    named: int
    """Cells up to the last one with a name."""
    usual: int
    """Cells in most rows, with any that trailing separators add."""
    ends_blank: bool
    """Some rows have no value in the last named column."""
    line: int

    @classmethod
    def of(cls, names: list[str], rows: list[list[str]], line: int) -> _RowShape:
        named = max((at + 1 for at, name in enumerate(names) if name), default=len(names))
        widths = Counter(
            len(row) for row in rows if len(row) >= named and not any(row[len(names) :])
        )
        usual = max(widths, key=lambda width: (widths[width], -width), default=len(names))
        ends_blank = any(len(row) == usual and not row[named - 1] for row in rows)
        return cls(names[:usual], named, usual, ends_blank, line)

    def fit(self, record: TextRecord) -> list[str]:
        """The record's cells, one to a name, unless it may have gained or lost a cell."""
        cells, width = record.cells, len(self.names)
        if len(cells) == self.usual:
            fits = len(cells) == width or not "".join(cells[width:]).strip()
        elif len(cells) < self.named or "".join(cells[self.named :]).strip():
            fits = False
        else:
            # Only a trailing separator differs, or a cell came or went before a blank one.
            longer = len(cells) > self.usual
            fits = not self.ends_blank if longer else bool(cells[self.named - 1].strip())
        if not fits:
            raise InputError(
                "ragged_row",
                f"The row on line {record.line} has {len(cells)} cells, but the header on line "
                f"{self.line} has {self.named}. Correct or remove the row, put quotes around cells "
                "that hold the delimiter, or set `delimiter` or `header_row`.",
            )
        return cells if len(cells) == width else (cells + [""] * width)[:width]


def _quickly(
    text: bytes, delimiter: str, header: TextRecord, shape: _RowShape, limits: Limits
) -> tuple[Texts, Ints] | None:
    """Read with Arrow when each line is one row of the usual width; else None."""
    if delimiter == " " or (b'"' in text and f'{delimiter} "'.encode() in text):
        return None
    names, width = [str(at) for at in range(shape.usual)], len(shape.names)
    # Each block costs some time per column, so a wide table needs large ones.
    block = min(max(1 << 20, 4096 * width), 1 << 26)
    try:
        batches = arrow_csv.open_csv(
            pa.BufferReader(memoryview(text)[header.end :]),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        cells = (pa.concat_arrays(batch.columns) for batch in batches)
        texts = Texts.from_batches(cells, len(names), limits)
    except pa.ArrowInvalid:
        return None
    # Arrow lets an open quote run over lines, or to the end of the file.
    lines = text.count(b"\n", header.end) + (not text.endswith(b"\n"))
    if texts.codes.shape[1] != lines or text.count(b'"', text.rfind(b"\n", 0, -1) + 1) % 2:
        return None
    if any(pick(texts.words, np.unique(texts.codes[width:]))):
        return None
    return Texts(texts.codes[:width], texts.words), header.last_line + 1 + np.arange(lines)


def _carefully(
    text: bytes, delimiter: str, header: TextRecord, shape: _RowShape, limits: Limits
) -> tuple[Texts, Ints]:
    """Read record by record, and name the line of any fault."""
    # Blank lines take time too. Halving allows for double spacing.
    limits.check("rows", max(text.count(end, header.end) for end in (b"\n", b"\r")) // 2)
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        for record in records(text, delimiter, header, limits):
            if record.cells:
                lines.append(record.line)
                yield shape.fit(record)

    return Texts.from_rows(rows(), len(shape.names), limits), np.array(lines, dtype=int)
