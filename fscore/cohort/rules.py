"""How a job chose and described its rows, so that any other table can be treated alike."""

from typing import Self

from fscore.arrays import Floats, Ints
from fscore.cohort.features import Features
from fscore.schema import Record, Value
from fscore.tables.lookup import ColumnLookup
from fscore.tables.table import Table


class CohortRules(Record):
    """What a job's hold-out figures depend on, besides its model."""

    drop_rows: dict[str, list[Value]] = {}
    """A model file has no values for a column that could identify a patient."""
    missing_values: dict[str, list[Value]] = {}
    """Of the target, the group and the columns below."""
    subgroups: dict[str, bool] = {}
    """Each column to whether it is a measurement, which is cut at its quartiles."""
    compare: dict[str, bool] = {}
    """Each existing score to whether it rises with the risk."""
    grouped: bool = True
    """False if the job counted every row as a patient."""

    def within(self, table: Table) -> Self:
        """Without the subgroups and scores that this table lacks."""
        has = ColumnLookup(table.profile).get
        return self.updated(
            subgroups={name: cut for name, cut in self.subgroups.items() if has(name)},
            compare={name: rising for name, rising in self.compare.items() if has(name)},
        )

    def read(self, table: Table, rows: Ints, name: str, kind: str) -> tuple[Floats, list[str]]:
        """Any one column of these rows, without its missing codes; and its levels."""
        own = ColumnLookup(table.profile).find(name, "subgroups")
        missing = {own.name: self.missing_values.get(name, [])}
        column = Features.learn(table, rows, {own.name: kind}, missing)
        return column.read(table, rows)[:, 0], column.levels.get(own.name, [])
