"""From a column of numbers to a regression outcome."""

from collections.abc import Iterator

import numpy as np

from fscore.arrays import Bools, Ints
from fscore.errors import InputError
from fscore.notes import Note, info
from fscore.outcomes.numbers import check_numeric, read_numbers
from fscore.outcomes.regression.metrics import metrics_for
from fscore.outcomes.regression.outcome import Regression, quantile_ranges
from fscore.outcomes.target import Columns, Labels, Target
from fscore.schema import Value
from fscore.tables.profile import MAX_LISTED_LEVELS, Column
from fscore.tables.table import Table

MAX_WHOLE_CLASSES = 20
MAX_DECIMAL_CLASSES = 5


def is_continuous(column: Column) -> bool:
    """Whether its numbers are too varied to be classes."""
    most = MAX_WHOLE_CLASSES if column.whole else MAX_DECIMAL_CLASSES
    repeats = not column.levels or max(column.levels.values()) > 1
    return column.kind == "numeric" and (column.distinct > most or not repeats)


class AmountTarget(Target):
    task = "regression"
    metrics = tuple(metrics_for(1))

    def check(self) -> None:
        check_numeric(self.column, "target")

    def check_single_risk(self) -> None:
        raise InputError(
            "not_binary",
            f"threshold: {self.name!r} is predicted as an amount, which has no risk to flag.",
        )

    def label(self, columns: Columns, kept: Bools, inspect: bool) -> Labels:
        values, blanks = columns.amounts(self.name, self.missing.get(self.name), -np.inf)
        known = ~np.isnan(values)
        values[known] = quantile_ranges(values[known])
        return Labels(values, {self.name: blanks})

    def learn(self, table: Table, rows: Ints, unknown: list[Value]) -> Regression:
        y = read_numbers(table, self.name, "target")[rows]
        if len(np.unique(y)) < 2:
            raise InputError(
                "one_value",
                f"target: among the {len(rows):,} rows left to train on, {self.name!r} has fewer "
                "than two different numbers. Check `drop_rows` and `holdout`.",
            )
        return Regression(name=self.name, spread=y.std(), floor=0 if y.min() >= 0 else None)

    def decisions(self, table: Table, rows: Ints) -> Iterator[Note]:
        if self.declared_kind is None:
            as_classes = " If they are codes of classes, make it `categorical` in `kinds`."
            yield info(
                "task_chosen",
                f"{self.name!r} has {self.column.distinct:,} different numbers, so it was taken "
                "for an amount to predict."
                + as_classes
                * (self.column.distinct <= MAX_LISTED_LEVELS),
                self.name,
            )
