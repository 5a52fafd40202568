"""From a file, its bytes or a DataFrame to a typed table."""

import codecs
import hashlib
import re
from itertools import islice

import chardet
import numpy as np
import pandas as pd

from fscore.errors import InputError
from fscore.tables.cells.grid import Grid, pick
from fscore.tables.cells.parsing import read_values
from fscore.tables.columns.arrays import gather_cells
from fscore.tables.columns.kinds import profile_columns
from fscore.tables.columns.names import roles, unique_names
from fscore.tables.export import unguard
from fscore.tables.formats.archives import ZIP, unpack
from fscore.tables.formats.arff import is_arff, read_arff
from fscore.tables.formats.delimited import read_delimited
from fscore.tables.formats.frames import frame_bytes, frame_sha256, read_frame, read_parquet
from fscore.tables.formats.spss_stata_sas import SIGNATURES, read_package
from fscore.tables.formats.transpose import is_series_matrix, read_series_matrix, transpose
from fscore.tables.formats.workbook import list_sheets, read_workbook
from fscore.tables.layout.expected import Expected
from fscore.tables.limits import Limits
from fscore.tables.profile import Profile, Reading, ReadOptions
from fscore.tables.sources import Source, load
from fscore.tables.table import Table

__all__ = [
    "Source",
    "frame_bytes",
    "read_cells_and_table",
    "read_grid",
    "read_table",
    "sheet_names",
    "type_cells",
    "with_defaults",
]

_BINARY = {
    "xlsx": ZIP,
    "xls": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"(?s)PAR1.{0,96}[\0\x15]",
    **SIGNATURES,
}
_MARKUP = re.compile(rb'\s*(<[!?]|<(html|table)|\{\s*"|\[\s*[{\[]|%PDF|\{\\rtf)', re.IGNORECASE)
# The signs in units such as µmol/L and °C are no words, and chardet takes them for other scripts.
_SIGNS = re.escape("€£°±²³µ½\N{MULTIPLICATION SIGN}‰\u2013\u2014\u2018\u2019“”".encode("cp1252"))
_ACCENTED = re.compile(rb"[A-Za-z%b]{0,20}[^\0-\x7f%b][\x40-\xff]*" % (_SIGNS, _SIGNS))
_SAMPLE_BYTES = 1 << 16
_FORMATS = "Save the table as CSV, xlsx, xls, Parquet or ARFF, or from SPSS, Stata or SAS."
_INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument")
_DEFAULT_OPTIONS, _DEFAULT_LIMITS = ReadOptions(), Limits()


def read_table(
    source: Source, options: ReadOptions | None = None, limits: Limits | None = None
) -> Table:
    """Read a table, telling its format from its content. Raises only `InputError`."""
    return read_cells_and_table(source, options, limits)[1]


def read_cells_and_table(
    source: Source,
    options: ReadOptions | None,
    limits: Limits | None,
    expected: Expected | None = None,
) -> tuple[Grid, Table]:
    """A table both before and after its columns are typed."""
    options, limits = with_defaults(options, limits)
    data = load(source, limits)
    grid = _read_source(data, options, limits, expected)
    sha256 = hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else frame_sha256(grid)
    grid = _by_patient(grid, options, limits)
    return grid, type_cells(grid, sha256)


def read_grid(
    data: bytes | pd.DataFrame, options: ReadOptions, limits: Limits, expected: Expected
) -> Grid:
    """The untyped cells of a table, some of whose columns are known beforehand."""
    return _by_patient(_read_source(data, options, limits, expected), options, limits)


def sheet_names(data: bytes, limits: Limits) -> list[str]:
    """Those of a workbook, which may be in a gzip or a zip."""
    return list_sheets(_unpack(data, limits, transposed=False), limits)


def with_defaults(options: object, limits: object) -> tuple[ReadOptions, Limits]:
    if not isinstance(options, ReadOptions | None) or not isinstance(limits, Limits | None):
        raise InputError(
            "invalid_request", "Give `options` as ReadOptions, and `limits` as Limits."
        )
    return options or _DEFAULT_OPTIONS, limits or _DEFAULT_LIMITS


def _read_source(
    data: bytes | pd.DataFrame, options: ReadOptions, limits: Limits, expected: Expected | None
) -> Grid:
    if isinstance(data, pd.DataFrame):
        return read_frame(data, _reading("dataframe", options, "decimal"), limits)
    limits.check("bytes", len(data))
    content = _unpack(data, limits, options.transpose)
    return _read_format(content, options, limits, None if options.transpose else expected)


def _unpack(data: bytes, limits: Limits, transposed: bool) -> bytes:
    return unpack(data, limits, transposed, lambda start: not _binary_format(start))


def _by_patient(grid: Grid, options: ReadOptions, limits: Limits) -> Grid:
    """The grid with a row for each patient, and their text as it was before any export."""
    if options.transpose and grid.names:
        grid = transpose(grid)
    rows = grid.texts.codes.shape[1]
    limits.check_shape(rows, len(grid.names))
    if not rows or not grid.names:
        raise InputError("no_rows", "The table has no rows of data, or no columns.")
    _refuse_instruments(grid)
    return unguard(grid)


def type_cells(grid: Grid, sha256: str) -> Table:
    names, untyped = unique_names(grid.names), grid.untyped
    declared = np.flatnonzero(np.isin(untyped, list(grid.categorical)))
    values = read_values(grid.texts, grid.reading, declared)
    named = roles(names)
    named |= {at: "code" for at in untyped[values.coded].tolist() if named.get(at) != "measure"}
    cells, forms = gather_cells(grid, values, named)
    columns, cells = profile_columns(names, cells, forms, named, grid.categorical)
    reading = grid.reading.model_copy(update={"decimal": values.decimal})
    profile = Profile(rows=grid.texts.codes.shape[1], columns=columns, sha256=sha256, read=reading)
    return Table(profile, cells)


def _reading(format: str, options: ReadOptions, *used: str) -> Reading:
    return Reading(format=format, **options.model_dump(include={*used, "transpose"}))


def _binary_format(data: bytes) -> str | None:
    return next((name for name, start in _BINARY.items() if re.match(start, data)), None)


def _read_format(
    data: bytes, options: ReadOptions, limits: Limits, expected: Expected | None
) -> Grid:
    match _binary_format(data):
        case "xlsx" | "xls" as format:
            return read_workbook(
                data, _reading(format, options, "decimal", "header_row", "sheet"), limits, expected
            )
        case "parquet":
            return read_parquet(data, _reading("parquet", options, "decimal"), limits)
        case str(format):
            return read_package(data, _reading(format, options, "decimal", "encoding"), limits)
    text, encoding = _to_utf8(data, options.encoding)
    options = options.model_copy(update={"encoding": encoding})
    if is_arff(text):
        return read_arff(text, _reading("arff", options, "encoding"), limits)
    if _MARKUP.match(text):
        raise InputError("unknown_format", f"The file is JSON, HTML or a document. {_FORMATS}")
    reading = _reading("csv", options, "delimiter", "decimal", "encoding", "header_row")
    if is_series_matrix(text):
        return read_series_matrix(text, reading, limits)
    return read_delimited(text, reading, limits, expected=expected)


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it was in."""
    if not encoding:
        era, words = chardet.EncodingEra.MODERN_WEB, _telling_words(data)
        encoding = chardet.detect(words, encoding_era=era, empty_input_encoding="cp1252")[
            "encoding"
        ]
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
    return b"".join(word[0] + b" " for word in islice(_ACCENTED.finditer(data, start, end), 999))


def _refuse_instruments(grid: Grid) -> None:
    """REDCap gives each form its own rows, so no row has both an outcome and a repeated measure."""
    for name in set(_INSTRUMENT).intersection(grid.names):
        for codes in grid.texts.codes[grid.untyped == grid.names.index(name)]:
            forms = set(pick(grid.texts.words, np.unique(codes)))
            if len(forms) > 1:
                listed = ", ".join(sorted(forms - {""})[:10])
                raise InputError(
                    "repeating_instruments",
                    f"This is a REDCap export with repeating instruments ({listed}): their values "
                    "and the rest of a record stand on different rows. Export without them, or "
                    "join them to one row for each record or visit, such as by each record's "
                    f"first instance, and remove the column {name!r}.",
                )
