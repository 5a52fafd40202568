"""Whether a cell belongs in its column. Rows at either end of a table are judged by this."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from fscore.tables.cells.dates import is_date
from fscore.tables.cells.parsing import is_value

RULE = re.compile(r"(?=.*(--|==))[-=+|: ]+")
"""A drawn line."""
NOTE = re.compile(
    rf"(?i){RULE.pattern}$|#(?!\d)|[!*†‡©]|//|-- |```|\w[\w ]*:( |$)"
    r"|(notes?|sources?|legend|key|abbreviations)$"
)
"""How comments and footnotes begin."""
TOTAL = re.compile(
    r"(?i)((grand|sub) ?)?(totals?|totale|sum|summe|gesamt|mean|average|median)( ?\(.*\))?\W*"
)
STATISTIC = re.compile(
    r"(?i)(sd|std|min|max|minimum|maximum|(\w+ )?count|n|(total|number of|no\. of) \w+)\W*"
)
"""Labels of summaries that are also names and levels, and so prove nothing alone."""

_PLACEHOLDERS = {"", "?", "-", ".", "na", "n/a", "nan", "null"}
_NOT_KNOWN = re.compile(r"(?i)\W*(unk|unknown|missing|n\.?d|not \w+|refused|declined|pending)\W*")
_FIGURES = re.compile(r"\d+")


class Verdict(Enum):
    FITS = auto()
    """A number, a date, or a word like those that the column has."""
    OVER_NUMBERS = auto()
    """A word in a column of numbers or dates."""
    UNSEEN = auto()
    """A new word in a column of categories, or of labels that all have one pattern."""
    OPEN = auto()
    """A new word in a column of names or free text."""


def judge(cell: str, column: Sequence[str]) -> Verdict:
    patterns = Counter(_pattern(other) for other in column if is_filled(other))
    if is_datum(cell) or _NOT_KNOWN.fullmatch(cell) or _pattern(cell) in patterns:
        return Verdict.FITS
    if holds_data(column):
        return Verdict.OVER_NUMBERS
    # The share of patterns seen once estimates the chance that a real row brings a new one.
    once = sum(count == 1 for count in patterns.values())
    return Verdict.UNSEEN if patterns.total() >= max(4, 10 * once) else Verdict.OPEN


def judge_row(row: Sequence[str], columns: Sequence[Sequence[str]]) -> Counter[Verdict]:
    """The verdicts on a row's filled cells. Among many different words, a few fit by chance."""
    pairs = zip(row, columns, strict=False)
    verdicts = Counter(judge(cell, column) for cell, column in pairs if is_filled(cell))
    if verdicts[Verdict.FITS] <= len(set(row)) / 10 and verdicts.total() > 10:
        del verdicts[Verdict.FITS]
    return verdicts


def is_labels(verdicts: Counter[Verdict], columns: Sequence[Sequence[str]]) -> bool:
    """Whether a row holds units, types or questions: words where its columns have none such."""
    if verdicts[Verdict.FITS]:
        return False
    over, unseen, filled = (
        verdicts[Verdict.OVER_NUMBERS],
        verdicts[Verdict.UNSEEN],
        verdicts.total(),
    )
    if over and (over == filled or over > sum(map(holds_data, columns)) / 2 > 0.5):
        return True
    return 2 * over + unseen >= 3 and over + unseen > filled / 2


def is_filled(cell: str) -> bool:
    return cell.lower() not in _PLACEHOLDERS


def is_datum(cell: str) -> bool:
    return is_value(cell) or is_date(cell)


def holds_data(column: Sequence[str]) -> bool:
    """Whether a column is one of numbers or dates, but for a stray word."""
    filled = list(filter(is_filled, column))[:10]
    return sum(map(is_datum, filled)) > 0.8 * len(filled)


def _pattern(cell: str) -> str:
    """`PT-0012` and `pt-7` have one pattern."""
    return _FIGURES.sub("0", cell.lower())
