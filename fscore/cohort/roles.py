"""Which columns are the target, the group and the candidates, going by the profile alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from fscore.errors import InputError, listing
from fscore.outcomes.kinds import target_of
from fscore.outcomes.target import Target
from fscore.result import LeftOut
from fscore.schema import Value
from fscore.spec import Holdout, Question
from fscore.tables.lookup import ColumnLookup
from fscore.tables.profile import Column, Profile

_WHY = {
    "identifier": "It numbers or names rows, so it says nothing about a new patient.",
    "date": "It holds dates. Derive an age or a duration from it instead.",
    "text": "It holds free text.",
    "constant": "It has the same value in every row that is used.",
    "empty": "It has no value in any row that is used.",
    "group": "It identifies the patient, and keeps their rows together.",
    "site": "It names the site, and validation leaves out one site at a time.",
    "holdout": "It tells hold-out rows from training rows.",
    "excluded": "It is named in `exclude`.",
    "not_included": "It is not named in `include`.",
    "follow_up": "It is the time to the event or to the end of follow-up, so it is not known in "
    "advance.",
    "other_event": "It seems to tell of an event during follow-up, which is not known in advance.",
    "censoring": "It seems to say whether the target, a follow-up time, ended in an event.",
    "mirrors_target": "Its levels map one to one onto the classes.",
    "from_target": "It seems derived from the outcome, whose values it orders or cuts into ranges.",
}


def leave_out(name: str, reason: str) -> LeftOut:
    return LeftOut(name=name, reason=reason, detail=_WHY[reason])


@dataclass(frozen=True)
class Roles:
    """The part that each column plays in a question."""

    target: Target
    group: str | None
    holdout: str | None
    candidates: dict[str, str]
    """Name to `numeric`, `categorical` or `date`, in the table's order."""
    required: set[str]
    kinds: Mapping[str, str]
    missing_values: dict[str, list[Value]]
    """These two are the spec's, under the table's own names."""
    left_out: list[LeftOut]
    site: str | None = None


def assign_roles(
    question: Question, profile: Profile, holdout: Holdout | None = None, site: str | None = None
) -> Roles:
    header = ColumnLookup(profile)
    kinds = {header.find(name, "kinds").name: kind for name, kind in question.kinds.items()}
    missing = {
        header.find(name, "missing_values").name: [_typed(v) for v in values if v != ""]
        for name, values in question.missing_values.items()
    }
    target = _target(question, header, kinds, missing)
    site = site and header.find(site, "site").name
    group = _group(question, header, profile, [*target.columns, site])

    taken = dict.fromkeys(target.columns, "target")
    for role, name in (("site", site), ("group", group), ("holdout", holdout and holdout.column)):
        if name and taken.setdefault(header.find(name, role).name, role) == "target":
            part = "the target" if header.find(name, role) is target.column else "the time"
            raise InputError("conflict", f"{role}: {name!r} is {part}. Name another column.")
    required = header.expand(question.require, "require")
    excluded = header.expand(question.exclude, "exclude")
    included = None if question.include is None else header.expand(question.include, "include")
    barred = taken | {c.name: "excluded" for c in map(header.get, question.exclude) if c}
    if clash := sorted(required & barred.keys()):
        raise InputError(
            "conflict",
            f"require: {clash[0]!r} cannot be in the panel, as it is the {barred[clash[0]]} "
            "column. Take it out of one of the two fields.",
        )

    def reason(column: Column) -> str | None:
        if column.name in taken or column.name in required:
            return taken.get(column.name)
        if column.name in excluded:
            return "excluded"
        if included is not None and column.name not in included:
            return "not_included"
        return column.kind if column.kind in _WHY and column.name not in kinds else None

    reasons = {column.name: reason(column) for column in profile.columns}
    candidates = {
        c.name: _kind(c, kinds.get(c.name)) for c in profile.columns if not reasons[c.name]
    }
    left_out = [leave_out(name, why) for name, why in reasons.items() if why and why != "target"]
    if not candidates:
        raise no_candidates(left_out)
    divider = header.find(holdout.column, "holdout").name if holdout and holdout.column else None
    return Roles(target, group, divider, candidates, required, kinds, missing, left_out, site)


def no_candidates(left_out: list[LeftOut]) -> InputError:
    why = listing(f"{column.name}: {column.reason}" for column in left_out)
    return InputError(
        "no_candidates",
        f"No column can be a candidate. Left out: {why or 'none, as the target is the only one'}. "
        "Add measurements to the table, or bring a column back with `require`.",
    )


def _target(
    question: Question,
    header: ColumnLookup,
    kinds: Mapping[str, str],
    missing: Mapping[str, list[Value]],
) -> Target:
    column = header.find(question.target, "target")
    drops = (values for name, values in question.drop_rows.items() if header.get(name) is column)
    target = target_of(
        column,
        positive_label=question.positive_label,
        missing=missing,
        dropped=[value for values in drops for value in values],
        declared_kind=kinds.get(column.name),
        time=header.find(question.time, "time") if question.time else None,
        competing=question.competing,
        horizon=question.horizon,
    )
    target.check()
    return target


def _typed(value: Value) -> Value:
    """A number as a number, though the command line gives it as text."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", value):
        return float(value) if "." in value else int(value)
    return value


def _kind(column: Column, override: str | None) -> str:
    if column.kind == "date" and override != "categorical":
        return "date"
    numeric = column.kind == "numeric" or (column.kind != "categorical" and column.whole)
    return override or ("numeric" if numeric else "categorical")


def _group(
    question: Question, header: ColumnLookup, profile: Profile, taken: list[str | None]
) -> str | None:
    if question.group is not None:
        return header.find(question.group, "group").name if question.group else None
    evident = [c.name for c in profile.columns if c.may_group and c.name not in taken]
    if len(evident) > 1:
        raise InputError(
            "ambiguous_group",
            f"group: {listing(evident)} could each identify the patient. "
            "Set `group` to one of them, or to false.",
        )
    return evident[0] if evident else None
