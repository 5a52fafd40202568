"""Predictions as a DataFrame. pandas' own constructor would take longer than scoring a row."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]

from fscore.arrays import Bools

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def output_frame(
    identifiers: Mapping[str, Any],
    predicted: Mapping[str, Any],
    flags: pa.Array,
    refused: Bools,
    index: pd.Index[Any],
) -> pd.DataFrame:
    """The `predicted` columns are numbers or labels, and are blank in the `refused` rows."""
    blank = refused if np.count_nonzero(refused) else None
    columns = {name: _blanked(cells, blank) for name, cells in predicted.items()}
    columns["flags"] = _texts(flags)
    taken = {*columns, "row", "model_sha256"}
    named = {
        f"{name} (table)" if name in taken else name: _copied(cells)
        for name, cells in identifiers.items()
        if name not in index.names
    }
    columns = named | columns
    blocks = [(cells, np.array([at])) for at, cells in enumerate(columns.values())]
    frame: pd.DataFrame = create_dataframe_from_blocks(
        blocks, index.view(), _header(tuple(columns)).view()
    )
    return frame


def _blanked(cells: Any, blank: Bools | None) -> Any:
    if cells.dtype.kind == "f":
        return (cells if blank is None else np.where(blank, np.nan, cells))[None]
    return _texts(pa.array(cells, pa.large_string(), mask=blank))


def _texts(cells: pa.Array) -> Any:
    return pd.arrays.ArrowStringArray(pa.chunked_array([cells]), dtype=_TEXT)  # type: ignore[call-arg]


def _copied(cells: Any) -> Any:
    """As pandas holds them. A change to the output must not reach the caller's table."""
    own = pd.Series(cells).array if isinstance(cells, list) else cells.copy()
    return np.array(own)[None] if type(own) is pd.arrays.NumpyExtensionArray else own


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...]) -> pd.Index[str]:
    return pd.Index(names)
