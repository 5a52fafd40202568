"""Read DataFrames, Arrow tables and Parquet, and save a frame so that it reads back the same."""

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
from fscore.tables.cells.grid import Grid, Texts
from fscore.tables.columns.names import unique_names
from fscore.tables.formats.isolated_readers import cell_text
from fscore.tables.limits import ANY_RATIO_BYTES, MAX_RATIO, Limits
from fscore.tables.profile import Reading

_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f\x7f\udc80-\udcff]")


def read_frame(frame: pd.DataFrame, reading: Reading, limits: Limits) -> Grid:
    """Every row is kept."""
    if reading.transpose and frame.index.dtype.kind not in "iu":  # the names of the variables
        frame = frame.rename_axis([name or "" for name in frame.index.names])
    frame = with_named_index(frame)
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
    return Grid(list(map(column_name, frame.columns.tolist())), texts, reading, typed, numbers)


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Named index levels become the first columns. Other indexes are no part of the table."""
    levels = [
        at
        for at, name in enumerate(frame.index.names)
        if not (name is None or name in frame.columns)
    ]
    if not levels:
        return frame
    index = [frame.index.get_level_values(at).to_frame(index=False) for at in levels]
    return pd.concat([*index, frame.reset_index(drop=True)], axis="columns")


def frame_sha256(grid: Grid) -> str:
    """A hash of a frame's names and cells, whatever its dtypes and memory layout."""
    digest = hashlib.sha256(json.dumps([grid.names, grid.texts.words.to_pylist()]).encode())
    digest.update(np.ascontiguousarray(grid.numbers).data)
    digest.update(grid.texts.codes.data)
    digest.update(grid.typed.astype("<i8").data)
    return digest.hexdigest()


def frame_bytes(table: object, limits: Limits | None = None) -> bytes:
    """A Parquet file that reads as the same table as this one of pandas, polars or Arrow."""
    frame = table if isinstance(table, pd.DataFrame) else arrow_frame(table)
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
        frame = _to_frame(_unpack(data, limits))
    except InputError:
        raise
    except Exception as error:  # Damaged pandas metadata raises errors of every type.
        raise InputError("damaged_file", "The Parquet file is damaged. Export it again.") from error
    return read_frame(frame, reading, limits)


def arrow_frame(source: object) -> pd.DataFrame:
    """A table of Arrow, polars or any other library that exports an Arrow stream."""
    try:
        table = pa.table(source)
        _refuse_nested(table.schema)
        return _to_frame(table)
    except (pa.ArrowException, TypeError) as error:
        kind = type(source).__name__
        raise InputError("not_a_table", f"The {kind} cannot be read as a table.") from error


def _to_frame(table: pa.Table) -> pd.DataFrame:
    long = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame: pd.DataFrame = table.to_pandas(use_threads=False, types_mapper=long.get)
    return frame


def _refuse_nested(fields: pa.Schema) -> None:
    if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
        raise InputError(
            "nested_column", f"Column {nested[0]!r} holds lists or structs. Flatten it."
        )


def _unpack(data: bytes, limits: Limits) -> pa.Table:
    """The file's table, refused before it is built if it would be too large."""
    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    limits.check("cells", sum(chunk.num_values for chunk in chunks))
    limits.check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks), len(data))
    _refuse_nested(metadata.schema.to_arrow_schema())
    row_bytes = sum(metadata.schema.column(at).length for at in range(metadata.num_columns))
    limits.check("decompressed_bytes", row_bytes * sum(group.num_rows for group in groups))
    # One long text can stand for every cell of a column. So it stays in a dictionary until it is
    # measured or, in the encodings that rule that out, is read a few rows at a time.
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    deltas = [chunk for chunk in texts if "DELTA" in "".join(chunk.encodings)]
    coded = {chunk.path_in_schema for chunk in texts} - {chunk.path_in_schema for chunk in deltas}
    room = min(limits.decompressed_bytes, max(ANY_RATIO_BYTES // 4, MAX_RATIO * len(data) // 4))
    step = room // (1 + sum(chunk.total_uncompressed_size for chunk in deltas))
    # Spark's INT96 times would wrap around past the year 2262 as nanoseconds.
    file = pq.ParquetFile(
        pa.BufferReader(data),
        metadata=metadata,
        read_dictionary=coded,
        coerce_int96_timestamp_unit="us",
    )
    batches, size, held = [], 0, 0
    for batch in file.iter_batches(max(1, min(step, metadata.num_rows)), use_threads=False):
        batch.validate(full=True)
        size += sum(map(_spread_bytes, batch.columns))
        held += sum(column.nbytes for column in batch.columns if column.type in _TEXTS)
        limits.check("decompressed_bytes", size)
        limits.check_unpacked(held, len(data))
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _spread_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.get_total_buffer_size())


def _spell(column: pd.Series[Any]) -> pa.Array:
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
        words = pa.array([*map(cell_text, _without_bytes(distinct)), ""], pa.large_string())
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise InputError(
            "unreadable_column", f"Column {column.name!r} holds neither numbers, text nor dates."
        ) from error
    return words.take(np.where(codes < 0, len(distinct), codes))


def _without_bytes(cells: list[Any]) -> list[Any]:
    """Bytes as text or, if any of them are none, all in hexadecimal, so that ids stay distinct."""
    texts = {
        cell: cell.decode(errors="surrogateescape") for cell in cells if isinstance(cell, bytes)
    }
    if any(map(_CONTROL.search, texts.values())):
        texts = {cell: f"0x{cell.hex()}" for cell in texts}
    return [texts[cell] if isinstance(cell, bytes) else cell for cell in cells] if texts else cells


def column_name(label: Hashable) -> str:
    if isinstance(label, tuple):
        label = " ".join(str(part) for part in label if not str(part).startswith("Unnamed: "))
    return "" if label is None else str(label).encode(errors="replace").decode()
