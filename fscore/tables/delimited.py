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
from fscore.errors import InputError
from fscore.tables.grid import Grid, Texts, pick
from fscore.tables.layout import find_header, looks_like_data, trim
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

# The later one wins a tie: commas also stand in numbers and in names.
_DELIMITERS = ",|;\t"
_HEAD_ROWS, _HEAD_CELLS = 60, 200_000
_HINT = re.compile(r'"?sep=(.)"?\n')


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    line: int
    """Its first line, counted from 1."""
    last_line: int
    end: int
    """Its end in the text."""


def read_delimited(text: str, reading: Reading, limits: Limits) -> Grid:
    """A sheet comes here too, as comma-separated text with a line for each row."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    hint = _HINT.match(text) if reading.sheet is None else None
    top = _Record([], 1, 1, hint.end()) if hint else _Record([], 0, 0, 0)
    if reading.header_row:
        ends = (line.end() for line in re.finditer("\n", text))
        skip = reading.header_row - 1
        top = _Record([], skip, skip, next(islice(ends, skip - 1, None), len(text)) if skip else 0)
    delimiter = reading.delimiter or (hint[1] if hint else None)
    delimiter = "," if reading.sheet is not None else delimiter or _delimiter(text, top, limits)
    if delimiter in '"\n\r' or not delimiter.isascii():
        raise InputError("bad_delimiter", f"{delimiter!r} cannot be the `delimiter`.")

    head = _head(text, delimiter, top, limits, strict=True)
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


def _records(
    text: str, delimiter: str, after: _Record, limits: Limits, strict: bool
) -> Iterator[_Record]:
    """The records that follow one, but for blank ones."""
    end, last_line, cells_seen = after.end, after.last_line, 0

    def lines() -> Iterator[str]:
        nonlocal end, cells_seen
        while end < len(text):
            start, end = end, text.find("\n", end) + 1 or len(text)
            cells_seen += text.count(delimiter, start, end)
            if cells_seen > 4 * limits.columns:  # quotes may hide some delimiters
                raise limits.refusal("columns")
            yield text[start:end]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            line, last_line, cells_seen = last_line + 1, after.last_line + reader.line_num, 0
            limits.check("rows", reader.line_num // 4)
            if any(map(str.strip, cells)):
                yield _Record(cells, line, last_line, end)
    except csv.Error as error:
        if strict:
            raise InputError(
                "bad_quotes",
                f"The row on line {last_line + 1} has a quote that is not closed, or a cell of "
                f"over {csv.field_size_limit():,} characters. Write a quote in a cell as two.",
            ) from error


def _head(text: str, delimiter: str, top: _Record, limits: Limits, strict: bool) -> list[_Record]:
    head, cells = [], 0
    for record in islice(_records(text, delimiter, top, limits, strict), _HEAD_ROWS):
        limits.check("columns", len(record.cells))
        head.append(record)
        cells += len(record.cells)
        if cells > _HEAD_CELLS and len(head) > 4:
            break
    return head


def _delimiter(text: str, top: _Record, limits: Limits) -> str:
    """The delimiter that splits most rows alike, starting highest in the file."""

    def merit(delimiter: str) -> tuple[bool, int, float]:
        head = _head(text, delimiter, top, limits, strict=False)
        widths = [len(record.cells) for record in head]
        split = Counter(width for width in widths if width > 1)
        usual = max(split, key=lambda width: (split[width], width), default=0)
        near = [width > 1 and abs(width - usual) <= 1 for width in widths]
        start = next((at for at in range(len(near)) if all(near[at : at + 2])), None)
        if start is None:
            return False, -len(text), split.total()
        share = widths[start:].count(usual) / len(widths[start:])
        return sum(near[start:]) > len(near[start:]) / 2, -head[start].line, share

    merits = {delimiter: merit(delimiter) for delimiter in reversed(_DELIMITERS)}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][2] else ","


def _quickly(
    text: str, delimiter: str, header: _Record, shape: _Shape, limits: Limits
) -> tuple[Texts, Ints] | None:
    """Read with Arrow when each line is one row of the usual width; else None."""
    body = text[header.end :].encode()
    count = body.count(b"\n") + (not body.endswith(b"\n"))
    width = len(shape.names)
    too_many = count > limits.rows or count * shape.usual > limits.cells
    if too_many and b'"' not in body and b"\n\n" not in body:
        limits.check_shape(count, width)
    spaced = delimiter == " " or (b'"' in body and f'{delimiter} "'.encode() in body)
    if too_many or spaced or body[body.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2:
        return None
    names = [str(at) for at in range(shape.usual)]
    try:
        batches = arrow_csv.open_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(1 << 20, 4096 * width)
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        texts = Texts.from_batches((pa.concat_arrays(part.columns) for part in batches), len(names))
    except pa.ArrowInvalid:
        return None
    if texts.codes.shape[1] != count or any(pick(texts.words, np.unique(texts.codes[width:]))):
        return None
    return Texts(texts.codes[:width], texts.words), header.last_line + 1 + np.arange(count)


def _carefully(
    text: str, delimiter: str, header: _Record, shape: _Shape, limits: Limits
) -> tuple[Texts, Ints]:
    """Read record by record, and name the line of any fault."""
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        start = header.end
        for record in _records(text, delimiter, header, limits, strict=True):
            if record.last_line > record.line:
                _check_no_rows_inside(text[start : record.end], delimiter, shape, record)
            start = record.end
            lines.append(record.line)
            yield shape.fit(record)

    return Texts.from_rows(rows(), len(shape.names), limits), np.array(lines, dtype=int)


def _check_no_rows_inside(written: str, delimiter: str, shape: _Shape, record: _Record) -> None:
    """Two stray quotes, such as ditto marks, make one cell of the rows between them."""
    counts = {line.count(delimiter) for line in written.split("\n") if line}
    if shape.usual > 1 and counts == {shape.usual - 1}:
        raise InputError(
            "bad_quotes",
            f"A quote on line {record.line} joins the rows up to line {record.last_line} into "
            "one. Write a quote in a cell as two, with quotes around the cell.",
        )
