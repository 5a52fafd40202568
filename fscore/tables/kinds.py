"""Profile each column, and decide its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.tables.cells import Cells
from fscore.tables.dates import SERIALS, is_compact_date, is_date
from fscore.tables.grid import STEP, pick
from fscore.tables.levels import level_key, merge_levels, spell_number
from fscore.tables.names import Role
from fscore.tables.profile import MAX_LISTED_LEVELS, Column, Kind
from fscore.tables.values import CODE, DIGITS, NUMBER, UNIT, Forms

_ICD = re.compile(r"[A-Za-z]\d{2,4}(\.\w{1,4})?")
_PATIENT_LABEL = re.compile(r"(?i)(p|pt|pat|patient|sub|subj|subject|mrn)[-_ ]?\d{3,}")
_SAMPLE = 200


@dataclass(slots=True)
class _Facts:
    """What a column's kind is decided from."""

    present: int
    distinct: int
    whole: bool
    low: float
    high: float
    levels: dict[str, int] | None
    numeric: bool = True
    """Its cells are numbers, but for a few."""
    sample: tuple[str, ...] = ()
    """Different words from all over the column."""
    strays: int = 0


def profile_columns(
    names: list[str],
    cells: Cells,
    forms: Forms,
    roles: dict[int, Role],
    declared: frozenset[int],
) -> list[Column]:
    """`forms` has a row for each of `cells.spelled`; `declared` columns are categories."""
    rows = cells.numbers.shape[1]
    facts = list(_count_numbers(cells))
    for slot, column in enumerate(cells.spelled.tolist()):
        facts[column] = _count_words(cells, slot, forms[slot], facts[column])
    kinds = [
        _kind(fact, roles.get(at, ""), cells.numbers, at, at in declared)
        for at, fact in enumerate(facts)
    ]
    patients, groups = _patients_and_groups(names, facts, kinds, roles)
    return [
        Column(
            name=name,
            kind=kind,
            missing=rows - fact.present,
            distinct=fact.distinct,
            levels=fact.levels,
            whole=fact.whole,
            may_group=at in groups,
            names_patient=at in patients,
            not_numbers=fact.strays if kind == "numeric" else 0,
        )
        for at, (name, kind, fact) in enumerate(zip(names, kinds, facts, strict=True))
    ]


def _count_numbers(cells: Cells) -> Iterator[_Facts]:
    """The facts of every column's plain numbers, from one sort of many columns at a time."""
    columns, rows = cells.numbers.shape
    step = max(1, STEP // rows)
    for start in range(0, columns, step):
        block = cells.plain(start, start + step)
        block.sort(axis=1)
        valued = block == block
        first = valued.copy()
        first[:, 1:] &= block[:, 1:] != block[:, :-1]
        present, distinct = valued.sum(axis=1), first.sum(axis=1)
        whole = (present > 0) & ~(np.floor(block) < block).any(axis=1)
        high = block[np.arange(len(block)), present - 1]
        levels: list[dict[str, int] | None] = [None] * len(block)
        # On a table with few rows, the levels of measurements would be a copy of the table.
        listed = distinct <= np.clip(present // 2, 12, MAX_LISTED_LEVELS)
        at, starts = np.nonzero(first & listed[:, None])
        last = np.diff(at, append=-1) != 0
        counts = iter((np.where(last, present[at], np.roll(starts, -1)) - starts).tolist())
        spellings = map(spell_number, block[at, starts].tolist())
        for column, size in zip(np.flatnonzero(listed), distinct[listed].tolist(), strict=True):
            levels[column] = {next(spellings): next(counts) for _ in range(size)}
        summary = (array.tolist() for array in (present, distinct, whole, block[:, 0], high))
        yield from map(_Facts, *summary, levels)


def _count_words(cells: Cells, slot: int, forms: Forms, plain: _Facts) -> _Facts:
    """The facts of a column with words, given those of its plain numbers."""
    codes, column = cells.codes[slot], int(cells.spelled[slot])
    used, counts = np.unique(codes[codes >= 0], return_counts=True)
    words = pick(cells.words, used)
    distinct = plain.distinct + len(set(map(level_key, words)))
    present = plain.present + int(counts.sum())
    levels = None
    if distinct <= MAX_LISTED_LEVELS and plain.levels is not None:
        sizes = [*plain.levels.values(), *counts.tolist()]
        merged = merge_levels([*plain.levels, *words], sizes)
        levels = {level: sum(sizes[at] for at in members) for level, members in merged.items()}
    sample = tuple(words[:: len(words) // _SAMPLE + 1])
    facts = _Facts(present, distinct, False, np.nan, np.nan, levels, False, sample)
    if (exact := forms & (NUMBER | UNIT | DIGITS) > 0).any():
        values = np.unique(cells.numbers[column, exact])
        whole = bool((np.floor(values) == values).all())
        facts.whole = whole and int(exact.sum()) == present
        facts.low, facts.high = values[0], values[-1]
        facts.strays = present - int(np.isfinite(cells.numbers[column]).sum())
        facts.numeric = _is_numeric(facts, forms, codes, len(values), whole)
    return facts


def _is_numeric(facts: _Facts, forms: Forms, codes: Ints, figures: int, whole: bool) -> bool:
    """Whether a column of words and `figures` different numbers holds measurements."""
    if (forms == DIGITS).sum() > facts.present / 200 or any(map(_ICD.fullmatch, facts.sample)):
        return False
    if len(np.unique(codes[forms == CODE])) > max(2, figures / 20):
        return False
    others = facts.distinct - figures
    # A short scale such as 0, 1, 2, >2 loses nothing as a category.
    if others and whole and figures <= 5 and facts.present >= 4 * facts.distinct:
        return False
    return figures > others and (facts.strays <= facts.present / 2 or figures >= 20)


def _kind(facts: _Facts, role: Role, numbers: Floats, at: int, declared: bool) -> Kind:
    # A tick box has one value, and its gaps are the other.
    if facts.distinct == 1 and 2 <= facts.present <= 0.9 * numbers.shape[1]:
        return "categorical"
    if facts.distinct < 2:
        return "constant" if facts.distinct else "empty"
    if facts.numeric and not (role or facts.whole or declared):
        return "numeric"
    if _holds_dates(facts, role):
        return "date"
    if (facts.whole or not facts.numeric) and _is_named_identifier(facts, role):
        return "identifier"
    if not facts.numeric:
        return _kind_of_words(facts, role)
    if facts.whole and role != "measure" and _is_serial(facts, numbers, at):
        return "identifier"
    # A gene may be called ZIP or CD, but its values are not whole and hardly repeat.
    coded = role in ("person", "key", "code", "id") and (
        facts.whole or (role == "code" and facts.distinct <= 0.8 * facts.present)
    )
    return "categorical" if declared or coded else "numeric"


def _holds_dates(facts: _Facts, role: Role) -> bool:
    if not facts.numeric:
        return sum(map(is_date, facts.sample)) >= 0.6 * min(facts.distinct, len(facts.sample) or 1)
    if role != "date":
        return False
    ends = [spell_number(float(end)) for end in (facts.low, facts.high)]
    serial = SERIALS[0] <= facts.low and facts.high <= SERIALS[1]
    return serial or all(map(is_compact_date, ends)) or facts.low > 1e8


def _is_named_identifier(facts: _Facts, role: Role) -> bool:
    share = facts.distinct / facts.present
    if role == "person" or _labels_patients(facts):
        return facts.distinct > 5 or share >= 0.25
    if role == "id":
        return share > 0.5 or (facts.distinct >= 20 and share >= 0.02)
    if role == "record":
        # visit_number 1, 2, 3 counts something.
        return share > 0.5 or (facts.distinct >= 20 and not facts.high < 100 and share >= 0.02)
    return role == "key" and share > 0.9


def _labels_patients(facts: _Facts) -> bool:
    return len(facts.sample) >= 10 and all(map(_PATIENT_LABEL.fullmatch, facts.sample))


def _kind_of_words(facts: _Facts, role: Role) -> Kind:
    share = facts.distinct / facts.present
    if facts.distinct < 10 or not facts.sample:
        return "categorical"
    if share > 0.3 and np.mean([len(word.split()) for word in facts.sample]) >= 4:
        return "text"
    return "identifier" if share > 0.9 and role != "code" else "categorical"


def _is_serial(facts: _Facts, numbers: Floats, at: int) -> bool:
    """Whether whole numbers were handed out one to a row, and not measured."""
    count, span = facts.present, facts.high - facts.low + 1
    if facts.distinct < count or count < 10 or facts.low < 0:
        return False
    if span <= 1.25 * count and (facts.low <= 1 or at == 0):
        return True
    if span == count and count >= 30:
        return bool((np.diff(numbers[at]) == 1).all())
    # Measurements this large differ in their number of digits, or are rounded.
    one_width = facts.low >= (1e6 if at == 0 else 1e8) and facts.high < 10 * facts.low
    return one_width and bool(np.nansum(numbers[at] % 10))


def _patients_and_groups(
    names: list[str], facts: list[_Facts], kinds: list[Kind], roles: dict[int, Role]
) -> tuple[set[int], set[int]]:
    """The identifiers of patients; and those that repeat or, if there are none, one of records."""
    identifiers = [at for at, kind in enumerate(kinds) if kind == "identifier"]
    repeating = {at for at in identifiers if facts[at].distinct < facts[at].present}
    patients = {
        at
        for at in identifiers
        if roles.get(at) == "person" or _labels_patients(facts[at])
        # A plain `id` of numbers that never repeat may only count the rows.
        if at in repeating or names[at].lower() != "id" or not facts[at].numeric
    }
    if patients:
        return patients, patients & repeating
    records = [at for at in repeating if roles.get(at) in ("id", "record")]
    return patients, set(sorted(records, key=lambda at: (facts[at].distinct, names[at]))[:1])
