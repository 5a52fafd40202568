"""Profile each column, and decide its kind."""

import re
from dataclasses import replace

import numpy as np

from fscore.tables.cells.dates import SERIALS, find_epoch, is_compact_date, is_date
from fscore.tables.cells.parsing import Forms
from fscore.tables.columns.arrays import Cells
from fscore.tables.columns.counts import ColumnCounts, count_numbers, count_words
from fscore.tables.columns.names import Role, may_count_rows
from fscore.tables.levels import spell_number
from fscore.tables.profile import ColumnKind

_PATIENT_LABEL = re.compile(r"(?i)(p|pt|pat|patient|sub|subj|subject|mrn)[-_ ]?\d{3,}")
_BIRTH = re.compile(r"(?i)dob|bi?rth|born|geb|nacim")


def profile_columns(
    names: list[str],
    cells: Cells,
    forms: list[Forms],
    roles: dict[int, Role],
    declared: frozenset[int],
) -> tuple[list[dict[str, object]], Cells]:
    """The fields of each `Column`, which pydantic builds faster all at once; and the cells, with
    what was learned of their levels and dates.

    `forms` has an array for each of `cells.spelled`; `declared` columns are categories.
    """
    rows = cells.numbers.shape[1]
    counts = [ColumnCounts(0, 0, False, np.nan, np.nan, {})] * len(names)
    for at, count in zip(cells.valued.tolist(), count_numbers(cells), strict=True):
        counts[at] = count
    for at, codes, form in zip(cells.spelled.tolist(), cells.codes, forms, strict=True):
        counts[at] = count_words(
            cells, at, codes, form, counts[at], roles.get(at, ""), at in declared
        )
    kinds = [
        _kind(count, roles.get(at, ""), cells, at, at in declared)
        for at, count in enumerate(counts)
    ]
    patients, groups = _patients_and_groups(names, counts, kinds, roles)
    rules = {at: counts[at].rule for at in cells.spelled.tolist() if counts[at].rule != "folded"}
    epochs = {
        at: epoch
        for at in sorted(roles)
        if kinds[at] == "date" and counts[at].numeric
        if (epoch := find_epoch(counts[at].low, counts[at].high, bool(_BIRTH.search(names[at]))))
    }
    columns: list[dict[str, object]] = [
        {
            "name": name,
            "kind": kind,
            "missing": rows - count.present,
            "distinct": count.distinct,
            "levels": count.levels,
            "whole": count.whole and not count.others,
            "may_group": at in groups,
            "names_patient": at in patients,
            "not_numbers": count.strays if kind == "numeric" else 0,
        }
        for at, (name, kind, count) in enumerate(zip(names, kinds, counts, strict=True))
    ]
    return columns, replace(cells, rules=rules, epochs=epochs)


def _kind(counts: ColumnCounts, role: Role, cells: Cells, at: int, declared: bool) -> ColumnKind:
    # A tick box has one value, and its gaps are the other.
    if counts.distinct == 1 and 2 <= counts.present <= 0.9 * cells.numbers.shape[1]:
        return "categorical"
    if counts.distinct < 2:
        return "constant" if counts.distinct else "empty"
    if counts.numeric and not (role or counts.whole or declared):
        return "numeric"
    if _holds_dates(counts, role, cells, at):
        return "date"
    if (counts.whole or not counts.numeric) and _is_named_identifier(counts, role):
        return "identifier"
    if not counts.numeric:
        kind = _kind_of_words(counts, role)
        return "categorical" if declared and kind == "text" else kind
    if counts.whole and role != "measure" and _is_serial(counts, cells, at):
        return "identifier"
    # A gene may be called ZIP or DRG1, but its values are not whole and hardly repeat.
    coded = role in ("person", "key", "code", "id") and (
        counts.whole or (role == "code" and counts.distinct <= 0.8 * counts.present)
    )
    return "categorical" if declared or coded else "numeric"


def _holds_dates(counts: ColumnCounts, role: Role, cells: Cells, at: int) -> bool:
    if not counts.numeric:
        return sum(map(is_date, counts.sample)) > len(counts.sample) / 2
    if role == "date" and SERIALS[0] <= counts.low and 10_000 < counts.high <= SERIALS[1]:
        return True
    if role == "date" and find_epoch(counts.low, counts.high, births=False):
        return True
    if role not in ("date", "") or counts.low < 1e7:
        return False
    values = np.unique(cells.numbers_of([at]))
    return all(is_compact_date(spell_number(x)) for x in values[~np.isnan(values)].tolist())


def _is_named_identifier(counts: ColumnCounts, role: Role) -> bool:
    share = counts.distinct / counts.present
    if _names_patients(counts, role):
        return counts.distinct > 5 or share >= 0.25
    if role == "id":
        return share > 0.5 or (counts.distinct >= 20 and share >= 0.02)
    if role == "record":
        # visit_number 1, 2, 3 counts something.
        return share > 0.5 or (counts.distinct >= 20 and not counts.high < 100 and share >= 0.02)
    return role in ("key", "index") and share > 0.9


def _names_patients(counts: ColumnCounts, role: Role) -> bool:
    labelled = len(counts.sample) >= 10 and all(map(_PATIENT_LABEL.fullmatch, counts.sample))
    return role == "person" or (labelled and role in ("", "index", "key"))


def _kind_of_words(counts: ColumnCounts, role: Role) -> ColumnKind:
    share = counts.distinct / counts.present
    if counts.distinct < 10 or not counts.sample:
        return "categorical"
    length = np.mean([len(word.split()) for word in counts.sample])
    if length >= 8 or (length >= 4 and share > 0.3):
        return "text"
    if share <= 0.9 or role == "code":
        return "categorical"
    return "text" if role == "measure" else "identifier"


def _is_serial(counts: ColumnCounts, cells: Cells, at: int) -> bool:
    """Whether whole numbers were handed out one to a row, and not measured."""
    count, span = counts.present, counts.high - counts.low + 1
    if counts.distinct < count or count < 10 or counts.low < 0:
        return False
    if span <= 1.25 * count:
        # Counters start at 0, 1 or 1001. No measurement fills a long range without a repeat.
        in_order = (np.diff(cells.numbers_of([at])) > 0).all()
        if counts.low % 1000 <= 1 or (count >= 100 and (at == 0 or in_order)):
            return True
    # Measurements this large differ in their number of digits, or are rounded.
    one_width = counts.low >= (1e6 if at == 0 else 1e8) and counts.high < 10 * counts.low
    return one_width and bool(np.nansum(cells.numbers_of([at]) % 10))


def _patients_and_groups(
    names: list[str], counts: list[ColumnCounts], kinds: list[ColumnKind], roles: dict[int, Role]
) -> tuple[set[int], set[int]]:
    """The identifiers of patients; and those that repeat or, if there are none, one of records."""
    identifiers = [at for at, kind in enumerate(kinds) if kind == "identifier"]
    repeating = {at for at in identifiers if counts[at].distinct < counts[at].present}
    patients = {
        at
        for at in identifiers
        if _names_patients(counts[at], roles.get(at, ""))
        if not (counts[at].numeric and may_count_rows(names[at], at in repeating))
    }
    if patients:
        return patients, patients & repeating
    records = [at for at in repeating if roles.get(at) in ("id", "record")]
    return patients, set(sorted(records, key=lambda at: (counts[at].distinct, names[at]))[:1])
