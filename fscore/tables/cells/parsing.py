"""Read cells of text as gaps, numbers or words."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.tables.cells.coded_figures import OPTIONS, decimal_codes, multiple_choices
from fscore.tables.cells.grid import Texts, matches, pick, spread
from fscore.tables.levels import GAPS, fold
from fscore.tables.profile import Reading

# The form of a cell. Each is one bit, so that `or` sums up a column.
GAP = 0
NUMBER = 1
UNIT = 2  # 12%, $40, 70 kg
CENSORED = 4  # <0.5, 90+
DIGITS = 8  # 007, or an integer too long for a float
CODE = 16  # V45, 4a, 120/80
TEXT = 32
FILLER = 64  # a gap among numbers, but a level among words: None, -
BOOLEAN = 128

Forms = NDArray[np.uint8]
Marks = NDArray[np.int8]

_FILLERS = "(?i)^([-\u2010-\u2015]+|none|nil|missing|n/?d|n[.]d[.]?|[.][a-z.]+)$"
_PLAIN = r"^-?((0|[1-9]\d{0,14})([.,]\d+)?|\.\d+)([eE][-+]?\d{1,2})?$"
_UNSURE = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
# A cheap sieve for `_WRITTEN`; wide digits, spaces and marks are all beyond ASCII.
_NUMBER_LIKE = r"^[^A-Za-z0-9]*[0-9\x{ff10}-\x{ff19}][0-9.,' \x{80}-\x{ffff}]*([eE][-+]?\d+)?\D*$"
_NO_MONEY = "^([$€£¥] *-|- *[$€£¥])$"
"""Excel's accounting format writes 0 so."""
_WRITTEN = re.compile(
    r"(?P<censor>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[-+\u2013])? ?(?P<currency>[$€£¥])? ?"
    r"(?P<figure>[0-9.,][0-9.,'\u2019 ]*?)(?P<exponent>e[-+]?[0-9]+)?(?P<after>[-+])?(?(open)\))"
    r"(?: ?(?P<unit>[%‰$€£¥]|°[cf]?|(?!st$|nd$|rd$|th$)[a-zμ][a-zμ/]+)| (?P<letter>[a-z])"
    r"| ?(?P<flag>\*|\([hl]\)|(?:(?<=[.,]\d)|(?<=[.,]\d\d))[hl]))?"
)
LAB_FLAGS = {"h", "l", "hh", "ll", "high", "low", "(h)", "(l)", "*"}
"""A laboratory marks abnormal values with these, which are then no units."""
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<by>[.,'\u2019 ])[0-9]{3}(?:(?P=by)[0-9]{3})*|[0-9]*)"
    r"(?:(?!(?P=by))(?P<mark>[.,])(?P<fraction>[0-9]*))?"
)
# As pandas, Python and Postgres write them; the last two leave out the days when there are none.
_CLOCK = r"\+?(?P<hours>\d\d?):(?P<minutes>\d\d):(?P<seconds>\d\d(?:\.\d{1,9})?)$"
_DURATION = rf"^(?P<days>-?\d{{1,6}}) days?,? {_CLOCK}"
MARKS = {".": 1, ",": -1}
_WORD_FORMS = {GAP: GAPS, FILLER: _FILLERS, BOOLEAN: "(?i)^(true|false)$", CODE: r"^\S*\d\S*$"}
"""For words that are no plain numbers. The first pattern that matches decides."""
_SECONDS = (86_400, 3_600, 60, 1)
_IS_PLAIN, _IS_UNSURE, _IS_DURATION, _IS_CLOCK = (
    re.compile(pattern, re.ASCII).match for pattern in (_PLAIN, _UNSURE, _DURATION, _CLOCK)
)
_IS_FORM = {form: re.compile(pattern, re.ASCII).match for form, pattern in _WORD_FORMS.items()}


@dataclass(frozen=True)
class ParsedCells:
    """The meaning of columns of text."""

    word_forms: Forms
    forms: Forms
    """[columns, rows]"""
    valued: Ints
    """The columns that have numbers."""
    numbers: Floats
    """[valued columns, rows], NaN where a cell holds no number."""
    decimal: str
    coded: list[int]
    """The columns whose figures are labels."""
    other_decimal: Ints
    """The columns whose decimal mark is not `decimal`."""


class Word(NamedTuple):
    """What one word means by itself."""

    form: int
    value: float = np.nan
    mark: int = 0
    """The decimal mark that it shows: 1 for a point, -1 for a comma, 0 for neither."""
    unsure: bool = False
    """Its one mark may as well group thousands, as in 1,234."""
    unit: str = ""


def read_values(texts: Texts, reading: Reading, declared: Ints) -> ParsedCells:
    """Read every cell, under the decimal mark of its column or else of the table.

    In the `declared` columns, only an empty cell is a gap.
    """
    word_forms, values, marks, unsure = _read_words(texts.words)
    lists = (word_forms >= CODE) | ((marks == -1) & (reading.decimal != ","))
    lists[lists] = matches(texts.words.filter(lists), OPTIONS)
    choices = multiple_choices(texts, lists, ~lists & ((marks != 0) | (np.abs(values) >= 100)))
    if reading.decimal == ".":
        foreign = (marks == -1) & ~unsure
        word_forms[foreign], values[foreign] = CODE, np.nan
    forms = spread(word_forms, texts.codes, np.arange(len(texts.codes)))
    forms[choices] = np.where(forms[choices] == GAP, GAP, TEXT)
    held = np.bitwise_or.reduce(forms, axis=1)
    valued = np.flatnonzero(held & (NUMBER | UNIT | CENSORED | DIGITS | BOOLEAN))
    numbers = spread(values, texts.codes, valued)

    decimal, other_decimal = reading.decimal or ".", valued[:0]
    if (marks == -1).any() or reading.delimiter == ";" or decimal == ",":
        doubts = spread(marks * unsure, texts.codes, valued)
        votes = np.sign(spread(marks * ~unsure, texts.codes, valued).sum(axis=1))
        chosen = _column_marks(votes, reading)
        _refuse_doubts(texts, valued, numbers, doubts * (chosen == 0)[:, None])
        thousands = doubts * chosen[:, None] < 0
        numbers[thousands] = as_thousands(numbers[thousands])
        decimal = reading.decimal or ("," if (votes.sum() or chosen.sum()) < 0 else ".")
        in_use = np.where(chosen, chosen, np.sign(doubts.sum(axis=1)))
        shown = (votes != 0) | doubts.any(axis=1)
        other_decimal = valued[shown & (in_use == -MARKS[decimal])]

    for slot in np.flatnonzero(held[valued] & UNIT):
        measured = forms[valued[slot]] == UNIT
        words = pick(texts.words, np.unique(texts.codes[valued[slot], measured]))
        if re.match(_DURATION, max(words, key=len)):
            _add_clocks(texts, valued[slot], forms[valued[slot]], numbers[slot])
        units = {number.unit for word in words if (number := _read_number(word))}
        if len(units) > 1 and not units <= LAB_FLAGS:
            numbers[slot, measured], forms[valued[slot], measured] = np.nan, TEXT
    among_numbers = (held & (NUMBER | UNIT) > 0) & (held & ~np.uint8(NUMBER | UNIT) == FILLER)
    forms[among_numbers] &= ~np.uint8(FILLER)
    if declared.size:
        worded = np.array(pc.binary_length(texts.words))[texts.codes[declared]] > 0
        forms[declared] = np.where(worded & (forms[declared] == GAP), TEXT, forms[declared])
    coded = choices + decimal_codes(texts, valued, numbers)
    return ParsedCells(word_forms, forms, valued, numbers, decimal, coded, other_decimal)


def read_word(word: str, *, clocks: bool = False) -> Word:
    """One word, as `read_values` reads it before it looks at the word's column.

    With `clocks`, 04:30:00 is a duration.
    """
    if _IS_PLAIN(word):
        mark = -1 if "," in word else int("." in word)
        return Word(NUMBER, float(word.replace(",", ".")), mark, bool(_IS_UNSURE(word)))
    if number := _read_number(word):
        return number
    if timed := _IS_DURATION(f"0 days {word}" if clocks and _IS_CLOCK(word) else word):
        seconds = sum(
            float(part) * size for part, size in zip(timed.groups(), _SECONDS, strict=True)
        )
        return Word(UNIT, seconds / 86_400, unit="day")
    form = next((form for form, is_form in _IS_FORM.items() if is_form(word)), TEXT)
    return Word(form, float(word[0] in "tT") if form == BOOLEAN else np.nan)


def plain_numbers(words: pa.Array) -> Floats:
    """The value of each word that is a number under either decimal mark, with no comma; or NaN."""
    sure = matches(words, _PLAIN) & ~matches(words, f"{_UNSURE}|,")
    values = np.full(len(words), np.nan)
    values[sure] = words.filter(sure).cast(pa.float64()).to_numpy()
    return values


def as_thousands(unsure: Any) -> Any:
    """The values of unsure words when their mark groups thousands."""
    return np.round(unsure * 1000)


def is_value(word: str) -> bool:
    """Whether a word is a number, perhaps with a bound or a unit."""
    return _read_number(word) is not None


def _column_marks(votes: Ints, reading: Reading) -> Marks:
    """Each column's decimal mark: the one given, its own, or that of all other columns; or 0."""
    if reading.decimal:
        return np.full(len(votes), MARKS[reading.decimal], np.int8)
    shown = set(votes.tolist()) - {0}
    usual = shown.pop() if len(shown) == 1 else int(reading.delimiter in (None, ","))
    return np.where(votes, votes, usual).astype(np.int8)


def _refuse_doubts(texts: Texts, valued: Ints, numbers: Floats, doubts: Marks) -> None:
    """Beside 987, 1,234 is the larger or the smaller. Among its like, only a scale is in doubt."""
    for slot in np.flatnonzero(doubts.any(axis=1)):
        if (np.abs(numbers[slot, doubts[slot] == 0]) > 0).any():
            word = pick(texts.words, texts.codes[valued[slot], doubts[slot] != 0][:1])[0]
            raise InputError(
                "ambiguous_decimal",
                f"The file does not show whether {word!r} has a decimal mark or a thousands "
                "separator. Set `decimal` to '.' or ','.",
            )


def _read_words(words: pa.Array) -> tuple[Forms, Floats, Marks, Bools]:
    """Each word's form and value, and `mark` and `unsure` as in `Word`."""
    plain = matches(words, _PLAIN)
    values, forms = np.full(len(words), np.nan), plain.astype(np.uint8)
    marks, unsure = np.zeros(len(words), np.int8), np.zeros(len(words), bool)
    figures = words.filter(plain)
    comma = np.array(pc.match_substring(figures, ","), dtype=bool)
    if comma.any():
        figures = pc.replace_substring(figures, ",", ".")
    values[plain] = figures.cast(pa.float64()).to_numpy()
    point = pc.find_substring(figures, ".").to_numpy()
    marks[plain] = np.where(comma, -1, point >= 0)
    three_digits = np.flatnonzero(plain)[point == pc.binary_length(figures).to_numpy() - 4]
    unsure[three_digits] = matches(words.take(three_digits), _UNSURE)

    rest = np.flatnonzero(~plain)
    others = words.take(rest)
    found = [matches(others, pattern) for pattern in _WORD_FORMS.values()]
    forms[rest] = np.select(found, list(_WORD_FORMS), TEXT)
    values[forms == BOOLEAN] = matches(words.filter(forms == BOOLEAN), "^[tT]")
    timed = rest[forms[rest] == TEXT]
    timed = timed[matches(words.take(timed), _DURATION)]
    forms[timed], values[timed] = UNIT, _days(words.take(timed))
    candidates = rest[matches(others, f"{_NUMBER_LIKE}|{_NO_MONEY}")]
    for at, word in zip(candidates.tolist(), pick(words, candidates), strict=True):
        if number := _read_number(word):
            forms[at], values[at] = number.form, number.value
            marks[at], unsure[at] = number.mark, number.unsure
    return forms, values, marks, unsure


def _days(durations: pa.Array) -> Floats:
    if not len(durations):
        return np.zeros(0)
    parts = pc.extract_regex(durations, _DURATION).flatten()
    seconds: Floats = np.dot(_SECONDS, [part.cast(pa.float64()) for part in parts])
    return seconds / 86_400


def _add_clocks(texts: Texts, column: int, forms: Forms, numbers: Floats) -> None:
    """Among durations, 04:30:00 is one too."""
    rows = np.flatnonzero(forms == CODE)
    rows = rows[matches(texts.words.take(texts.codes[column, rows]), f"^{_CLOCK}")]
    clocks = pc.utf8_replace_slice(texts.words.take(texts.codes[column, rows]), 0, 0, "0 days ")
    forms[rows], numbers[rows] = UNIT, _days(clocks)


def _read_number(word: str) -> Word | None:
    """A number as people write it: 1 234,5 or (12.50) or <0.5 or 12%."""
    if re.match(_NO_MONEY, word):
        return _read_number(f"{word.strip('- ')}0")
    written = _WRITTEN.fullmatch(fold(word)) if len(word) < 64 else None
    figure = written and _GROUPED.fullmatch(written["figure"])
    if not written or not figure or not (figure["whole"] or figure["fraction"]):
        return None
    by, mark, whole = figure["by"], figure["mark"], figure["whole"]
    unsure = by in MARKS and not mark and whole.count(by) == 1
    if unsure:
        mark, digits = by, whole.replace(by, ".")
    else:
        digits = f"{whole.replace(by, '') if by else whole}.{figure['fraction'] or ''}"
    value = float(digits + (written["exponent"] or ""))
    if value == np.inf:
        return None
    negative = written["open"] or {written["sign"], written["after"]} & {"-", "\N{EN DASH}"}
    censored = written["censor"] or written["after"] == "+"
    unit = written["currency"] or written["unit"] or written["letter"] or written["flag"] or ""
    padded = len(whole) > 1 and whole[0] == "0"
    exact = padded or (len(whole) > 15 and not mark and not by)
    form = CENSORED if censored else UNIT if unit else DIGITS if exact else NUMBER
    shown = 0 if exact else MARKS.get(mark) or -MARKS.get(by, 0)
    return Word(form, -value if negative else value, shown, unsure, unit.removesuffix("s") or unit)
