"""A later table beside a stored model: which rows count, whose they are, and their outcomes."""

from collections.abc import Iterator

import numpy as np

from fscore.arrays import Ints
from fscore.cohort.linkage import Linkage
from fscore.cohort.roles import Roles
from fscore.cohort.rules import CohortRules
from fscore.cohort.stack import Stack
from fscore.errors import InputError, listing
from fscore.notes import Note, info, warning
from fscore.outcomes.base import Outcome
from fscore.outcomes.kinds import target_of
from fscore.spec import Question
from fscore.tables.lookup import ColumnLookup, among
from fscore.tables.table import Table


class LaterTable:
    """Any of the job's columns may be absent, even the target."""

    def __init__(self, table: Table, outcome: Outcome, rules: CohortRules) -> None:
        self._table, self._outcome, self._rules = table, outcome, rules
        self._header = ColumnLookup(table.profile)
        self.kept = np.ones(table.profile.rows, dtype=bool)
        for name, values in rules.drop_rows.items():
            if column := self._header.get(name):
                self.kept &= ~among(table, column.name, values)
        if not self.kept.any():
            raise InputError("no_rows", "The job's `drop_rows` removes every row of this table.")
        self.labelled = self.kept & outcome.known(table, rules.missing_values)

    def patients(self, group: str | None, rows: Ints, strata: Ints) -> tuple[str | None, Ints]:
        """The column that tells whose these rows are, and a number for each patient.

        Without the job's own column, one is sought afresh, as patients may only now return.
        """
        columns, target = self._table.profile.columns, self._header.find(self._outcome.name, "")
        own = self._header.get(group or "")
        outcome = [self._header.get(name) for name in self._outcome.columns]
        evident = own or next((c for c in columns if c.may_group and c not in outcome), None)
        question = Question(target=target.name, group=self._rules.grouped and own and own.name)
        roles = Roles(
            target=target_of(target, time=outcome[1] if outcome[1:] else None),
            group=evident.name if evident and self._rules.grouped else None,
            holdout=None,
            candidates={
                c.name: c.kind
                for c in columns
                if c.kind in ("numeric", "categorical") and c not in (*outcome, evident)
            },
            required=set(),
            kinds={},
            missing_values={own.name: self._rules.missing_values.get(group or "", [])}
            if own
            else {},
            left_out=[],
        )
        y = np.full(len(self.kept), np.nan)
        y[rows] = strata
        linkage = Linkage(question, roles, Stack([self._table]), y, inspect=True)
        return linkage.group, linkage.groups[rows]

    def notes(self) -> Iterator[Note]:
        rules, target = self._rules, self._outcome.name
        if not self.labelled.any():
            named = " with ".join(map(repr, self._outcome.columns))
            message = f"The table has no outcomes in {named}, so only drift is reported."
            yield info("no_outcomes", message, target)
        elif unlabelled := int((self.kept & ~self.labelled).sum()):
            yield info("rows_unlabelled", f"{unlabelled:,} rows have no outcome.")
        if dropped := int((~self.kept).sum()):
            yield info("rows_dropped", f"{dropped:,} rows were removed by the job's `drop_rows`.")
        unapplied = [
            n for n, given in rules.drop_rows.items() if not (given and self._header.get(n))
        ]
        if unapplied:
            message = (
                f"The job's `drop_rows` was not applied to {listing(unapplied)}. The table lacks "
                "that column, or its values could identify a patient and are not in the model. "
                "Remove such rows yourself."
            )
            yield warning("drop_rows_skipped", message, *unapplied)
        if absent := [
            name for name in rules.subgroups | rules.compare if not self._header.get(name)
        ]:
            message = f"The table lacks {listing(absent)}, of the job's `subgroups` or `compare`."
            yield info("columns_absent", message, *absent)
