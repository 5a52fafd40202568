"""Past a limit, and on any bytes at all, a refusal comes quickly and in bounded memory."""

import gzip
import io
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fscore.errors import InputError, LimitError
from fscore.tables.export import write_csv
from fscore.tables.limits import Limits
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import frame_bytes, read_table
from fscore.tables.table import Table
from tests.tables.samples import cell_types, content, fuzz, labels, names, package, workbook, zipped

SMALL = cell_types(12).drop(columns="seen").fillna(1)
ARFF = b"@relation r\n" + b"@attribute a real\n" * 8 + b"@data\n" + b"1,2,3,4,5,6,7,'8'\n" * 12
FILES = {
    "csv": SMALL.to_csv(index=False).encode(),
    "double-spaced csv": SMALL.to_csv(index=False, lineterminator="\n\n").encode(),
    "gzip": gzip.compress(SMALL.to_csv(index=False).encode(), mtime=0),
    "arff": ARFF,
    "parquet": SMALL.to_parquet(),
    "zip": zipped({"small.csv": SMALL.to_csv(index=False).encode()}),
    "sav": package("sav", SMALL),
    "xpt": package("xport", SMALL),
    "xls": (Path(__file__).parent / "small.xls").read_bytes(),
    "xlsx": workbook(Data=[list(SMALL), *SMALL.to_numpy().tolist()]),
}


@pytest.mark.parametrize("source", [*FILES.values(), SMALL], ids=[*FILES, "frame"])
def test_a_table_at_the_limits_is_read_and_one_past_them_is_not(source):
    shape = {"rows": 12, "columns": 8, "cells": 96}
    assert read_table(source, limits=Limits(**shape)).profile.rows == 12
    for limit, size in shape.items():
        with pytest.raises(LimitError, match=f"limit of {size - 1} {limit}"):
            read_table(source, limits=Limits(**{limit: size - 1}))


@pytest.mark.parametrize("form", ["gzip", "zip", "parquet", "xlsx", "sav"])
@pytest.mark.parametrize("limit", ["bytes", "decompressed_bytes"])
def test_size_is_limited_before_and_after_unpacking(form, limit):
    with pytest.raises(LimitError, match=f"100 {limit.replace('_', ' ')}"):
        read_table(FILES[form], limits=Limits(**{limit: 100}))


def test_xls_gives_the_same_table():
    assert content(read_table(FILES["xls"])) == content(read_table(SMALL))


def test_the_default_limits_admit_the_largest_tables():
    for shape in [(1_000_000, 51), (1_000, 50_001)]:
        Limits().check_shape(*shape)
    with pytest.raises(LimitError):
        Limits().check_shape(1_000_000, 50_000)


def parquet(column, **how):
    saved = io.BytesIO()
    pq.write_table(pa.table({"a": column}), saved, compression="zstd", store_schema=False, **how)
    return saved.getvalue()


def bombs():
    one_long_text = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 100_000])
    return {
        "gzip": gzip.compress(bytes(1 << 24)) * 200,
        "far corners": workbook(Data=[["a", "b"], *[[]] * 100_000, {16_000: 1}]),
        "corners within the limits": workbook(Data=[["a", "b"], *[[]] * 5_000, {16_000: 1}]),
        "parquet rows": parquet(pa.nulls(20_000_000)),
        "parquet text": parquet(one_long_text),
        "blank lines": b"a," * 20_000 + b"\n" + (b"1," * 20_000 + b"\n" * 500_000) * 2 + b"1",
        "bare separators": b"a,b\n" + b"," * 10_000_000 + b"1",
    }


def packed_bombs():
    def repeated(header, row, megabytes=1200):
        return gzip.compress(header) + gzip.compress(row * (4_000_000 // len(row))) * (
            megabytes // 4
        )

    wide = b"1," * 999 + b"1\n"
    return {
        "rows": repeated(b"a,b\n", b"1,2\n"),
        "rows in utf-16": repeated("a,b\n".encode("utf-16"), "1,2\n".encode("utf-16-le")),
        "rows in a zip": zipped({"a.csv": b"a,b\n" + b"1,2\n" * 20_000_000}),
        "cells": repeated(wide, wide, 204),
        "columns": repeated(b"a,b\n" + b"1,2\n" * 400_000, b"1," * 200_000 + b"1\n", 240),
        "one line": repeated(b"a,b\n", b"x"),
        "one line of cells": repeated(b"a,b\n1,2\n", b"11,", 16),
        "long cells": repeated(b"a,b\n", b"1," + b"x" * 900_000 + b"\n", 240),
        "blank lines": repeated(b"a,b\n1,2\n", b"\n"),
        "no text": repeated(b"PAR1\0", b"\0"),
        "sparse arff": repeated(b"@attribute a real\n" * 1000 + b"@data\n", b" {}\n", 4),
    }


@pytest.mark.slow
def test_a_large_packed_table_is_measured_by_its_rows_and_not_its_lines():
    rows = b"".join(b'%d,"%s"\n' % (at, (b"word, " * 700 + b"\n") * 4) for at in range(2100))
    data = gzip.compress(b"n,note\n" + rows + b",\n" * 900, 1)
    assert read_table(data, limits=Limits(rows=6000, cells=10_000)).profile.rows == 2100


PEAK = """
import pathlib, sys
from fscore.errors import LimitError
from fscore.tables.limits import Limits
from fscore.tables.reading import read_table
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_table(path, limits=Limits.model_validate_json(sys.argv[2]))
        sys.exit(f"read {path}")
    except LimitError:
        pass
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize(
    ("make", "limits"),
    [(bombs, '{"rows": 100000, "decompressed_bytes": 67108864}'), (packed_bombs, "{}")],
    ids=["lowered limits", "default limits"],
)
def test_bombs_are_refused_in_little_memory(tmp_path, make, limits):
    for name, data in make().items():
        (tmp_path / name).write_bytes(data)
    done = subprocess.run([sys.executable, "-c", PEAK, tmp_path, limits], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) < 500 * 1024


def check_table_or_refusal(source, options=None):
    """Either is fine, but a table must agree with its profile and survive storage and export."""
    try:
        table = read_table(source, options, Limits(cells=100_000, decompressed_bytes=1 << 24))
    except InputError as refusal:
        assert refusal.message.endswith(".")  # noqa: PT017
        return
    assert content(Table.load(table.dump())) == content(table)
    assert not np.isinf(table.numbers(names(table))).any()
    assert len(set(names(table))) == len(names(table))
    assert write_csv(table.cells(names(table)))
    for column in table.profile.columns:
        codes, levels = table.categories(column.name)
        assert (len(levels), (codes < 0).sum()) == (column.distinct, column.missing)
        assert column.levels in (None, dict(zip(levels, np.bincount(codes + 1)[1:], strict=True)))
        with suppress(InputError):
            assert len(table.dates(column.name)) == table.profile.rows


PIECES = [
    *'",;\t|\r\n -+.%<()e/:?\0é\xa0\u200b\x85\uff11',
    *["0", "1", "12", "007", "234", "2024", "1e999", "9" * 17, "NA", "None", "true", "kg", "May"],
    *["id", "code", "date", "Total", "a", "sep=", "@relation ", "@attribute ", "@data", "'", "{"],
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
GRIDS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=8)
)
OPTIONS = st.builds(
    ReadOptions,
    delimiter=st.none() | st.sampled_from(',; "\0é'),
    decimal=st.sampled_from([None, ".", ","]),
    encoding=st.sampled_from([None, "utf-8", "utf-8", "utf-16", "latin-1", "hex", "none"]),
    header_row=st.none() | st.integers(1, 3) | st.just(10**30),
)


@fuzz(200)
@given(
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join).map(str.encode),
    OPTIONS,
)
def test_any_bytes(data, options):
    check_table_or_refusal(data, options)


@fuzz(150)
@given(GRIDS, st.sampled_from(",;\t"))
def test_any_cells_in_a_csv_file(rows, delimiter):
    text = pd.DataFrame(rows).to_csv(
        sep=delimiter, index=False, header=False, lineterminator="\r\n"
    )
    check_table_or_refusal(text.encode(), ReadOptions(encoding="utf-8"))


@fuzz(60)
@given(st.lists(st.tuples(CELLS | st.floats() | st.none(), st.floats(), st.integers()), min_size=1))
def test_any_frame_uploads_as_the_same_table(rows):
    frame = pd.DataFrame(rows, columns=["code", "date", "id"])
    check_table_or_refusal(frame)
    assert content(read_table(frame_bytes(frame))) == content(read_table(frame))


@pytest.mark.parametrize("form", FILES)
@fuzz(15)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), max_size=3))
@pytest.mark.slow
def test_damaged_files(form, edits):
    data = bytearray(FILES[form])
    for place, removed, added in edits:
        at = int(place * len(data))
        data[at : at + removed] = added
    check_table_or_refusal(bytes(data))


@fuzz(60)
@given(st.lists(st.text('ab ,;"\n', min_size=1), min_size=2, max_size=9), st.sampled_from(",;\t"))
def test_every_row_of_a_sound_file_arrives_in_its_place(notes, delimiter):
    frame = pd.DataFrame(
        {"n": range(len(notes)), "note": [f"x{note}" for note in notes], "m": range(len(notes))}
    )
    table = read_table(frame.to_csv(sep=delimiter, index=False).encode())
    assert table.numbers(["n", "m"]).tolist() == frame[["n", "m"]].to_numpy().tolist()
    assert labels(table, "note") == labels(read_table(frame), "note")
