"""The lines that programs print around a table: comments, rules, footnotes and row counts."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise

from fscore.tables.layout.cell_fit import NOTE, RULE, STATISTIC, TOTAL, is_datum
from fscore.tables.layout.records import LINE, TextRecord, count_lines
from fscore.tables.limits import Limits

_COMMENTS = re.compile(rb'(?:([ \t\r\n]*+"?(?:[#!%]|//)[^\r\n]*+(?:\r\n?|\n))){0,100000}')
_COLUMN_RULE = re.compile(r"-+( +-+)+ *")
_ROW_COUNT = re.compile(
    r"(?i)\(?[\d,]+ (rows?|records?)(\(s\))?( affected| selected| in set.*)?\W*"
)
_TOP_LINES, _TOP_BYTES, _FOOTER_BYTES = 20, 1 << 20, 1 << 16


def comments(text: bytes, start: TextRecord) -> tuple[TextRecord, TextRecord]:
    """The places before the last of the comments that open the text, and after it."""
    found = _COMMENTS.match(text, start.end)
    if not found or not found[1] or not text[found.end() : found.end() + _TOP_BYTES].strip():
        return start, start
    before, after = (TextRecord([], n := count_lines(text, end), n, end) for end in found.span(1))
    return before, after


def align(text: bytes, limits: Limits) -> bytes | None:
    """Columns padded to the widths of a rule of dashes, as sqlcmd prints them, parted by tabs."""
    top = [line[0].decode().rstrip() for line in islice(LINE.finditer(text), _TOP_LINES)]
    at = next((at for at, line in enumerate(top) if at and _COLUMN_RULE.fullmatch(line)), None)
    if at is None:
        return None
    starts = [run.start() for run in re.finditer("-+", top[at])]
    spans = list(pairwise([*starts, None]))

    def part(line: str) -> str:
        if _ROW_COUNT.fullmatch(line) or any(line[at - 1 : at].strip() for at in starts[1:]):
            return line
        cells = (line[start:end].strip().replace('"', '""') for start, end in spans)
        return "\t".join(f'"{cell}"' for cell in cells) if line else ""

    if any(part(line) == line for line in top[at - 1 : at + 2]):
        return None
    limits.check_shape(count_lines(text, len(text)) // 2, len(spans))
    lines = (line[0].decode().rstrip() for line in LINE.finditer(text))
    return "\n".join(part(line) if n >= at - 1 else line for n, line in enumerate(lines)).encode()


def without_blank_end(text: bytes, delimiter: str) -> bytes:
    """Spreadsheets may save a million rows of bare separators below the table."""
    blank, end = b" \t\r\n" + delimiter.encode(), len(text)
    while end and not (kept := text[max(0, end - 4096) : end].rstrip(blank)):
        end = max(0, end - 4096)
    last = max(0, end - 4096) + len(kept) if end else 0
    return text[: next(LINE.finditer(text, last)).end()]


def footer(text: bytes, delimiter: str, head: list[TextRecord]) -> tuple[int, list[int]]:
    """Where the rows end, and the numbers of the lines of notes below them.

    Those lines are too short to be rows. So is a row that was cut off, which has to be refused:
    the first of them must be plainly a note.
    """
    sizes = Counter(len(record.cells) for record in head)
    width = max(sizes, key=lambda size: (size > 1, size * sizes[size]), default=0)
    end, rows = len(text), []
    lines = text[-_FOOTER_BYTES:].splitlines(keepends=True)[1:]
    while lines:
        line = lines[-1].decode().strip("\r\n")
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [line] if _ROW_COUNT.fullmatch(line) or RULE.fullmatch(line) else cells
        # A row may lack only the separator that ends the others.
        if (
            len(cells) + any(is_datum(cell.strip()) for cell in cells[1:9]) >= width
            and line.strip()
        ):
            break
        rows.append([cell.strip() for cell in cells])
        end -= len(lines.pop())
    rows.reverse()
    written = [at for at, cells in enumerate(rows) if any(cells)]
    if not written or not lines or text.count(b'"', end) % 2:  # the rest of a quoted cell
        return len(text), []
    label, *others = rows[written[0]]
    set_off = written[0] > 0 and bool(lines[-2:][0].strip())
    wordy = len(label.split()) > 2 or (set_off and not any(map(str.isdigit, label)))
    alone = len(others) < width / 2 and not any(map(is_datum, others))
    counted = len(others) == 1 and (
        TOTAL.fullmatch(label) or (" " in label and STATISTIC.fullmatch(label))
    )
    if not (NOTE.match(label) or _ROW_COUNT.fullmatch(label) or counted or (wordy and alone)):
        return len(text), []
    return end, [count_lines(text, end) + 1 + at for at in (written[0], written[-1])]
