"""Recognise dates, and work out which of their parts is the day."""

import re
from datetime import date, timedelta

from fscore.errors import InputError
from fscore.tables.levels import fold

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    "jan(?:uary?|uari|vier|v|eiro)?|jän(?:ner)?|ene(?:ro)?|gen(?:naio)?",
    "feb(?:ruary?|ruari|rero|braio)?|f[eé]v(?:rier|r|ereiro)?",
    "mar(?:ch|s|zo|ço)?|märz?|mrz|maart|mrt",
    "apr(?:il|ile)?|a[vb]r(?:il)?",
    "ma[yi]o?|mag(?:gio)?|mei",
    "jun(?:e|io?|ho)?|juin|giu(?:gno)?",
    "jul(?:y|io?|ho)?|juil(?:let)?|lug(?:lio)?",
    "aug(?:ust|ustus)?|août|ago(?:sto)?",
    "sep(?:t|tember|ti?embre)?|set(?:tembre|embro)?",
    "o[ck]t(?:ober|obre|ubre)?|ott(?:obre)?|out(?:ubro)?",
    "nov(?:ember|i?embr[eo])?",
    "d[eéi][cz](?:ember|i?embr[eo])?",
]
_MONTH = re.compile("|".join(f"((?:{month})(?![^\\W\\d]))" for month in _MONTHS))
_NAME = "(?:" + "|".join(_MONTHS) + ")"
_TIME = r"\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:[a-z]{1,4})? ?(?:[-+][\d:]+)?"
_DAY, _YEAR, _BY = r"\d{1,2}(?:st|nd|rd|th|er)?", r"(?:1[89]|2[0-2])\d\d", r"(?:[-/., ]{0,2}| de )"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>"
    rf"9999-\d\d-\d\d|{_YEAR} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?[日일.]?"
    rf"|\d\d?(?P<by>[-/]|\. ?)\d\d?(?P=by)(?:{_YEAR}|\d\d)"
    rf"|(?:{_DAY}{_BY})?{_NAME}{_BY}(?:{_YEAR}|\d\d)|{_NAME}{_BY}{_DAY}[-/., ]+(?:{_YEAR}|\d\d)"
    rf"|{_YEAR}{_BY}{_NAME}(?:{_BY}\d\d?)?|{_YEAR}[-/](?:0\d|1[0-2])|\d\d?/{_YEAR}"
    rf"|{_YEAR}[01]\d[0-3]\d(?=t| )"
    rf")(?:[t:, ]+{_TIME}|t\d{{4,6}}| \d{{6}})?z?"
)
# 1:40 is a titre; a column of times has other hours too.
_CLOCK = re.compile(r"(?!1:\d\d$)(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)?")
_COMPACT = re.compile(rf"({_YEAR})(0[1-9]|1[0-2])([0-3]\d)(?:\d{{4}}|\d{{6}})?")

SERIALS = (2_000, 80_000)
"""Spreadsheet day numbers that are taken for dates: the years 1905 to 2119."""
EPOCHS = {
    "days from 1960": ("1960-01-01", 1),  # SAS and Stata
    "seconds from 1960": ("1960-01-01", 86_400),  # SAS
    "milliseconds from 1960": ("1960-01-01", 86_400_000),  # Stata
    "seconds from 1582": ("1582-10-14", 86_400),  # SPSS
}
"""How statistics packages count time: the first day, and the steps in a day."""

_Parts = tuple[int, int, int, bool]
"""Year, month and day, and whether the last two may be the other way round."""


def is_date(word: str) -> bool:
    """Whether a word is a date or a time of day."""
    return len(word) < 64 and bool(_DATE.fullmatch(text := fold(word)) or _CLOCK.fullmatch(text))


def is_compact_date(word: str) -> bool:
    """Whether a word reads as 20240131, perhaps with a time."""
    return bool(_COMPACT.fullmatch(word))


def find_epoch(low: float, high: float, births: bool) -> str | None:
    """The one of `EPOCHS` that makes likely dates of numbers in this range.

    Day 23,000 is in 2022 to SAS and in 1962 to a spreadsheet, which is likely only of births.
    """
    if births and SERIALS[0] <= low and high <= SERIALS[1]:
        return None
    if low and -25_000 < low <= high < 27_000 and max(high, high - low) > 10_000:
        return "days from 1960"
    if 9.5e9 < low <= high < 1.5e10:
        return "seconds from 1582"
    # Smaller counts are as likely to be Unix times, which run ten years behind.
    for epoch, per_second in [("seconds from 1960", 1), ("milliseconds from 1960", 1000)]:
        if low / per_second > 1e9 and 1.85e9 < high / per_second < 2.4e9:
            return epoch
    return None


def read_dates(words: list[str], column: str) -> list[date | None]:
    """The day that each word names, as it is written: time and zone are not used."""
    parts = list(map(_parts, words))
    day_first = bool(_order(parts, words, column))
    days = {part: _day(part, day_first) for part in set(parts) if part}
    return [days[part] if part else None for part in parts]


def has_day_first(words: list[str], column: str) -> bool | None:
    """The order of day and month in a column's dates, or None if they do not show it."""
    return _order(list(map(_parts, words)), words, column)


def read_date(word: str, day_first: bool | None) -> date | None:
    """One word's day. Where the order is not known, the word has to show it."""
    if not (part := _parts(word)):
        return None
    if day_first is not None:
        return _day(part, day_first)
    days = {_day(part, True), _day(part, False)} - {None}
    return days.pop() if len(days) == 1 else None


def _order(parts: list[_Parts | None], words: list[str], column: str) -> bool | None:
    open_order = {part: word for part, word in zip(parts, words, strict=True) if part and part[3]}
    day_first = any(first > 12 for _, first, _, _ in open_order)
    month_first = any(second > 12 for _, _, second, _ in open_order)
    for (_, first, second, _), word in open_order.items():
        if day_first == month_first and first != second:
            raise InputError(
                "ambiguous_date",
                f"Column {column!r} does not show whether {word!r} has the day or the month "
                "first. Write its dates as YYYY-MM-DD.",
            )
    return day_first if day_first or month_first else None


def _day(part: _Parts, day_first: bool) -> date | None:
    year, first, second, is_open = part
    try:
        return date(year, second, first) if is_open and day_first else date(year, first, second)
    except ValueError:
        return None


def _parts(word: str) -> _Parts | None:
    text = fold(word) if len(word) < 64 else ""
    if re.fullmatch(r"[0-9]{4,5}(\.[0-9]+)?", text) and SERIALS[0] <= float(text) <= SERIALS[1]:
        day = date(1899, 12, 30) + timedelta(float(text))
        return day.year, day.month, day.day, False
    found = _DATE.fullmatch(text)
    written = found["day"] if found else text
    if compact := _COMPACT.fullmatch(written):
        return int(compact[1]), int(compact[2]), int(compact[3]), False
    if not found:
        return None
    figures = [int(figure) for figure in re.findall(r"\d+", written)]
    year_first = figures[0] > 1000
    year = figures.pop(0 if year_first else -1)
    if year < 100:
        year += 2000 if year < 69 else 1900  # the POSIX rule
    if named := _MONTH.search(written):
        figures.insert(0, named.lastindex or 0)
    is_open = not (year_first or named) and len(figures) == 2
    return year, figures[0], [*figures, 1][1], is_open
