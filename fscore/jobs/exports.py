"""The CSV files of a job: its panel's columns, and a risk for each row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fscore.cohort.cohort import Patients
from fscore.result import Result
from fscore.tables.export import write_csv
from fscore.tables.lookup import ColumnLookup
from fscore.tables.table import Table


def panel_data(result: Result, table: Table) -> bytes:
    """Every row, cut down to the identifiers, the group, the panel and the outcome."""
    spec, header = result.provenance.spec, ColumnLookup(table.profile)
    outcome = [header.find(name, "target").name for name in (spec.target, spec.time) if name]
    return write_csv(_with_identifiers(table, [result.group, *result.features, *outcome]))


def identified_rows(
    patients: Patients, group: str | None, columns: Mapping[str, Any]
) -> pd.DataFrame:
    """`columns`, after each row's number in its table (from 1) and its identifiers."""
    identifiers = _with_identifiers(patients.table, [group]).iloc[patients.rows]
    clashes = {name: f"{name} (table)" for name in ("row", *columns)}
    parts = [
        pd.DataFrame({"row": patients.rows + 1}),
        identifiers.reset_index(drop=True).rename(columns=clashes),
        pd.DataFrame(columns),
    ]
    return pd.concat(parts, axis=1)


def stacked_csv(parts: Sequence[pd.DataFrame]) -> bytes:
    """One part below the other. Whole numbers stay whole beside the cells that a part lacks."""
    whole = [part.astype(dict.fromkeys(part.select_dtypes("int64"), "Int64")) for part in parts]
    return write_csv(pd.concat(whole))


def _with_identifiers(table: Table, names: Iterable[str | None]) -> pd.DataFrame:
    wanted = set(names)
    kept = [c.name for c in table.profile.columns if c.name in wanted or c.kind == "identifier"]
    return table.cells(kept).reindex(range(table.profile.rows))
