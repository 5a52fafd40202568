"""Profile each column, and decide its kind."""

import re
from dataclasses import replace

import numpy as np

from fscore.tables.cells import Cells
from fscore.tables.dates import SERIALS, find_epoch, is_compact_date, is_date
from fscore.tables.facts import Facts, count_numbers, count_words
from fscore.tables.levels import spell_number
from fscore.tables.names import Role
from fscore.tables.profile import Kind
from fscore.tables.values import Forms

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
    facts = [Facts(0, 0, False, np.nan, np.nan, {})] * len(names)
    for at, fact in zip(cells.valued.tolist(), count_numbers(cells), strict=True):
        facts[at] = fact
    for at, codes, form in zip(cells.spelled.tolist(), cells.codes, forms, strict=True):
        facts[at] = count_words(
            cells, at, codes, form, facts[at], roles.get(at, ""), at in declared
        )
    kinds = [
        _kind(fact, roles.get(at, ""), cells, at, at in declared) for at, fact in enumerate(facts)
    ]
    patients, groups = _patients_and_groups(names, facts, kinds, roles)
    rules = {at: facts[at].rule for at in cells.spelled.tolist() if facts[at].rule != "folded"}
    epochs = {
        at: epoch
        for at in sorted(roles)
        if kinds[at] == "date" and facts[at].numeric
        if (epoch := find_epoch(facts[at].low, facts[at].high, bool(_BIRTH.search(names[at]))))
    }
    columns: list[dict[str, object]] = [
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
    return columns, replace(cells, rules=rules, epochs=epochs)


def _kind(facts: Facts, role: Role, cells: Cells, at: int, declared: bool) -> Kind:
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
        kind = _kind_of_words(facts, role)
        return "categorical" if declared and kind == "text" else kind
    if facts.whole and role != "measure" and _is_serial(facts, cells, at):
        return "identifier"
    # A gene may be called ZIP or DRG1, but its values are not whole and hardly repeat.
    coded = role in ("person", "key", "code", "id") and (
        facts.whole or (role == "code" and facts.distinct <= 0.8 * facts.present)
    )
    return "categorical" if declared or coded else "numeric"


def _holds_dates(facts: Facts, role: Role, cells: Cells, at: int) -> bool:
    if not facts.numeric:
        return sum(map(is_date, facts.sample)) > len(facts.sample) / 2
    if role == "date" and SERIALS[0] <= facts.low and 10_000 < facts.high <= SERIALS[1]:
        return True
    if role == "date" and find_epoch(facts.low, facts.high, births=False):
        return True
    if role not in ("date", "") or facts.low < 1e7:
        return False
    values = np.unique(cells.numbers_of([at]))
    return all(is_compact_date(spell_number(x)) for x in values[~np.isnan(values)].tolist())


def _is_named_identifier(facts: Facts, role: Role) -> bool:
    share = facts.distinct / facts.present
    if _names_patients(facts, role):
        return facts.distinct > 5 or share >= 0.25
    if role == "id":
        return share > 0.5 or (facts.distinct >= 20 and share >= 0.02)
    if role == "record":
        # visit_number 1, 2, 3 counts something.
        return share > 0.5 or (facts.distinct >= 20 and not facts.high < 100 and share >= 0.02)
    return role in ("key", "index") and share > 0.9


def _names_patients(facts: Facts, role: Role) -> bool:
    labelled = len(facts.sample) >= 10 and all(map(_PATIENT_LABEL.fullmatch, facts.sample))
    return role == "person" or (labelled and role in ("", "index", "key"))


def _kind_of_words(facts: Facts, role: Role) -> Kind:
    share = facts.distinct / facts.present
    if facts.distinct < 10 or not facts.sample:
        return "categorical"
    length = np.mean([len(word.split()) for word in facts.sample])
    if length >= 8 or (length >= 4 and share > 0.3):
        return "text"
    if share <= 0.9 or role == "code":
        return "categorical"
    return "text" if role == "measure" else "identifier"


def _is_serial(facts: Facts, cells: Cells, at: int) -> bool:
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
    names: list[str], facts: list[Facts], kinds: list[Kind], roles: dict[int, Role]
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
