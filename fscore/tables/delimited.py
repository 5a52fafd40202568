"""Read CSV and its relatives, and never lose or shift a row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fscore.arrays import Ints
from fscore.errors import InputError, LimitError
from fscore.tables.grid import Grid, Texts, pick
from fscore.tables.layout import find_header, looks_like_data, trim
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

# The later one wins a tie: commas also stand in numbers and in names.
_DELIMITERS = ",|;\t"
_HEAD_ROWS, _HEAD_LINES, _HEAD_CELLS = 60, 10_000, 200_000
_RECORD_BYTES = 1 << 24
_HINT = re.compile(rb'"?sep=([ -~\t])"?(\r\n?|\n)')
_LINE = re.compile(rb"[^\n\r]*+(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    line: int
    """Its first line, counted from 1."""
    last_line: int
    end: int
    """Its end in the text."""


def read_delimited(text: bytes, reading: Reading, limits: Limits) -> Grid:
    """Read UTF-8. A sheet comes here too, as comma-separated text with a line for each row."""
    hint = _HINT.match(text) if reading.sheet is None else None
    top = _Record([], 1, 1, hint.end()) if hint else _Record([], 0, 0, 0)
    if reading.header_row:
        ends = (line.end() for line in _LINE.finditer(text))
        skip = min(reading.header_row - 1, len(text))
        top = _Record([], skip, skip, next(islice(ends, skip - 1, None), len(text)) if skip else 0)
    delimiter = reading.delimiter or (hint[1].decode() if hint else None)
    delimiter = "," if reading.sheet is not None else delimiter or _delimiter(text, top, limits)
    if delimiter in '"\n\r\0' or not delimiter.isascii():
        raise InputError("bad_delimiter", f"{delimiter!r} cannot be the `delimiter`.")

    text = _without_blank_end(text, delimiter)
    head = list(_head(text, delimiter, top, limits))
    if len(head) < 2:
        raise InputError("no_rows", "The table needs a row of column names and rows below it.")
    rows = [[cell.strip() for cell in record.cells] for record in head]
    header = find_header(rows, 0 if reading.header_row else None)
    line, last = head[header.row].line, head[header.last_row]
    if not reading.header_row and looks_like_data(rows, header.row):
        raise InputError(
            "no_header",
            f"Line {line} looks like data, not column names. Add a row of names above it, or set "
            "`header_row` to the line that has them.",
        )
    shape = _Shape.of(header.names, rows[header.last_row + 1 :], line)
    texts, lines = _quickly(text, delimiter, last, shape, limits) or _carefully(
        text, delimiter, last, shape, limits
    )
    names, texts, skipped = trim(shape.names, texts, lines)
    if header.last_row != header.row:
        skipped.insert(0, f"Row {last.line} holds units or labels, and is read as header.")
    how = {"header_row": line, "skipped": skipped}
    how["delimiter"] = delimiter if reading.sheet is None else None
    return Grid(names, texts, reading.model_copy(update=how))


@dataclass(frozen=True)
class _Shape:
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
    def of(cls, names: list[str], rows: list[list[str]], line: int) -> "_Shape":
        named = max((at + 1 for at, name in enumerate(names) if name), default=len(names))
        widths = Counter(
            len(row) for row in rows if len(row) >= named and not any(row[len(names) :])
        )
        usual = max(widths, key=lambda width: (widths[width], -width), default=len(names))
        ends_blank = any(len(row) == usual and not row[named - 1] for row in rows)
        return cls(names[:usual], named, usual, ends_blank, line)

    def fit(self, record: _Record) -> list[str]:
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
                f"{self.line} has {self.named}. Mend or remove the row, put quotes around cells "
                "that hold the delimiter, or set `delimiter` or `header_row`.",
            )
        return cells if len(cells) == width else (cells + [""] * width)[:width]


def _without_blank_end(text: bytes, delimiter: str) -> bytes:
    """Spreadsheets may save a million rows of bare separators below the table."""
    blank, end = b" \t\r\n" + delimiter.encode(), len(text)
    while end and not (kept := text[max(0, end - 4096) : end].rstrip(blank)):
        end = max(0, end - 4096)
    last = max(0, end - 4096) + len(kept) if end else 0
    return text[: next(_LINE.finditer(text, last)).end()]


def _records(text: bytes, delimiter: str, after: _Record) -> Iterator[_Record]:
    """The records that follow one. Blank ones have no cells."""
    start = end = after.end
    last_line = after.last_line

    def lines() -> Iterator[str]:
        nonlocal end
        for found in _LINE.finditer(text, end):
            end = found.end()
            if end - start > _RECORD_BYTES:
                raise csv.Error
            yield found[0].decode()

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            lines_read = after.last_line + reader.line_num
            if lines_read > last_line + 1 or end == len(text):
                _check_quotes(text[start:end].decode(), delimiter, len(cells))
            yield _Record(
                cells if any(map(str.strip, cells)) else [], last_line + 1, lines_read, end
            )
            start, last_line = end, lines_read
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


def _head(text: bytes, delimiter: str, top: _Record, limits: Limits) -> Iterator[_Record]:
    """The first records that are not blank: fewer of them in a wide table."""
    rows = cells = 0
    for record in islice(_records(text, delimiter, top), _HEAD_LINES):
        if record.cells:
            limits.check("columns", len(record.cells))
            yield record
            rows, cells = rows + 1, cells + len(record.cells)
        if rows == _HEAD_ROWS or (cells > _HEAD_CELLS and rows > 4):
            return


def _delimiter(text: bytes, top: _Record, limits: Limits) -> str:
    """The delimiter that splits most rows alike, starting highest in the file."""

    def merit(delimiter: str) -> tuple[bool, int, float]:
        head: list[_Record] = []
        try:
            head.extend(_head(text, delimiter, top, limits))
        except LimitError:
            raise
        except InputError:
            pass  # Quotes look unclosed under the wrong delimiter.
        widths = [len(record.cells) for record in head]
        split = Counter(width for width in widths if width > 1)
        usual = max(split, key=lambda width: (split[width], width), default=0)
        near = [width > 1 and abs(width - usual) <= 1 for width in widths]
        start = next((at for at in range(len(near)) if all(near[at : at + 10])), None)
        if start is None:
            return False, -len(text), split.total()
        share = widths[start:].count(usual) / len(widths[start:])
        return sum(near[start:]) > len(near[start:]) / 2, -head[start].line, share

    merits = {delimiter: merit(delimiter) for delimiter in reversed(_DELIMITERS)}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][2] else ","


def _quickly(
    text: bytes, delimiter: str, header: _Record, shape: _Shape, limits: Limits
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
    text: bytes, delimiter: str, header: _Record, shape: _Shape, limits: Limits
) -> tuple[Texts, Ints]:
    """Read record by record, and name the line of any fault."""
    # Blank lines take time too. Halving allows for double spacing.
    limits.check("rows", max(text.count(end, header.end) for end in (b"\n", b"\r")) // 2)
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        for record in _records(text, delimiter, header):
            if record.cells:
                lines.append(record.line)
                yield shape.fit(record)

    return Texts.from_rows(rows(), len(shape.names), limits), np.array(lines, dtype=int)
