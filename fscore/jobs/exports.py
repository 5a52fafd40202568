"""The CSV files of a job: its panel's columns, and a risk for each row."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fscore.arrays import Ints
from fscore.result import Result
from fscore.tables.export import write_csv
from fscore.tables.lookup import ColumnLookup
from fscore.tables.table import Table


def panel_data(result: Result, table: Table) -> bytes:
    """Every row, cut down to the identifiers, the group, the panel and the target."""
    target = ColumnLookup(table.profile).find(result.provenance.spec.target, "target").name
    return write_csv(_with_identifiers(table, [result.group, *result.features, target]))


def rows_csv(table: Table, rows: Ints, group: str | None, columns: Mapping[str, Any]) -> bytes:
    """`columns`, after each row's number in the table (from 1) and its identifiers."""
    identifiers = _with_identifiers(table, [group]).iloc[rows].reset_index(drop=True)
    clashes = {name: f"{name} (table)" for name in ("row", *columns)}
    parts = [
        pd.DataFrame({"row": rows + 1}),
        identifiers.rename(columns=clashes),
        pd.DataFrame(columns),
    ]
    return write_csv(pd.concat(parts, axis=1))


def _with_identifiers(table: Table, names: Iterable[str | None]) -> pd.DataFrame:
    wanted = set(names)
    kept = [c.name for c in table.profile.columns if c.name in wanted or c.kind == "identifier"]
    return table.cells(kept).reindex(range(table.profile.rows))
