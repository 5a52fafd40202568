"""A column of numbers that is, or is part of, an outcome."""

from collections.abc import Mapping, Sequence

import numpy as np

from fscore.arrays import Bools, Floats
from fscore.errors import InputError
from fscore.schema import Value
from fscore.tables.lookup import ColumnLookup, among
from fscore.tables.profile import Column
from fscore.tables.table import Table

LARGEST = 1e30
"""Predictions are scored in single precision."""


def check_numeric(column: Column, field: str) -> None:
    if column.kind == "date":
        fault = "holds dates. Derive a duration from it, such as the days since admission"
    elif column.kind == "empty":
        fault = "has no value. Name another column"
    elif column.kind in ("text", "identifier") and not column.whole:
        fault = "does not hold numbers. Name a column that does"
    else:
        return
    raise InputError("not_numeric", f"{field}: {column.name!r} {fault}.")


def read_numbers(table: Table, name: str, field: str) -> Floats:
    """NaN for a blank, and for text such as `unknown`."""
    column = ColumnLookup(table.profile).find(name, field)
    numbers = table.numbers([column.name])[:, 0]
    if 2 * (~np.isnan(numbers)).sum() < table.profile.rows - column.missing:
        message = f"{field}: most values of {column.name!r} are not numbers. Correct the column."
        raise InputError("not_numeric", message)
    if (vast := np.abs(numbers) > LARGEST).any():
        message = f"{field}: row {vast.argmax() + 1} of {column.name!r} is too large. Correct it."
        raise InputError("not_numeric", message)
    return numbers


def known_numbers(table: Table, name: str, missing: Mapping[str, Sequence[Value]]) -> Bools:
    """The rows that have a number in the column, if the table has the column."""
    if not (column := ColumnLookup(table.profile).get(name)):
        return np.zeros(table.profile.rows, dtype=bool)
    known = ~np.isnan(read_numbers(table, name, "target"))
    return known & ~among(table, column.name, missing[name]) if missing.get(name) else known


def standardised(values: Floats) -> Floats:
    """As one response: centred, and with a variance of 1 unless all are equal."""
    centred = values - values.mean()
    return np.array(centred / (centred.std() or 1), np.float32)[:, None]
