"""Profile each column, and decide its kind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fscore.arrays import Ints
from fscore.tables.cells import Cells
from fscore.tables.dates import SERIALS, is_compact_date, is_date
from fscore.tables.grid import STEP, matches
from fscore.tables.levels import INITIALS, level_key, merge_levels, spell_number
from fscore.tables.names import Role
from fscore.tables.profile import MAX_LISTED_LEVELS, Kind
from fscore.tables.values import CODE, DIGITS, NUMBER, UNIT, Forms

_ICD = r"^[A-Za-z]\d{2,4}(\.\w{1,4})?$"
_PATIENT_LABEL = re.compile(r"(?i)(p|pt|pat|patient|sub|subj|subject|mrn)[-_ ]?\d{3,}")
_SAMPLE = 200


@dataclass(slots=True)
class _Facts:
    """What a column's kind is decided from."""

    present: int
    distinct: int
    whole: bool
    """Its numbers are whole, whatever else it holds."""
    low: float
    high: float
    levels: dict[str, int] | None
    numeric: bool = True
    """Its cells are numbers, but for a few."""
    sample: Sequence[str] = ()
    """Different words from all over the column."""
    others: int = 0
    """Cells that are not exact numbers."""
    strays: int = 0
    """Those of them that hold no number at all."""


def profile_columns(
    names: list[str],
    cells: Cells,
    forms: list[Forms],
    roles: dict[int, Role],
    declared: frozenset[int],
) -> list[dict[str, object]]:
    """The fields of each `Column`, which pydantic builds faster all at once.

    `forms` has an array for each of `cells.spelled`; `declared` columns are categories.
    """
    rows = cells.numbers.shape[1]
    facts = [_Facts(0, 0, False, np.nan, np.nan, {})] * len(names)
    for at, fact in zip(cells.valued.tolist(), _count_numbers(cells), strict=True):
        facts[at] = fact
    for at, codes, form in zip(cells.spelled.tolist(), cells.codes, forms, strict=True):
        facts[at] = _count_words(cells, at, codes, form, facts[at])
    kinds = [
        _kind(fact, roles.get(at, ""), cells, at, at in declared) for at, fact in enumerate(facts)
    ]
    patients, groups = _patients_and_groups(names, facts, kinds, roles)
    return [
        {
            "name": name,
            "kind": kind,
            "missing": rows - fact.present,
            "distinct": fact.distinct,
            "levels": fact.levels,
            "whole": fact.whole and not fact.others,
            "may_group": at in groups,
            "names_patient": at in patients,
            "not_numbers": fact.strays if kind == "numeric" else 0,
        }
        for at, (name, kind, fact) in enumerate(zip(names, kinds, facts, strict=True))
    ]


def _count_numbers(cells: Cells) -> Iterator[_Facts]:
    """The facts of every column's plain numbers, from one sort of many columns at a time."""
    columns, rows = cells.numbers.shape
    step = max(1, STEP // rows)
    for start in range(0, columns, step):
        block = cells.plain(cells.valued[start : start + step])
        block.sort(axis=1)
        valued = block == block
        first = valued.copy()
        first[:, 1:] &= block[:, 1:] != block[:, :-1]
        present, distinct = valued.sum(axis=1, dtype=np.int32), first.sum(axis=1, dtype=np.int32)
        whole = (present > 0) & ~(np.floor(block) < block).any(axis=1)
        high = block[np.arange(len(block)), present - 1]
        levels: list[dict[str, int] | None] = [None] * len(block)
        # On a table with few rows, the levels of measurements would be a copy of the table.
        listed = distinct <= np.clip(present // 2, 12, MAX_LISTED_LEVELS)
        at, starts = np.divmod(np.flatnonzero(first & listed[:, None]), rows)
        last = np.diff(at, append=-1) != 0
        counts = iter((np.where(last, present[at], np.roll(starts, -1)) - starts).tolist())
        spellings = map(spell_number, block[at, starts].tolist())
        for column, size in zip(np.flatnonzero(listed), distinct[listed].tolist(), strict=True):
            levels[column] = {next(spellings): next(counts) for _ in range(size)}
        summary = (array.tolist() for array in (present, distinct, whole, block[:, 0], high))
        yield from map(_Facts, *summary, levels)


def _count_words(cells: Cells, at: int, codes: Ints, forms: Forms, plain: _Facts) -> _Facts:
    """The facts of a column with words, given those of its plain numbers."""
    used, counts = np.unique(codes, return_counts=True)
    words, counts = cells.words.take(used[used >= 0]), counts[used >= 0]
    distinct = plain.distinct + _count_levels(words)
    present = plain.present + int(counts.sum())
    levels = None
    if distinct <= MAX_LISTED_LEVELS and plain.levels is not None:
        sizes = [*plain.levels.values(), *counts.tolist()]
        merged = merge_levels([*plain.levels, *words.to_pylist()], sizes)
        levels = {level: sum(sizes[at] for at in members) for level, members in merged.items()}
    sample = words[:: len(words) // _SAMPLE + 1].to_pylist()
    facts = _Facts(present, distinct, False, np.nan, np.nan, levels, False, sample)
    if (exact := forms & (NUMBER | UNIT | DIGITS) > 0).any():
        numbers = cells.numbers_of([at])[0]
        values = np.unique(numbers[exact])
        facts.whole = bool((np.floor(values) == values).all())
        facts.others = present - int(exact.sum())
        facts.low, facts.high = values[0], values[-1]
        facts.strays = present - int(np.isfinite(numbers).sum())
        facts.numeric = _is_numeric(
            facts, forms, len(values), cells.words.take(codes[forms == CODE])
        )
    return facts


def _count_levels(words: pa.Array) -> int:
    """How many levels these different spellings make."""
    if len(words) < _SAMPLE:
        return len(set(map(level_key, words.to_pylist())))
    # A million labels or times are quicker in Arrow, and their key is their lower case.
    tidy = matches(words, r"^([!-~]+ )*[!-~]*[!-\-/-~]$")  # ASCII, single spaces, no last period
    simple = tidy & ~matches(words, rf"(?i)^([-+.\d][-+.\de]*|{'|'.join(INITIALS)})$")
    cases = (pc.ascii_upper, pc.ascii_lower)
    if simple.all() and any(case(words).equals(words) for case in cases):
        return len(words)
    others = pa.array(map(level_key, words.filter(~simple).to_pylist()), pa.large_string())
    return len(pa.concat_arrays([pc.ascii_lower(words.filter(simple)), others]).unique())


def _is_numeric(facts: _Facts, forms: Forms, figures: int, codes: pa.Array) -> bool:
    """Whether `figures` different numbers are measurements, given the cells like V45 or 4a."""
    if (forms == DIGITS).sum() + matches(codes, _ICD).sum() > facts.present / 200:
        return False
    if len(codes) > facts.present / 20 and len(codes.unique()) > 2:
        return False
    # A short scale such as 0, 1, 2, >2 loses nothing as a category.
    if facts.others and facts.whole and figures <= 5 and facts.present >= 4 * facts.distinct:
        return False
    mostly = figures > facts.distinct / 2 or facts.others <= facts.present / 10
    return mostly and (facts.strays <= facts.present / 2 or figures >= 20)


def _kind(facts: _Facts, role: Role, cells: Cells, at: int, declared: bool) -> Kind:
    # A tick box has one value, and its gaps are the other.
    if facts.distinct == 1 and 2 <= facts.present <= 0.9 * cells.numbers.shape[1]:
        return "categorical"
    if facts.distinct < 2:
        return "constant" if facts.distinct else "empty"
    if facts.numeric and not (role or facts.whole or declared):
        return "numeric"
    if _holds_dates(facts, role, cells, at):
        return "date"
    if (facts.whole or not facts.numeric) and _is_named_identifier(facts, role):
        return "identifier"
    if not facts.numeric:
        return _kind_of_words(facts, role)
    if facts.whole and role != "measure" and _is_serial(facts, cells, at):
        return "identifier"
    # A gene may be called ZIP or DRG1, but its values are not whole and hardly repeat.
    coded = role in ("person", "key", "code", "id") and (
        facts.whole or (role == "code" and facts.distinct <= 0.8 * facts.present)
    )
    return "categorical" if declared or coded else "numeric"


def _holds_dates(facts: _Facts, role: Role, cells: Cells, at: int) -> bool:
    if not facts.numeric:
        return sum(map(is_date, facts.sample)) > len(facts.sample) / 2
    if role == "date" and SERIALS[0] <= facts.low and 10_000 < facts.high <= SERIALS[1]:
        return True
    if role not in ("date", "") or facts.low < 1e7:
        return False
    values = np.unique(cells.numbers_of([at]))
    return all(is_compact_date(spell_number(x)) for x in values[~np.isnan(values)].tolist())


def _is_named_identifier(facts: _Facts, role: Role) -> bool:
    share = facts.distinct / facts.present
    if _names_patients(facts, role):
        return facts.distinct > 5 or share >= 0.25
    if role == "id":
        return share > 0.5 or (facts.distinct >= 20 and share >= 0.02)
    if role == "record":
        # visit_number 1, 2, 3 counts something.
        return share > 0.5 or (facts.distinct >= 20 and not facts.high < 100 and share >= 0.02)
    return role in ("key", "index") and share > 0.9


def _names_patients(facts: _Facts, role: Role) -> bool:
    labelled = len(facts.sample) >= 10 and all(map(_PATIENT_LABEL.fullmatch, facts.sample))
    return role == "person" or (labelled and role in ("", "index", "key"))


def _kind_of_words(facts: _Facts, role: Role) -> Kind:
    share = facts.distinct / facts.present
    if facts.distinct < 10 or not facts.sample:
        return "categorical"
    length = np.mean([len(word.split()) for word in facts.sample])
    if length >= 8 or (length >= 4 and share > 0.3):
        return "text"
    if share <= 0.9 or role == "code":
        return "categorical"
    return "text" if role == "measure" else "identifier"


def _is_serial(facts: _Facts, cells: Cells, at: int) -> bool:
    """Whether whole numbers were handed out one to a row, and not measured."""
    count, span = facts.present, facts.high - facts.low + 1
    if facts.distinct < count or count < 10 or facts.low < 0:
        return False
    if span <= 1.25 * count:
        # Counters start at 0, 1 or 1001. No measurement fills a long range without a repeat.
        in_order = (np.diff(cells.numbers_of([at])) > 0).all()
        if facts.low % 1000 <= 1 or (count >= 100 and (at == 0 or in_order)):
            return True
    # Measurements this large differ in their number of digits, or are rounded.
    one_width = facts.low >= (1e6 if at == 0 else 1e8) and facts.high < 10 * facts.low
    return one_width and bool(np.nansum(cells.numbers_of([at]) % 10))


def _patients_and_groups(
    names: list[str], facts: list[_Facts], kinds: list[Kind], roles: dict[int, Role]
) -> tuple[set[int], set[int]]:
    """The identifiers of patients; and those that repeat or, if there are none, one of records."""
    identifiers = [at for at, kind in enumerate(kinds) if kind == "identifier"]
    repeating = {at for at in identifiers if facts[at].distinct < facts[at].present}
    patients = {
        at
        for at in identifiers
        if _names_patients(facts[at], roles.get(at, ""))
        # A plain `id` of numbers that never repeat may only count the rows.
        if at in repeating or names[at].lower() != "id" or not facts[at].numeric
    }
    if patients:
        return patients, patients & repeating
    records = [at for at in repeating if roles.get(at) in ("id", "record")]
    return patients, set(sorted(records, key=lambda at: (facts[at].distinct, names[at]))[:1])
