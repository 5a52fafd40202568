"""Read DataFrames and Parquet, and save a frame so that it reads back as the same table."""

import hashlib
import json
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fscore.errors import InputError
from fscore.tables.grid import Grid, Texts
from fscore.tables.limits import Limits
from fscore.tables.names import unique_names
from fscore.tables.profile import Reading
from fscore.tables.unpack_sheets import cell_text


def read_frame(frame: pd.DataFrame, reading: Reading, limits: Limits) -> Grid:
    """Every row is kept. Named index levels become the first columns; other indexes are dropped."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(list(dict.fromkeys(levels)), allow_duplicates=True)
    limits.check_shape(*frame.shape)
    dtypes = frame.dtypes.tolist()
    typed = np.array([dtype.kind in "iuf" for dtype in dtypes], dtype=bool)
    numbers = np.full(frame.shape[::-1], np.nan)
    numeric = frame if typed.all() else frame.iloc[:, np.flatnonzero(typed)]
    numbers[typed] = numeric.to_numpy(np.float64, na_value=np.nan).T
    numbers[~np.isfinite(numbers)] = np.nan
    # A float would round a long integer.
    for at in np.flatnonzero(((numbers >= 1e15) | (numbers <= -1e15)).any(axis=1)):
        typed[at] = dtypes[at].kind == "f"
    columns = np.flatnonzero(~typed)
    cells = [_spell(column) for _, column in frame.iloc[:, columns].items()]
    texts = Texts(np.empty((0, len(frame)), np.int32), pa.array([], pa.large_string()))
    if cells:
        texts = Texts.from_batches([pa.chunked_array(cells).combine_chunks()], len(cells))
    return Grid(list(map(_name, frame.columns.tolist())), texts, reading, numbers, columns)


def frame_sha256(grid: Grid) -> str:
    """A hash of a frame's names and cells, whatever its dtypes and memory layout."""
    digest = hashlib.sha256(json.dumps([grid.names, grid.texts.words.to_pylist()]).encode())
    digest.update(np.ascontiguousarray(grid.numbers).data)
    digest.update(grid.texts.codes.data)
    return digest.hexdigest()


def frame_bytes(frame: pd.DataFrame, limits: Limits | None = None) -> bytes:
    """A Parquet file that reads as the same table as the frame."""
    grid = read_frame(frame, Reading(format="dataframe"), limits or Limits())
    columns = [pa.array(column) for column in np.asarray(grid.numbers)]
    for at, codes in zip(np.asarray(grid.text_columns), grid.texts.codes, strict=True):
        columns[at] = grid.texts.words.take(codes)
    sink = pa.BufferOutputStream()
    table = pa.table(columns, names=unique_names(grid.names))
    pq.write_table(table, sink, compression="zstd", write_statistics=False, store_schema=False)
    return bytes(sink.getvalue())


def read_parquet(data: bytes, reading: Reading, limits: Limits) -> Grid:
    try:
        frame = _unpack(data, limits).to_pandas(
            use_threads=False,
            types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get,
        )
    except InputError:
        raise
    except Exception as error:  # Damaged pandas metadata raises errors of every type.
        raise InputError("damaged_file", "The Parquet file is damaged. Export it again.") from error
    return read_frame(frame, reading, limits)


def _unpack(data: bytes, limits: Limits) -> pa.Table:
    """The file's table, refused before it is built if it would be too large."""
    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    limits.check("cells", sum(chunk.num_values for chunk in chunks))
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check("decompressed_bytes", size)
    # One long value can stand for every cell of a column, so text is measured before it is spread.
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    file = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=texts)
    table = file.read(use_threads=False)
    table.validate(full=True)
    size = 0
    for column in table.columns:
        if pa.types.is_nested(column.type):
            raise InputError("nested_column", "The file has a list or struct column. Flatten it.")
        for chunk in column.chunks if pa.types.is_dictionary(column.type) else []:
            size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    limits.check("decompressed_bytes", size)
    return table


def _spell(column: "pd.Series[Any]") -> pa.Array:
    """A column as the text that a CSV file of it would hold."""
    if isinstance(column.dtype, pd.StringDtype):
        return pa.chunked_array(column).combine_chunks().cast(pa.large_string()).fill_null("")
    if column.dtype == object:
        # Factorizing would take True for 1.
        codes, distinct = np.where(column.isna(), -1, np.arange(len(column))), column.tolist()
    else:
        codes, index = column.factorize()
        distinct = index.tolist()
    words = pa.array([*map(cell_text, distinct), ""], pa.large_string())
    return words.take(np.where(codes < 0, len(distinct), codes))


def _name(label: Hashable) -> str:
    if isinstance(label, tuple):
        return " ".join(str(part) for part in label if not re.match("Unnamed: ", str(part)))
    return "" if label is None else str(label)
