"""Read Weka's ARFF format."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

import numpy as np
import pyarrow as pa

from fscore.errors import InputError
from fscore.tables.cells.grid import Grid, Texts, matches, pick
from fscore.tables.layout.records import LINE, count_lines
from fscore.tables.levels import level_key, match_levels
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|(?!relational)\w+)(.*)")
# To Weka a space parts values as a comma does. Other programs leave spaces in them unquoted.
_VALUE = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
_SPACED_VALUE = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}][^\t,%{{}}]*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_ZONE = re.compile(r" ?(?:[A-Z]{0,3}[-+][\d:]{2,5}|[A-Z]{1,5})$")
_DIRECTIVES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    java: f"%{python}" for java, python in zip("yMdDHhmsSaE", "YmdjHIMSfpa", strict=True)
}

Lines = Iterator[tuple[int, str]]
Parser = Callable[[str], str]
"""From a value as it is written to a cell. Raises `ValueError` if the attribute forbids it."""


def is_arff(text: bytes) -> bool:
    return bool(_START.match(text))


def read_arff(text: bytes, reading: Reading, limits: Limits) -> Grid:
    limits.check("rows", (count_lines(text, len(text)) - limits.columns) // 2)  # blank ones too
    lines = _lines(text)
    names: list[str] = []
    parsers: dict[int, Parser] = {}
    first_levels: dict[int, str] = {}
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.fullmatch(line):
            name, kind, rest = attribute.groups()
            details = _values(rest, _SPACED_VALUE if "," in rest else _VALUE)
            if kind == "{":
                levels = [level for level in details if level != "}"]
                first_levels[len(names)] = next(iter(levels), "?")
                parsers[len(names)] = _nominal(list(map(_unquote, levels)))
            elif kind.lower() == "date" and details:
                parsers[len(names)] = _date(_unquote(details[0]))
            names.append(_unquote(name))
            limits.check("columns", len(names))
        elif line.startswith("@") and not line.lower().startswith("@relation"):
            raise InputError("bad_arff", f"Line {number} is not a flat `@attribute` or `@data`.")
    if not names:
        raise InputError("bad_arff", "The ARFF file has no @attribute lines.")
    sparse_rows = text.count(b"{") - len(first_levels)
    limits.check("cells", sparse_rows * len(names))  # they are larger than they look
    zeros = [first_levels.get(at, "0") for at in range(len(names))]
    numbers: list[int] = []
    texts = Texts.from_rows(_rows(lines, zeros, numbers, limits), len(names), limits)
    quoted = matches(texts.words, "^['\"]")[texts.codes].any(axis=1)
    parsers = dict.fromkeys(np.flatnonzero(quoted).tolist(), _unquote) | parsers
    texts = _parse(texts, parsers, names, numbers)
    return Grid(names, texts, reading, categorical=frozenset(first_levels))


def _parse(texts: Texts, parsers: dict[int, Parser], names: list[str], lines: list[int]) -> Texts:
    """Each different value of a column goes through the column's parser once."""
    parsed: list[str] = []
    for at, parse in parsers.items():
        used, firsts, places = np.unique(texts.codes[at], return_index=True, return_inverse=True)
        texts.codes[at] = len(texts.words) + len(parsed) + places
        for row, written in zip(firsts.tolist(), pick(texts.words, used), strict=True):
            try:
                parsed.append(parse(written).strip())
            except ValueError, re.error:
                raise InputError(
                    "bad_arff",
                    f"Line {lines[row]} has {written!r}, which the declaration of {names[at]!r} "
                    "does not allow. Correct the value or the declaration.",
                ) from None
    return Texts(texts.codes, pa.concat_arrays([texts.words, pa.array(parsed, pa.large_string())]))


def _lines(text: bytes) -> Lines:
    for number, found in enumerate(LINE.finditer(text), 1):
        if (line := found[0].decode().strip()) and not line.startswith("%"):
            yield number, line


def _rows(
    lines: Lines, zeros: list[str], numbers: list[int], limits: Limits
) -> Iterator[list[str]]:
    """The values of each row, whose line is added to `numbers`."""
    for number, line in lines:
        if len(line) > limits.columns:
            limits.check("columns", sum(map(line.count, ", \t")) // 4)
        cells = _sparse(line, zeros) if line[0] == "{" else _dense(line, len(zeros))
        if len(cells) != len(zeros):
            raise InputError(
                "ragged_row",
                f"The row on line {number} does not have one value for each of the {len(zeros)} "
                "attributes, or has a weight. Correct or remove the row.",
            )
        numbers.append(number)
        yield cells


def _dense(line: str, width: int) -> list[str]:
    marked = "'" in line or '"' in line or "%" in line or "{" in line
    if not marked and len(cells := line.split(",")) == width:
        return cells
    cells = _values(line, _SPACED_VALUE)
    return cells if len(cells) == width else _values(line, _VALUE)


def _sparse(line: str, zeros: list[str]) -> list[str]:
    """`{3 a, 7 1.5}`. An attribute that is not listed is 0, or has its first level."""
    cells, (_, *pairs) = zeros.copy(), _values(line, _VALUE)
    if pairs[-1:] != ["}"] or len(pairs) % 2 == 0:
        return []
    for at, value in zip(pairs[:-1:2], pairs[1::2], strict=True):
        if not (at.isdecimal() and float(at) < len(cells)):
            return []
        cells[int(float(at))] = value
    return cells


def _values(line: str, value: re.Pattern[str]) -> list[str]:
    return [found.strip() for found in value.findall(line) if not found.startswith("%")]


def _nominal(levels: list[str]) -> Parser:
    declared = set(levels)

    def parse(written: str) -> str:
        if written == "?":
            return ""
        if (value := _unquote(written)) in declared:
            return value
        if not level_key(value):
            return ""
        [place] = match_levels([value], levels)
        if place is None:
            raise ValueError(value)
        return levels[place]

    return parse


def _date(java_format: str) -> Parser:
    """The format is one of Java's `SimpleDateFormat`."""

    def directive(part: re.Match[str]) -> str:
        literal = (part[1] or "'" if part[1] is not None else part[0]).replace("%", "%%")
        return _DIRECTIVES.get(part[0]) or _DIRECTIVES.get(part[2], literal)

    # Days are used as they are written, and Python knows few of Java's zones.
    local_format, zoned = re.subn(r" ?[zZX]+$", "", java_format)
    python_format = _DATE_PART.sub(directive, local_format)
    # Python reads no day of a month without a year, so its own default is spelt out.
    year, year_format = ("", "") if re.search("%[yY]", python_format) else ("1900|", "%Y|")

    def parse(written: str) -> str:
        if not level_key(value := _unquote(written)):
            return ""
        local = _ZONE.sub("", value) if zoned else value
        moment = datetime.strptime(year + local, year_format + python_format)
        return str(moment).removesuffix(" 00:00:00")

    return parse


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
    return cell
