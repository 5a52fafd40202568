"""A question put to a table: the rows, outcome, groups and candidates of one job."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.cohort.detection.follow_up import find_follow_up
from fscore.cohort.detection.giveaways import find_giveaways
from fscore.cohort.detection.missing_codes import find_missing_codes
from fscore.cohort.detection.patient_key import names_place
from fscore.cohort.encoding import Encoder, weak_categories
from fscore.cohort.features import LARGEST, Features
from fscore.cohort.flow import Flow
from fscore.cohort.roles import Roles, assign_roles, leave_out, no_candidates
from fscore.cohort.rules import CohortRules
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import MetricName
from fscore.schema import Value
from fscore.scoring.design import Design
from fscore.spec import Holdout, Question, Spec
from fscore.tables.lookup import ColumnLookup
from fscore.tables.profile import MAX_LISTED_LEVELS
from fscore.tables.table import Table

MAX_NUMERIC_LEVELS = 10
"""A subgroup column of measurements with more values than this is cut at its quartiles."""


@dataclass(frozen=True)
class Patients:
    """Labelled rows of a table."""

    table: Table
    rows: Ints
    values: Floats
    """A column per candidate."""
    y: Targets
    strata: Ints
    groups: Ints


class Cohort:
    """The hold-out rows help to tell who is who. All else but `held` is worked out without them.

    `link_rows` looks in the values for patients and copied rows, and `check_values` for unknown
    outcomes, missing codes and follow-up times. `described` columns are read for the result.
    """

    def __init__(
        self,
        question: Question,
        table: Table,
        holdout: Holdout | None = None,
        second: Table | None = None,
        *,
        site: str | None = None,
        described: Sequence[str] = (),
        link_rows: bool = True,
        check_values: bool = True,
    ) -> None:
        roles = assign_roles(question, table.profile, holdout, site)
        self.header, self.required, self.kinds = (
            ColumnLookup(table.profile),
            roles.required,
            roles.kinds,
        )
        tables = [table, second] if second else [table]
        self.flow = flow = Flow(question, roles, tables, holdout, link_rows, check_values)
        rows = flow.training
        self.target, self.site = roles.target, roles.site
        self.outcome = self.target.learn(table, rows, flow.unknown[self.target.name])
        y = self.outcome.read(table, rows)
        strata = self.outcome.strata(y)

        reasons = {
            name: why for name, why in flow.patient_columns.items() if name in roles.candidates
        }
        self.found_codes: dict[str, list[Value]] = {}
        self.follow_up: list[str] = []
        """The columns that look like the time of an outcome that has none."""
        if check_values:
            read = {self.header.find(name, "subgroups").name for name in described}
            numeric = [name for name, kind in roles.candidates.items() if kind == "numeric"]
            numeric += [
                n for n in sorted(read - {*numeric, *self.target.columns}) if self.is_numeric(n)
            ]
            self._check_numbers([name for name in numeric if name not in reasons], table, y, roles)
        self.missing = roles.missing_values | self.found_codes
        """The values that stand for a gap in each column, given or found."""
        timed = {*self.follow_up} & roles.candidates.keys() - roles.required
        reasons |= {name: "follow_up" for name in self.follow_up if name in timed}

        kinds = {name: kind for name, kind in roles.candidates.items() if name not in reasons}
        if kinds:
            features = Features.learn(table, rows, kinds, self.missing)
            values = features.read(table, rows)
            useless = _useless(values, self.outcome.categories(y), features.names)
            if check_values:
                header = [column.name for column in table.profile.columns]
                useless = find_giveaways(self.outcome, y, features, values, header) | useless
            reasons |= {name: why for name, why in useless.items() if name not in roles.required}
        earlier = {c.name: flow.patient_columns.get(c.name, c.reason) for c in roles.left_out}
        self.left_out = [leave_out(*item) for item in (earlier | reasons).items()]
        keep = np.array([name not in reasons for name in kinds], dtype=bool)
        if not keep.any():
            raise no_candidates(self.left_out)
        self.features = features.keep(keep)
        values = values if keep.all() else values[:, keep]
        self.training = Patients(table, rows, values, y, strata, flow.training_groups)
        self.held = self._held(second or table) if holdout else None

    @property
    def group(self) -> str | None:
        return self.flow.group

    @property
    def missing_values(self) -> dict[str, list[Value]]:
        """All that was read as a gap or as no outcome, in the form of the spec's field."""
        every = self.missing | self.flow.unknown
        return {name: values for name, values in every.items() if values}

    @property
    def priors(self) -> Floats:
        return self.outcome.priors(self.training.y)

    def assess(
        self, patients: Patients, predictions: Floats, metric: MetricName | None
    ) -> Assessment:
        """`predictions` are repeats by patients by outputs."""
        name = self.outcome.metric(metric).name
        return self.outcome.assess(predictions, patients.y, patients.groups, self.priors, name)

    def encode(self, train: Ints, mask: Bools | None) -> tuple[Encoder, Floats]:
        """A panel's categories are encoded in full. All candidates together may not fit."""
        values, categorical = self.training.values, self.features.categorical
        if mask is not None and not mask.all():
            return Encoder.learn(values[np.ix_(train, np.flatnonzero(mask))], categorical[mask])
        brief = weak_categories(values, train, categorical, self.training.strata[train])
        return Encoder.learn(values[train], categorical, brief)

    def design(self, train: Ints, test: Ints | None = None, mask: Bools | None = None) -> Design:
        """The `train` rows and then the `test` rows, encoded as the `train` rows alone teach."""
        encoder, x = self.encode(train, mask)
        x = x.astype(np.float32, order="C")
        if test is not None:
            values = self.training.values[test][:, slice(None) if mask is None else mask]
            x = np.concatenate([x, encoder.transform(values)], dtype=np.float32)
            train = np.concatenate([train, test])
        return Design(x, encoder.starts, self.training.y[train], self.outcome)

    def is_numeric(self, name: str) -> bool:
        """By the spec's `kinds`, or else by the profile."""
        column = self.header.find(name, "subgroups")
        return self.kinds.get(column.name, column.kind) == "numeric"

    def is_personal(self, name: str) -> bool:
        """Whether a value of this column could identify a patient."""
        column = self.header.find(name, "drop_rows")
        named = column.kind in ("identifier", "text", "date") or column.name == self.group
        return named and column.name not in self.target.columns

    def is_measured(self, name: str) -> bool:
        """Whether a column's numbers are amounts, and not the codes of centres or the like."""
        if name in self.kinds or not self.is_numeric(name):
            return self.is_numeric(name)
        column = self.header.find(name, "subgroups")
        coded = name == self.group or names_place(name)
        return not (coded and column.whole and column.distinct <= MAX_LISTED_LEVELS)

    def is_code(self, name: str) -> bool:
        """Whether a candidate's values name things, and are neither amounts nor dates."""
        return self.features.kinds[name] != "date" and not self.is_measured(name)

    def rules(self, spec: Spec) -> CohortRules:
        """What the spec and the training rows settle for the description of any other rows."""
        table, rows = self.training.table, self.training.rows
        columns = {n: self.header.find(n, "subgroups") for n in (*spec.subgroups, *spec.compare)}
        names = {name: column.name for name, column in columns.items()}
        names |= {
            name: name for name in (*names.values(), *self.target.columns, self.group) if name
        }
        missing = self.missing_values
        rules = CohortRules(
            drop_rows=spec.drop_rows,
            missing_values={name: missing[own] for name, own in names.items() if own in missing},
            subgroups={
                c.name: c.distinct > MAX_NUMERIC_LEVELS and self.is_measured(c.name)
                for c in (columns[name] for name in spec.subgroups)
            },
            grouped=spec.group is not False,
        )
        rising, response = {}, self.outcome.responses(self.training.y)[:, -1]
        for name in spec.compare:
            ranks = pd.Series(rules.read(table, rows, name, "numeric")[0]).rank().dropna()
            if len(np.unique(known := response[ranks.index])) > 1:
                rising[name] = bool((ranks - ranks.mean()) @ known >= 0)
        return rules.updated(compare=rising)

    def _check_numbers(self, names: list[str], table: Table, y: Targets, roles: Roles) -> None:
        numbers = table.numbers(names)[self.flow.training].clip(-LARGEST, LARGEST)
        for place, codes in find_missing_codes(numbers).items():
            if names[place] not in roles.missing_values:
                self.found_codes[names[place]] = [*codes]
                numbers[np.isin(numbers[:, place], codes), place] = np.nan
        if self.outcome.amounts(y) is not None or not (events := self.outcome.events(y)):
            return
        times = find_follow_up(names, numbers, self.target.name, events)
        self.follow_up = [name for name in times if name in roles.candidates]
        excluded = [c.name for c in roles.left_out if c.reason == "excluded"]
        if not self.follow_up and (excluded := [*filter(self.is_numeric, excluded)]):
            numbers = table.numbers(excluded)[self.flow.training].clip(-LARGEST, LARGEST)
            self.follow_up = find_follow_up(excluded, numbers, self.target.name, events)

    def _held(self, table: Table) -> Patients:
        rows = self.flow.held
        values, y = self.features.read(table, rows), self.outcome.read(table, rows)
        self.outcome.check_holdout(y)
        return Patients(table, rows, values, y, self.outcome.strata(y), self.flow.held_groups)


def _useless(values: Floats, strata: Ints, names: list[str]) -> dict[str, str]:
    """The columns that these rows show to be empty, constant or a copy of the target."""
    gaps = np.isnan(values)
    by_stratum = [values[strata == stratum] for stratum in range(strata.max() + 1)]
    low = np.array([np.fmin.reduce(part) for part in by_stratum])
    high = np.array([np.fmax.reduce(part) for part in by_stratum])
    # A stratum that is all gaps counts as one more level; otherwise gaps may not be the rule.
    blank = np.isnan(low)
    gapless = np.array([~gaps[strata == stratum].any(axis=0) for stratum in range(len(low))])
    single = ((low == high) | blank).all(axis=0)
    exact = (gapless | blank).all(axis=0) | (~blank.any(axis=0) & (gaps.mean(axis=0) < 0.5))
    distinct = np.diff(np.sort(np.nan_to_num(low, nan=np.finfo(float).max), axis=0), axis=0) > 0
    reasons = {
        "mirrors_target": single & exact & distinct.all(axis=0) & (len(low) > 1),
        "constant": (np.fmin.reduce(low) == np.fmax.reduce(high)) & ~gaps.any(axis=0),
        "empty": blank.all(axis=0),
    }
    return {name: why for why, found in reasons.items() for name in compress(names, found)}
