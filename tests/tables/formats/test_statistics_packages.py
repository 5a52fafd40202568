"""SPSS, Stata and SAS files, Weka's ARFF, and Parquet's own types."""

import datetime
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fscore.errors import InputError
from tests.tables.samples import cell_types, content, labels, package, read


@pytest.mark.parametrize("form", ["sav", "dta", "xport"])
def test_a_packages_file_gives_the_same_table(form):
    frame = cell_types().astype({"smoker": int})
    table = read(package(form, frame))
    assert table.profile.read.format == form.replace("xport", "xpt")
    assert content(table) == content(read(frame))


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_name_categories_but_not_measurements(form):
    frame = pd.DataFrame({"cause": [1, 2, 3, 4, 9, 1], "age": [41, 90, 63, 55, 72, 38]})
    named = {"cause": {1: "NA", 2: "Other", 3: "Other", 4: "Sepsis"}, "age": {90: "90 or over"}}
    table = read(package(form, frame, variable_value_labels=named))
    assert [column.kind for column in table.profile.columns] == ["categorical", "numeric"]
    assert labels(table, "cause") == ["NA", "Other (2)", "Other (3)", "Sepsis", "9", "NA"]
    assert table.numbers(["age"])[1, 0] == 90


def test_declared_missing_values_are_gaps():
    frame = pd.DataFrame({"ph": [7.4, -1, 998, 7.1], "site": ["a", "X", "b", "a"]})
    missing = {"ph": [-1, {"lo": 990, "hi": 999}], "site": ["X"]}
    table = read(package("sav", frame, missing_ranges=missing))
    assert [column.missing for column in table.profile.columns] == [2, 1]
    tagged = pd.DataFrame({"ph": [7.4, "a", 7.1]})
    table = read(package("dta", tagged, missing_user_values={"ph": ["a"]}))
    assert labels(table, "ph") == ["7.4", None, "7.1"]


@pytest.mark.parametrize(
    ("form", "display", "number", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 23_406, "2024-01-31"),
        ("dta", "%tc", 23_406.5 * 86_400_000, "2024-01-31 12:00:00"),
        ("xport", "MONYY7.", -365, "1959-01-01"),
        ("xport", "DATETIME20.", 23_406.5 * 86_400, "2024-01-31 12:00:00"),
        ("sav", "EDATE10", 13_926_038_400, "2024-01-31"),
        ("sav", "TIME8", 30_600, "08:30:00"),
        ("sav", "DTIME11", 129_600, "1.5 days"),
    ],
)
def test_the_display_format_makes_dates_and_times(form, display, number, expected):
    frame = pd.DataFrame({"x": [number, np.nan], "n": [1, 2]})
    assert labels(read(package(form, frame, variable_format={"x": display})), "x") == [
        expected,
        None,
    ]


@pytest.mark.parametrize("version", [114, 118])
def test_statas_short_floats_are_the_numbers_that_were_typed(version):
    saved = io.BytesIO()
    pd.DataFrame({"k": np.float32([2.19, 4.1])}).to_stata(saved, write_index=False, version=version)
    assert read(saved.getvalue()).numbers(["k"])[:, 0].tolist() == [2.19, 4.1]


def test_a_transport_file_in_a_code_page_asks_for_it():
    data = package("xport", pd.DataFrame({"ward": ["GXriatrie", "east"]})).replace(b"GX", b"G\xe9")
    with pytest.raises(InputError, match="`encoding`"):
        read(data)
    assert labels(read(data, encoding="cp1252"), "ward") == ["Gériatrie", "east"]


def test_a_compressed_spss_file_is_read(tmp_path):
    pyreadstat.write_sav(cell_types()[["age"]], tmp_path / "ward.zsav", compress=True)
    assert content(read(tmp_path / "ward.zsav")) == content(read(cell_types()[["age"]]))


ARFF = """@relation r % a remark
@attribute\tgene\t{a, A, NA, None, '?'} % another
@attribute gravity {1.010 1.020}
@attribute seen date "dd/MM/yyyy 'at' HH:mm z"
@attribute 'dose, %' numeric
@data
a,1.010,'01/02/2024 at 08:30 CET',5 % it's a remark, with a comma
A\t1.020\t"03/04/2024 at 00:00 -0500"\t6
NA 1.01 ? 7%tight
'?',?,?,?
{0 None, 2 ?}
"""


def test_arff_follows_its_declarations():
    table = read(ARFF)
    assert labels(table, "gene") == ["a", "A", "NA", "?", "None"]
    assert labels(table, "gravity") == ["1.010", "1.020", "1.010", None, "1.010"]
    assert table.dates("seen")[:2].astype(str).tolist() == ["2024-02-01", "2024-04-03"]
    assert labels(table, "dose, %") == ["5", "6", "7", None, "0"]


def test_arff_reads_a_date_that_has_no_year():
    header = "@relation r\n@attribute seen date dd/MM\n@attribute dose real\n@data\n"
    table = read(header + "01/02,1\n03/04,2\n")
    assert table.dates("seen").astype(str).tolist() == ["1900-02-01", "1900-04-03"]


@pytest.mark.parametrize("row", ["b,?,?,1", "a,?,2024-02-01,1"])
def test_arff_refuses_what_is_not_declared(row):
    with pytest.raises(InputError, match=r"Line 12 has .* does not allow"):
        read(ARFF + row)


def parquet(column, **how):
    saved = io.BytesIO()
    pq.write_table(pa.table({"x": column}), saved, store_schema=False, **how)
    return saved.getvalue()


def test_parquet_keeps_far_dates_of_int96():
    days = [datetime.datetime(2024, 1, 31), datetime.datetime(9999, 12, 31)]
    table = read(parquet(days, use_deprecated_int96_timestamps=True))
    assert (
        labels(table, "x") == table.dates("x").astype(str).tolist() == ["2024-01-31", "9999-12-31"]
    )


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(2)])
def test_binary_identifiers_stay_distinct_and_text_stays_text(kind):
    ids = [b"\xff\x01", b"\xfe\x01", b"\0\x01", b"\x01\0", b"ab", b"AB"]
    assert read(parquet(pa.array(ids, kind))).profile.columns[0].distinct == 6
    assert labels(read(parquet(pa.array([b"ab", None, "é".encode()], kind))), "x") == [
        "ab",
        None,
        "é",
    ]
