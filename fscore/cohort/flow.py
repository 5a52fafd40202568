"""Where each row goes: dropped, unlabelled, held out or trained on, and with which other rows."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools
from fscore.cohort.linkage import Linkage
from fscore.cohort.roles import Roles
from fscore.cohort.stack import Stack
from fscore.errors import InputError
from fscore.spec import Holdout, Question
from fscore.tables.lookup import ColumnLookup, among, unmatched_drops
from fscore.tables.table import Table


class Flow:
    """`tables` is the job's table, and then the hold-out's if it has its own.

    The counts are of the first table's rows. The flags are those of `Cohort`.
    """

    def __init__(
        self,
        question: Question,
        roles: Roles,
        tables: Sequence[Table],
        holdout: Holdout | None,
        link_rows: bool,
        check_values: bool,
    ) -> None:
        stack = Stack(tables)
        own = np.arange(stack.rows) < tables[0].profile.rows
        kept = np.concatenate([_kept(question, table) for table in tables])
        self.unmatched = {
            name: unmatched_drops(name, values, tables[0].categories(_name(tables[0], name))[1])
            for name, values in question.drop_rows.items()
        }
        y, self.unknown = roles.target.label(stack, kept, check_values)
        labelled = kept & ~np.isnan(y)

        linkage = Linkage(question, roles, stack, y, inspect=link_rows)
        usable = labelled & ~linkage.unidentified
        held = usable & (~own if len(tables) > 1 else _held(holdout, tables[0]))
        shared = linkage.sharing(own & usable & ~held, held) if holdout else np.zeros_like(held)
        training = own & usable & ~held & ~shared
        if shared.any() and not training.any():
            raise InputError(
                "holdout_shares_all",
                "holdout: every patient also has a row in the hold-out, so no training row is "
                "left. Hold out other patients, or set `group` to false.",
            )

        self.training = np.flatnonzero(training)
        self.held = np.flatnonzero(held[-tables[-1].profile.rows :])
        """Rows of the last table."""
        self.training_groups, self.held_groups = linkage.groups[training], linkage.groups[held]
        self.training_patients = linkage.patients[training]
        self.group, self.filled_down = linkage.group, linkage.filled
        self.patient_columns = linkage.left_out
        self.split_patients = linkage.split(self.training)
        self.by_site = linkage.by_site
        """Whether the groups are centres or the like, and not patients."""
        self.shares_sites = linkage.by_site and bool(
            np.isin(self.held_groups, self.training_groups).any()
        )

        self.dropped = int((own & ~kept).sum())
        self.unlabelled = int((own & kept & ~labelled).sum())
        self.unidentified = int((own & labelled & ~usable).sum())
        self.unidentified_elsewhere = int((~own & labelled & ~usable).sum())
        self.shared_with_holdout = int(shared.sum())
        self.ungrouped = linkage.gaps[training]
        self.without_group = int(self.ungrouped.sum())
        self.copied = linkage.copied(self.training)


def _name(table: Table, name: str, field: str = "drop_rows") -> str:
    return ColumnLookup(table.profile).find(name, field).name


def _kept(question: Question, table: Table) -> Bools:
    kept = np.ones(table.profile.rows, dtype=bool)
    for name, values in question.drop_rows.items():
        kept &= ~among(table, _name(table, name), values)
    return kept


def _held(holdout: Holdout | None, table: Table) -> Bools:
    if holdout and holdout.column and holdout.values:
        return among(table, _name(table, holdout.column, "holdout"), holdout.values)
    if holdout and holdout.column and holdout.since:
        return table.dates(_name(table, holdout.column, "holdout")) >= np.datetime64(holdout.since)
    return np.zeros(table.profile.rows, dtype=bool)
