"""The columns that tell whose row it is, so that they can stand beside its risk."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from fscore.errors import InputError
from fscore.models.inputs.names import Placement
from fscore.tables.cells.grid import Grid
from fscore.tables.reading import type_cells

TYPED_ROWS = 1000
"""This many rows of a file are searched for identifiers that only their values reveal."""


def row_identifiers(
    rows: Iterable[tuple[Mapping[Any, Any], Placement]], count: int
) -> dict[str, Any]:
    found: dict[str, list[Any]] = {}
    for number, (row, placement) in enumerate(rows):
        cells = list(row.values())
        for at in placement.identifiers:
            if placement.names[at] not in found:
                found[placement.names[at]] = [None] * count
            found[placement.names[at]][number] = cells[at]
    return found


def frame_identifiers(frame: pd.DataFrame, placement: Placement) -> dict[str, Any]:
    return {placement.names[at]: frame.iloc[:, at].array for at in placement.identifiers}


def grid_identifiers(grid: Grid, placement: Placement) -> dict[str, Any]:
    found = set(placement.identifiers)
    with suppress(InputError):  # of a column that the model has no use for
        columns = type_cells(grid.head(TYPED_ROWS), "").profile.columns
        typed = {at for at, column in enumerate(columns) if column.kind == "identifier"}
        found |= typed.difference(placement.places)
    return {placement.names[at]: _as_written(grid, at) for at in sorted(found)}


def _as_written(grid: Grid, at: int) -> Any:
    if (numbers := grid.numbers_of(at)) is not None:
        return pd.Series(numbers).convert_dtypes().array
    words, codes = grid.words_of(at)
    return pd.array([word or None for word in words.to_pylist()], dtype="str").take(codes)
