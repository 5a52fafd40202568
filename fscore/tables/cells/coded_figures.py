"""Columns whose figures are labels and no amounts, as their values alone show."""

import re

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.tables.cells.grid import Texts, pick

OPTIONS = r"^[1-9]?[0-9]( ?[,;|] ?[1-9]?[0-9])+$"
"""Several options ticked in one question."""

_FIRST_ROWS = 200


def multiple_choices(texts: Texts, lists: Bools, fractions: Bools) -> list[int]:
    """The columns in which `1,3` is two options, given which words may be lists or are not."""
    if not lists.any():
        return []
    possible = np.flatnonzero(~fractions[texts.codes[:, :_FIRST_ROWS]].any(axis=1))
    found = []
    for at in possible.tolist():
        if lists[texts.codes[at]].any() and not fractions[used := np.unique(texts.codes[at])].any():
            words = set(pick(texts.words, used))
            answers = [
                list(map(int, re.findall(r"\d+", word)))
                for word in words
                if word[:1].isdecimal() and len(word) < 200
            ]
            found += [at] if _are_options(answers) else []
    return found


def _are_options(answers: list[list[int]]) -> bool:
    """Options are listed once and in order, and those that end an answer also open others."""
    lists = [options for options in answers if len(options) > 1]
    if 10 * len(lists) < len(answers) or any(len(set(each)) < len(each) for each in lists):
        return False
    if any(len(options) > 2 for options in lists):
        return True
    if not all(0 < first < second for first, second in lists):
        return False
    seconds = {second for _, second in lists}
    shared = seconds & {options[0] for options in answers if options}
    return len(shared) >= len(seconds) / 2 and not seconds <= {5, 25, 75}  # halves and quarters


def decimal_codes(texts: Texts, valued: Ints, numbers: Floats) -> list[int]:
    """The columns of a few scattered codes of three digits, among them both 345.1 and 345.10."""
    possible = np.flatnonzero(np.fmin.reduce(numbers[:, :_FIRST_ROWS], axis=1) >= 100)
    found = []
    for slot in possible[np.fmax.reduce(numbers[possible, :_FIRST_ROWS], axis=1) < 1000].tolist():
        figures = np.unique(numbers[slot][np.isfinite(numbers[slot])])
        if len(figures) <= min(np.ptp(figures), numbers.shape[1]) / 3 and (figures % 1).any():
            words = set(pick(texts.words, np.unique(texts.codes[valued[slot]])))
            twins = (
                word for word in words if re.fullmatch(r"\d{3}\.\d", word) and f"{word}0" in words
            )
            found += [int(valued[slot])] if any(twins) else []
    return found
