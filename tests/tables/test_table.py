"""A table's stored form, and its export."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fscore.errors import InputError
from fscore.tables.export import write_csv
from fscore.tables.table import Table
from tests.tables.samples import cell_types, content, labels, names, read

EXACT = (
    "id,long,zip,icd,crp,seen,n,dose\r\n"
    "7,12345678901234567891,00501,250.10,<0.5,31/01/2024,-3,0.1\r\n"
    "8,12345678901234567892,,V45,12.25,01/02/2024,,-1e-07\r\n"
)


def test_export_gives_back_what_the_file_said():
    table = Table.load(read(EXACT).dump())
    assert write_csv(table.cells(names(table))).decode("utf-8-sig") == EXACT


@pytest.mark.parametrize("columns", [slice(None), slice("age", "weight"), slice("ward", "ward")])
def test_a_dumped_table_loads_whole(columns):
    table = read(cell_types().loc[:, columns])
    loaded = Table.load(table.dump())
    assert (loaded.profile, content(loaded)) == (table.profile, content(table))


def test_a_table_stored_in_format_1_opens():
    table = Table.load((Path(__file__).parent / "format-1.arrows").read_bytes())
    assert write_csv(table.cells(names(table))).decode("utf-8-sig") == EXACT


def test_a_later_format_is_refused():
    sink = io.BytesIO()
    pa.ipc.new_stream(sink, pa.schema([], metadata={"fscore.table": "99"})).close()
    with pytest.raises(InputError, match="newer"):
        Table.load(sink.getvalue())


def test_every_form_works_on_one_row():
    table = read("age,sex,crp,seen,gap\n61.0,F,<0.5,2024-01-31,\n")
    np.testing.assert_array_equal(table.numbers(["gap", "crp", "sex"]), [[np.nan, 0.5, np.nan]])
    assert [labels(table, name) for name in ("age", "sex", "gap")] == [["61"], ["F"], [None]]
    assert str(table.dates("seen")[0]) == "2024-01-31"
    assert table.numbers([]).shape == (1, 0)
    with pytest.raises(InputError, match="no column 'Age'"):
        table.numbers(["Age"])


@pytest.mark.parametrize("dtype", ["str", object, "category"])
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r=1", "\uff1d1"]
)
def test_no_text_becomes_a_formula(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "-1.5", None], dtype=dtype), "n": [-1, -2, 3]})
    rows = list(csv.reader(io.StringIO(write_csv(frame).decode("utf-8-sig"), newline="")))
    assert rows == [[f"'{text}", "n"], [f"'{text}", "-1"], ["-1.5", "-2"], ["", "3"]]
    assert frame.iloc[0, 0] == text


def test_a_reading_is_compared_with_a_table_stored_in_format_1():
    stored = Table.load((Path(__file__).parent / "format-1-folded.arrows").read_bytes())
    assert stored.reads_as(stored)
    assert not read(EXACT).reads_as(stored)
