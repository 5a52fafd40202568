"""A question put to a table: the rows, classes, groups and candidates of one job."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.scoring.design import Design
from fscore.selection.eligibility import assign_roles, leave_out, no_candidates
from fscore.selection.encoding import Encoder
from fscore.selection.features import UNSEEN, Features, recode
from fscore.selection.names import Header, listing, unmatched_drops
from fscore.selection.outcome import Target
from fscore.spec import Holdout, Question, Value
from fscore.tables.levels import match_levels
from fscore.tables.table import Table


@dataclass(frozen=True)
class Patients:
    """Labelled rows of a table."""

    table: Table
    rows: Ints
    values: Floats
    """A column per candidate."""
    y: Ints
    groups: Ints


class Cohort:
    """Everything here but `held` is worked out without the hold-out rows."""

    def __init__(
        self,
        question: Question,
        table: Table,
        holdout: Holdout | None = None,
        second: Table | None = None,
    ) -> None:
        roles = assign_roles(question, table.profile, holdout)
        self.header = Header(table.profile)
        self.group, self.required = roles.group, roles.required

        kept, labelled = _usable(question, table)
        self.dropped, self.unlabelled = int((~kept).sum()), int((kept & ~labelled).sum())
        self.unmatched = {
            name: unmatched_drops(name, values, _categories(table, name, "drop_rows")[1])
            for name, values in question.drop_rows.items()
        }
        usable = kept & labelled
        held, shared = np.zeros_like(usable), np.zeros_like(usable)
        if holdout:
            other = second or table
            chosen = _held(holdout, other) & np.logical_and(*_usable(question, other))
            held = held if second else chosen
            for name in _patient_ids(question, self.group, table, other):
                shared |= usable & ~held & _same_patients(name, table, other, chosen)
        self.shared_with_holdout = int(shared.sum())

        rows = np.flatnonzero(usable & ~held & ~shared)
        self.target = Target.learn(question, roles.target, table, rows)
        y, groups = self.target.read(table, rows), group_codes(table, self.group)[rows]
        _check_classes(self.target, y)

        features = Features.learn(table, rows, roles.candidates)
        values = features.read(table, rows)
        useless = _useless(values, y, features.names)
        useless = {name: why for name, why in useless.items() if name not in roles.required}
        self.left_out = [*roles.left_out, *(leave_out(*item) for item in useless.items())]
        keep = np.array([name not in useless for name in features.kinds])
        if not keep.any():
            raise no_candidates(self.left_out)
        self.features = features.keep(keep)
        self.training = Patients(table, rows, values if keep.all() else values[:, keep], y, groups)
        self.held = self._patients(other, np.flatnonzero(chosen)) if holdout else None

    @property
    def classes(self) -> list[str]:
        return self.target.classes

    @property
    def priors(self) -> Floats:
        return np.bincount(self.training.y) / len(self.training.y)

    def design(self, train: Ints, test: Ints | None = None, mask: Bools | None = None) -> Design:
        """The `train` rows and then the `test` rows, encoded as the `train` rows alone teach."""
        columns = slice(None) if mask is None else mask
        encoder = Encoder(self.features.categorical[columns])
        values, y = self.training.values[:, columns], self.training.y
        x = encoder.fit_transform(values[train]).astype(np.float32, order="C")
        if test is not None:
            x = np.concatenate([x, encoder.transform(values[test])], dtype=np.float32)
            train = np.concatenate([train, test])
        return Design(x, encoder.starts_, y[train], len(self.classes))

    def _patients(self, table: Table, rows: Ints) -> Patients:
        values, y = self.features.read(table, rows), self.target.read(table, rows)
        if len(np.unique(y)) < 2:
            raise InputError(
                "one_class",
                f"holdout: its {len(y):,} rows with an outcome have fewer than two of the classes "
                f"{listing(self.classes)}. Widen it, or spell its outcomes as in training.",
            )
        return Patients(table, rows, values, y, group_codes(table, self.group)[rows])


def _categories(table: Table, name: str, field: str) -> tuple[Ints, list[str]]:
    return table.categories(Header(table.profile).find(name, field).name)


def _among(table: Table, name: str, values: Sequence[Value], field: str) -> Bools:
    codes, levels = _categories(table, name, field)
    places = set(match_levels(values, [*levels, ""]))
    return np.array([place in places for place in range(len(levels) + 1)])[codes]


def _usable(question: Question, table: Table) -> tuple[Bools, Bools]:
    """Which rows `drop_rows` keeps, and which have an outcome."""
    kept = np.ones(table.profile.rows, dtype=bool)
    for name, values in question.drop_rows.items():
        kept &= ~_among(table, name, values, "drop_rows")
    return kept, _categories(table, question.target, "target")[0] >= 0


def _held(holdout: Holdout, table: Table) -> Bools:
    if holdout.column and holdout.values:
        return _among(table, holdout.column, holdout.values, "holdout")
    if holdout.column and holdout.since:
        name = Header(table.profile).find(holdout.column, "holdout").name
        return table.dates(name) >= np.datetime64(holdout.since)
    return np.ones(table.profile.rows, dtype=bool)


def _patient_ids(question: Question, group: str | None, table: Table, other: Table) -> list[str]:
    """What tells that a patient is on both sides. The group may be a site, which does not."""
    header = Header(other.profile)
    named = [c for c in table.profile.columns if c.names_patient or c.may_group]
    names = [column.name for column in named if header.get(column.name)]
    return [] if question.group is False else names or ([group] if group else [])


def _same_patients(name: str, table: Table, other: Table, rows: Bools) -> Bools:
    """The rows of `table` whose patient is also in these rows of `other`."""
    codes, levels = _categories(other, name, "group")
    patients = [levels[code] for code in np.unique(codes[rows]) if code >= 0]
    return recode(table, name, patients) > UNSEEN


def group_codes(table: Table, name: str | None) -> Ints:
    """A number per patient. A row with no identifier is a patient of its own."""
    alone = np.arange(table.profile.rows)
    if name is None:
        return alone
    codes, levels = _categories(table, name, "group")
    return np.where(codes < 0, len(levels) + alone, codes)


def _check_classes(target: Target, y: Ints) -> None:
    if (np.bincount(y) >= 2).sum() < 2:
        raise InputError(
            "one_class",
            f"target: among the {len(y):,} rows left to train on, {target.name!r} has fewer than "
            "two classes with two rows each. Check `positive_label`, `drop_rows` and `holdout`.",
        )


def _useless(values: Floats, y: Ints, names: list[str]) -> dict[str, str]:
    """The columns that these rows show to be empty, constant or a copy of the target."""
    gaps = np.isnan(values)
    by_class = [values[y == label] for label in range(y.max() + 1)]
    low = np.array([np.fmin.reduce(part) for part in by_class])
    high = np.array([np.fmax.reduce(part) for part in by_class])
    # A class that is all gaps counts as one more level; otherwise gaps may not be the rule.
    blank = np.isnan(low)
    gapless = np.array([~gaps[y == label].any(axis=0) for label in range(len(low))])
    single = ((low == high) | blank).all(axis=0)
    exact = (gapless | blank).all(axis=0) | (~blank.any(axis=0) & (gaps.mean(axis=0) < 0.5))
    distinct = np.diff(np.sort(np.nan_to_num(low, nan=np.finfo(float).max), axis=0), axis=0) > 0
    reasons = {
        "mirrors_target": single & exact & distinct.all(axis=0),
        "constant": (np.fmin.reduce(low) == np.fmax.reduce(high)) & ~gaps.any(axis=0),
        "empty": blank.all(axis=0),
    }
    return {name: why for why, found in reasons.items() for name in compress(names, found)}
