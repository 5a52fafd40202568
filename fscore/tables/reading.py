"""From a file, its bytes or a DataFrame to a typed table."""

import codecs
import gzip
import hashlib
import io
import os
import re
import zlib
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd

from fscore.errors import InputError
from fscore.tables.arff import is_arff, read_arff
from fscore.tables.cells import gather_cells
from fscore.tables.delimited import read_delimited
from fscore.tables.frames import frame_bytes, frame_sha256, read_frame, read_parquet
from fscore.tables.grid import Grid
from fscore.tables.kinds import profile_columns
from fscore.tables.limits import Limits
from fscore.tables.names import roles, unique_names
from fscore.tables.profile import Profile, Reading, ReadOptions
from fscore.tables.table import Table
from fscore.tables.values import read_values
from fscore.tables.workbook import read_workbook

__all__ = ["Source", "frame_bytes", "read_table"]

Source = bytes | str | os.PathLike[str] | pd.DataFrame

_WORKBOOKS = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls"}
_MARKUP = re.compile(rb'\s*(<[!?]|<(html|table)|\{\s*"|\[\s*[{\[]|%PDF|\{\\rtf)', re.IGNORECASE)
_ACCENTED = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\xff]*")
_SAMPLE_BYTES = 1 << 16
_FORMATS = "Save the table as CSV, xlsx, xls, Parquet or ARFF."


def read_table(
    source: Source, options: ReadOptions | None = None, limits: Limits | None = None
) -> Table:
    """Read a table, telling its format from its content. Raises only `InputError`."""
    options, limits = options or ReadOptions(), limits or Limits()
    if isinstance(source, pd.DataFrame):
        grid = read_frame(source, Reading(format="dataframe", decimal=options.decimal), limits)
        sha256 = frame_sha256(grid)
    else:
        data = source if isinstance(source, bytes) else _load(Path(source), limits)
        limits.check("bytes", len(data))
        grid = _read_grid(_gunzip(data, limits), options, limits)
        sha256 = hashlib.sha256(data).hexdigest()
    rows = grid.texts.codes.shape[1]
    limits.check_shape(rows, len(grid.names))
    if not rows or not grid.names:
        raise InputError("no_rows", "The table has no rows of data, or no columns.")
    names = unique_names(grid.names)
    named = roles(names)
    values = read_values(grid.texts, grid.reading)
    cells, forms = gather_cells(grid, values, named)
    profile = Profile(
        rows=rows,
        columns=profile_columns(names, cells, forms, named, grid.categorical),
        sha256=sha256,
        read=grid.reading.model_copy(update={"decimal": values.decimal}),
    )
    return Table(profile, cells)


def _load(path: Path, limits: Limits) -> bytes:
    try:
        limits.check("bytes", path.stat().st_size)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError("unreadable_file", f"Cannot read the file: {error}.") from error


def _gunzip(data: bytes, limits: Limits) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.open(io.BytesIO(data)) as file:
            # Measure first, so that a bomb is refused without being held.
            size = 0
            while chunk := file.read(1 << 20):
                limits.check("decompressed_bytes", size := size + len(chunk))
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("damaged_file", "The gzip file is damaged or cut short.") from error


def _read_grid(data: bytes, options: ReadOptions, limits: Limits) -> Grid:
    if workbook := _WORKBOOKS.get(data[:4]):
        given = options.model_dump(exclude={"delimiter", "encoding"})
        return read_workbook(data, Reading(format=workbook, **given), limits)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
        return read_parquet(data, Reading(format="parquet", decimal=options.decimal), limits)
    text, encoding = _to_utf8(data, options.encoding)
    if is_arff(text):
        return read_arff(text, Reading(format="arff", encoding=encoding), limits)
    if _MARKUP.match(text):
        raise InputError("unknown_format", f"The file is JSON, HTML or a document. {_FORMATS}")
    given = options.model_dump(exclude={"sheet", "encoding"})
    return read_delimited(text, Reading(format="csv", encoding=encoding, **given), limits)


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it was in."""
    era = chardet.EncodingEra.MODERN_WEB
    encoding = encoding or chardet.detect(_telling_words(data), encoding_era=era)["encoding"]
    if encoding is None:
        raise InputError(
            "unknown_format",
            f"The file is in no known format. {_FORMATS} If it is text, set `encoding`.",
        )
    try:
        if encoding != "ascii" or not data.isascii():
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (ValueError, LookupError) as error:
        raise InputError(
            "bad_encoding",
            f"The file cannot be read as {encoding!r}. Set `encoding`, or save it as UTF-8.",
        ) from error
    return data, encoding.lower()


def _telling_words(data: bytes) -> bytes:
    """The first words beyond ASCII. Among all of a table's numbers they would count for nothing."""
    if data.isascii() or b"\0" in data[:_SAMPLE_BYTES]:  # NULs mean UTF-16, or no text at all
        return data[:_SAMPLE_BYTES]
    start = max(0, int(np.argmax(np.frombuffer(data, np.uint8) > 127)) - 20)
    end = data.find(b"\n", start + _SAMPLE_BYTES) + 1 or len(data)
    return b" ".join(word[0] for word in islice(_ACCENTED.finditer(data, start, end), 999)) + b" "
