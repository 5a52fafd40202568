"""Read Weka's ARFF format."""

import re
from collections.abc import Iterator

from fscore.errors import InputError
from fscore.tables.grid import Grid, Texts
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*+({_QUOTED}(?=\s*+(?:,|$))|[^,]*)")

Lines = Iterator[tuple[int, str]]


def is_arff(text: bytes) -> bool:
    return bool(_START.match(text))


def read_arff(text: bytes, reading: Reading, limits: Limits) -> Grid:
    lines = _lines(text, limits)
    names: list[str] = []
    nominal = set()
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.fullmatch(line):
            if attribute[2].startswith("{"):
                nominal.add(len(names))
            names.append(_unquote(attribute[1]))
            limits.check("columns", len(names))
        elif line.startswith("@") and not line.lower().startswith("@relation"):
            raise InputError("bad_arff", f"Line {number} is not `@attribute NAME TYPE` or `@data`.")
    if not names:
        raise InputError("bad_arff", "The ARFF file has no @attribute lines.")
    texts = Texts.from_rows(_rows(lines, len(names), limits), len(names), limits)
    return Grid(names, texts, reading, categorical=frozenset(nominal))


def _lines(text: bytes, limits: Limits) -> Lines:
    for number, found in enumerate(re.finditer(rb"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        limits.check("rows", (number - limits.columns) // 2)  # blank lines and comments too
        if (line := found[1].decode().strip()) and not line.startswith("%"):
            yield number, line


def _rows(lines: Lines, width: int, limits: Limits) -> Iterator[list[str]]:
    for number, line in lines:
        if line.startswith("{"):
            raise InputError("bad_arff", f"Line {number} is sparse ARFF. Save the file as dense.")
        limits.check("columns", line.count(",") // 4)
        if "'" in line or '"' in line:
            cells = list(map(_unquote, _CELL.findall(line)))
        else:
            cells = line.partition(" %")[0].split(",")
        # ARFF writes a gap as ?, so an empty last cell is only a trailing comma.
        if len(cells) == width + 1 and not cells[-1]:
            cells.pop()
        if len(cells) != width:
            raise InputError(
                "ragged_row",
                f"The row on line {number} has {len(cells)} cells, but the file declares {width} "
                "attributes. Mend or remove the row.",
            )
        yield cells


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\([\\'\"%])", r"\1", cell[1:-1])
    return cell
