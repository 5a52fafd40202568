"""Read DataFrames and Parquet, and save a frame so that it reads back as the same table."""

import hashlib
import json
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
    levels = [
        at
        for at, name in enumerate(frame.index.names)
        if not (name is None or name in frame.columns)
    ]
    if levels:
        index = [frame.index.get_level_values(at).to_frame(index=False) for at in levels]
        frame = pd.concat([*index, frame.reset_index(drop=True)], axis="columns")
    limits.check_shape(*frame.shape)
    kinds = np.array([dtype.kind for dtype in frame.dtypes.tolist()], dtype="U1")
    typed = np.flatnonzero(np.isin(kinds, ["i", "u", "f"]))
    numeric = frame if len(typed) == len(kinds) else frame.take(typed, axis=1)
    numbers = np.array(numeric.to_numpy(np.float64, na_value=np.nan).T, order="C")
    numbers[~np.isfinite(numbers)] = np.nan
    # A float would round a long integer, so those are read as text.
    rounded = ((numbers >= 1e15) | (numbers <= -1e15)).any(axis=1) & (kinds[typed] != "f")
    if rounded.any():
        typed, numbers = typed[~rounded], numbers[~rounded]
    columns = np.setdiff1d(np.arange(len(kinds)), typed, assume_unique=True)
    cells = [_spell(column) for _, column in frame.take(columns, axis=1).items()]
    texts = Texts(np.empty((0, len(frame)), np.int32), pa.array([], pa.large_string()))
    if cells:
        texts = Texts.from_batches([pa.chunked_array(cells).combine_chunks()], len(cells), limits)
    return Grid(list(map(_name, frame.columns.tolist())), texts, reading, typed, numbers)


def frame_sha256(grid: Grid) -> str:
    """A hash of a frame's names and cells, whatever its dtypes and memory layout."""
    digest = hashlib.sha256(json.dumps([grid.names, grid.texts.words.to_pylist()]).encode())
    digest.update(np.ascontiguousarray(grid.numbers).data)
    digest.update(grid.texts.codes.data)
    digest.update(grid.typed.astype("<i8").data)
    return digest.hexdigest()


def frame_bytes(frame: pd.DataFrame, limits: Limits | None = None) -> bytes:
    """A Parquet file that reads as the same table as the frame."""
    grid = read_frame(frame, Reading(format="dataframe"), limits or Limits())
    numbers, codes = iter(np.asarray(grid.numbers)), iter(grid.texts.codes)
    columns = [
        pa.array(next(numbers)) if typed else grid.texts.words.take(next(codes))
        for typed in np.isin(np.arange(len(grid.names)), grid.typed)
    ]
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
    limits.check("decompressed_bytes", sum(chunk.total_uncompressed_size for chunk in chunks))
    fields = metadata.schema.to_arrow_schema()
    if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
        raise InputError(
            "nested_column", f"Column {nested[0]!r} holds lists or structs. Flatten it."
        )
    row_bytes = sum(metadata.schema.column(at).length for at in range(metadata.num_columns))
    limits.check("decompressed_bytes", row_bytes * sum(group.num_rows for group in groups))
    # One long text can stand for every cell of a column. So it stays in a dictionary until it is
    # measured or, in the encodings that rule that out, is read a few rows at a time.
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    deltas = [chunk for chunk in texts if "DELTA" in "".join(chunk.encodings)]
    coded = {chunk.path_in_schema for chunk in texts} - {chunk.path_in_schema for chunk in deltas}
    step = limits.decompressed_bytes // (1 + sum(chunk.total_uncompressed_size for chunk in deltas))
    file = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=coded)
    batches, size = [], 0
    for batch in file.iter_batches(max(1, min(step, metadata.num_rows)), use_threads=False):
        batch.validate(full=True)
        size += sum(map(_spread_bytes, batch.columns))
        limits.check("decompressed_bytes", size)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _spread_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.get_total_buffer_size())


def _spell(column: "pd.Series[Any]") -> pa.Array:
    """A column as the text that a CSV file of it would hold."""
    try:
        if isinstance(column.dtype, pd.StringDtype):
            return pa.chunked_array(column).combine_chunks().cast(pa.large_string()).fill_null("")
        if column.dtype == object:  # factorizing would take True for 1
            codes, distinct = np.where(column.isna(), -1, np.arange(len(column))), column.tolist()
        else:
            codes, index = column.factorize()
            distinct = (
                index.astype(str) if isinstance(index, pd.DatetimeIndex) else index
            ).tolist()
        words = pa.array([*map(cell_text, distinct), ""], pa.large_string())
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise InputError(
            "unreadable_column", f"Column {column.name!r} holds neither numbers, text nor dates."
        ) from error
    return words.take(np.where(codes < 0, len(distinct), codes))


def _name(label: Hashable) -> str:
    if isinstance(label, tuple):
        label = " ".join(str(part) for part in label if not str(part).startswith("Unnamed: "))
    return "" if label is None else str(label).encode(errors="replace").decode()
