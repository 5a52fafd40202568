"""Read cells of text as gaps, numbers or words."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.tables.grid import STEP, Texts, matches, pick
from fscore.tables.levels import GAPS, fold
from fscore.tables.profile import Reading

# The form of a cell. Each is one bit, so that `or` sums up a column.
GAP = 0
NUMBER = 1
UNIT = 2  # 12%, $40, 70 kg
CENSORED = 4  # <0.5
DIGITS = 8  # 007, or an integer too long for a float
CODE = 16  # V45, 4a, 120/80
TEXT = 32
FILLER = 64  # a gap among numbers, but a level among words: None, -

Forms = NDArray[np.uint8]

_FILLERS = r"(?i)^(\p{Pd}+|none|nil|missing|n/?d|n\.d\.?|\.[a-z.]+)$"
_PLAIN = r"^-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d{1,2})?$"
_UNSURE = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER_LIKE = r"^[^\pL\pN]{0,6}\p{Nd}[\p{Nd}\pZ.,'\x{2019}]{0,40}([eE][-+]?\d+)?[^\p{Nd}]{0,16}$"
_WRITTEN = re.compile(
    r"(?P<censor>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[-+\u2013])? ?(?P<currency>[$€£¥])? ?"
    r"(?P<figure>[0-9.,][0-9.,'\u2019 ]*?)(?P<exponent>e[-+]?[0-9]+)?(?P<after>-)?(?(open)\))"
    r"(?: ?(?P<unit>[%‰$€£¥]|°[cf]?|(?!st$|nd$|rd$|th$)[a-zμ][a-zμ/]+)| (?P<letter>[a-z]))?"
)
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<by>[.,'\u2019 ])[0-9]{3}(?:(?P=by)[0-9]{3})*|[0-9]*)"
    r"(?:(?!(?P=by))(?P<mark>[.,])(?P<fraction>[0-9]*))?"
)
_MARKS = {".": 1, ",": -1}


@dataclass(frozen=True)
class Values:
    """The meaning of columns of text. The arrays are [columns, rows]."""

    numbers: Floats
    """NaN where a cell holds no number."""
    forms: Forms
    decimal: str


@dataclass(frozen=True)
class _Written:
    """One word as a number."""

    form: int
    value: float
    mark: int
    """The decimal mark that it shows: 1 for a point, -1 for a comma, 0 for neither."""
    unsure: bool
    """Its one mark may as well group thousands, as in 1,234."""
    unit: str


def read_values(texts: Texts, reading: Reading) -> Values:
    """Read every cell, under the decimal mark of its column or else of the table."""
    forms, values, marks, unsure = _read_words(texts.words)
    if reading.decimal == ".":
        foreign = (marks == -1) & ~unsure
        forms[foreign], values[foreign] = CODE, np.nan
    numbers, cell_forms = _spread(values, texts.codes), _spread(forms, texts.codes)
    decimal = _MARKS[reading.decimal or "."]
    if (marks == -1).any() or reading.delimiter == ";" or reading.decimal == ",":
        doubts = _spread(marks * unsure, texts.codes)
        votes = _spread(marks * ~unsure, texts.codes).sum(axis=1)
        if reading.decimal:
            votes[:] = decimal
        decimal = int(np.sign(votes.sum())) or _likely_mark(texts, numbers, doubts, reading)
        thousands = doubts == -np.where(votes, np.sign(votes), decimal).astype(np.int8)[:, None]
        numbers[thousands] = np.round(numbers[thousands] * 1000)

    held = np.bitwise_or.reduce(cell_forms, axis=1)
    for column in np.flatnonzero(held & UNIT):
        measured = cell_forms[column] == UNIT
        words = pick(texts.words, np.unique(texts.codes[column, measured]))
        if len({number.unit for word in words if (number := _read_number(word))}) > 1:
            numbers[column, measured], cell_forms[column, measured] = np.nan, TEXT
    among_numbers = (held & (NUMBER | UNIT) > 0) & (held & (FILLER | CODE) == FILLER)
    cell_forms[among_numbers] &= ~np.uint8(FILLER)
    return Values(numbers, cell_forms, "." if decimal == 1 else ",")


def is_value(word: str) -> bool:
    """Whether a word is a number, perhaps with a bound or a unit."""
    return len(word) < 64 and _read_number(word) is not None


def _spread(by_word: NDArray[np.generic], codes: Ints) -> NDArray:  # type: ignore[type-arg]
    """`by_word[codes]`, in steps, since NumPy first copies the codes to 64 bits."""
    cells = np.empty(codes.size, by_word.dtype)
    flat = codes.ravel()
    for start in range(0, codes.size, STEP):
        by_word.take(flat[start : start + STEP], out=cells[start : start + STEP], mode="clip")
    return cells.reshape(codes.shape)


def _likely_mark(texts: Texts, numbers: Floats, doubts: NDArray[np.int8], reading: Reading) -> int:
    """The decimal mark of a table in which no number settles it."""
    if reading.delimiter in (None, ",") or not doubts.any():
        return 1
    # Beside 987, 1,234 is either the larger or the smaller. Alone, only its scale is in doubt.
    unmarked = ((doubts == 0) & (np.abs(numbers) > 0)).any(axis=1)
    for column in np.flatnonzero(doubts.any(axis=1) & unmarked)[:1]:
        word = texts.words[texts.codes[column, np.flatnonzero(doubts[column])[0]]].as_py()
        raise InputError(
            "ambiguous_decimal",
            f"Nothing in the file shows whether {word!r} has a decimal mark or a thousands "
            "separator. Set `decimal` to '.' or ','.",
        )
    return 1 if doubts.sum() >= 0 else -1


def _read_words(words: pa.Array) -> tuple[Forms, Floats, NDArray[np.int8], Bools]:
    """Each word's form and value, and `mark` and `unsure` as in `_Written`."""
    plain = matches(words, _PLAIN)
    comma = plain & np.array(pc.match_substring(words, ","), dtype=bool)
    point = plain & np.array(pc.match_substring(words, "."), dtype=bool)
    figures = pc.replace_substring(words, ",", ".") if comma.any() else words
    values = np.full(len(words), np.nan)
    values[plain] = figures.filter(plain).cast(pa.float64()).to_numpy()
    forms = plain.astype(np.uint8)
    marks = point.astype(np.int8) - comma
    unsure = matches(words, _UNSURE)

    rest = np.flatnonzero(~plain)
    others = words.take(rest)
    forms[rest] = np.select(
        [matches(others, GAPS), matches(others, _FILLERS), matches(others, r"^\S*\d\S*$")],
        [GAP, FILLER, CODE],
        TEXT,
    )
    values[rest[matches(others, "(?i)^true$")]] = 1
    values[rest[matches(others, "(?i)^false$")]] = 0
    candidates = rest[matches(others, _NUMBER_LIKE)]
    for at, word in zip(candidates.tolist(), pick(words, candidates), strict=True):
        if number := _read_number(word):
            forms[at], values[at] = number.form, number.value
            marks[at], unsure[at] = number.mark, number.unsure
    return forms, values, marks, unsure


def _read_number(word: str) -> _Written | None:
    """A number as people write it: 1 234,5 or (12.50) or <0.5 or 12%."""
    written = _WRITTEN.fullmatch(fold(word))
    figure = written and _GROUPED.fullmatch(written["figure"])
    if not written or not figure or not (figure["whole"] or figure["fraction"]):
        return None
    by, mark, whole = figure["by"], figure["mark"], figure["whole"]
    unsure = by in _MARKS and not mark and whole.count(by) == 1
    if unsure:
        mark, digits = by, whole.replace(by, ".")
    else:
        digits = f"{whole.replace(by, '') if by else whole}.{figure['fraction'] or ''}"
    value = float(digits + (written["exponent"] or ""))
    if value == np.inf:
        return None
    negative = written["open"] or written["after"] or written["sign"] in ("-", "\N{EN DASH}")
    unit = written["currency"] or written["unit"] or written["letter"] or ""
    padded = len(whole) > 1 and whole[0] == "0"
    exact = padded or (len(whole) > 15 and not mark and not by)
    form = CENSORED if written["censor"] else UNIT if unit else DIGITS if exact else NUMBER
    shown = 0 if exact else _MARKS.get(mark) or -_MARKS.get(by, 0)
    return _Written(form, -value if negative else value, shown, unsure, unit)
