"""The same data gives the same table, however it was saved."""

import csv
import datetime
import decimal
import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fscore.errors import InputError
from fscore.tables.reading import frame_bytes, read_table
from tests.tables.samples import cell_types, content, labels, names, read, workbook


def text(**how):
    return cell_types().to_csv(index=False, **how)


def xlsx(**how):
    saved = io.BytesIO()
    cell_types().to_excel(saved, index=False, **how)
    return saved.getvalue()


def delta_parquet():
    saved, table = io.BytesIO(), pa.Table.from_pandas(cell_types())
    pq.write_table(table, saved, use_dictionary=False, column_encoding={"ward": "DELTA_BYTE_ARRAY"})
    return saved.getvalue()


SAVED = {
    "comma": text,
    "tab": lambda: text(sep="\t"),
    "bar": lambda: text(sep="|"),
    "semicolon": lambda: text(sep=";"),
    "decimal comma": lambda: text(sep=";", decimal=","),
    "quoted decimal comma": lambda: text(decimal=","),
    "all quoted": lambda: text(quoting=csv.QUOTE_ALL),
    "spaces around quotes": lambda: text(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "windows": lambda: text(lineterminator="\r\n").encode("cp1252"),
    "old mac": lambda: text(lineterminator="\r"),
    "double spaced": lambda: text(lineterminator="\r\r\n"),
    "bom": lambda: text().encode("utf-8-sig"),
    "utf-16": lambda: text(sep="\t").encode("utf-16"),
    "no last line end": lambda: text().rstrip(),
    "separator hint": lambda: "sep=;\n" + text(sep=";"),
    "titles": lambda: "Ward report, 2024\n\nExported by:,J\nRows:,24\n" + text(),
    "padded title": lambda: "Ward report,,,,,,,,\n,,,,,,,,\n" + text(),
    "titles with commas": lambda: "Ward 3, east\nMay, 2024\n" + text(sep=";", decimal=","),
    "trailing separators": lambda: text(lineterminator="\n").replace("\n", ",\n"),
    "trailing separators in rows": lambda: (
        text(lineterminator="\n").replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "trailing separator in header": lambda: text().replace("\n", ",\n", 1),
    "blank rows": lambda: text().replace("\nK003", "\n\n  \n,,,\nK003") + ",,,,,,,,\n" * 20_000,
    "blank first column": lambda: "".join(f",{line}\n" for line in text().splitlines()),
    "gzip": lambda: gzip.compress(text().encode()),
    "xlsx": xlsx,
    "xlsx off the corner": lambda: xlsx(startrow=3, startcol=2),
    "parquet": lambda: cell_types().to_parquet(),
    "delta parquet": delta_parquet,
    "frame bytes": lambda: frame_bytes(cell_types()),
    "nullable dtypes": lambda: cell_types().convert_dtypes(),
    "arrow dtypes": lambda: cell_types().convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda: cell_types().astype(object),
    "categoricals": lambda: cell_types().astype("category"),
    "named index": lambda: cell_types().set_index("patient_id"),
    "named index in parquet": lambda: cell_types().set_index("patient_id").to_parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_table(form):
    assert content(read(SAVED[form]())) == content(read(cell_types()))


def test_the_table_holds_the_frames_values():
    table, frame = read(text()), cell_types()
    np.testing.assert_array_equal(table.numbers(["weight", "age"]), frame[["weight", "age"]])
    np.testing.assert_array_equal(table.dates("seen"), frame["seen"])
    assert labels(table, "ward") == frame["ward"].tolist()


def test_the_profile_says_how_the_file_was_read_and_that_reads_it_again():
    data = ("Größen\n" + text(sep=";", decimal=",")).encode("utf-16")
    how = read(data).profile.read
    assert (how.format, how.delimiter, how.decimal, how.header_row) == ("csv", ";", ",", 2)
    again = read(data, **how.model_dump(exclude={"format", "skipped"}))
    assert again.profile == read(data).profile


def test_options_override_what_is_detected():
    assert names(read("a b\n1 2\n3 4\n", delimiter=" ")) == ["a", "b"]
    assert names(read("a,b\nc,d\n1,2\n", header_row=2)) == ["c", "d"]
    assert names(read("año,b\n1,2\n".encode("cp850"), encoding="cp850")) == ["año", "b"]
    assert labels(read("a;b\n1,5;2\n", decimal="."), "a") == ["1,5"]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *[("Müller", "utf-8"), ("µg", "utf-8"), ("Décès", "cp1252"), ("cm³", "cp1252")],
        *[("Терапия", "cp1251"), ("循環器内科", "cp932"), ("mężczyzna", "cp1250")],
    ],
)
def test_one_late_word_settles_the_encoding(word, encoding):
    data = ("a,b\n" + "1,x\n" * 60_000 + f"2,{word}\n").encode(encoding)
    assert labels(read(data), "b")[-1] == word


@pytest.mark.parametrize(
    "name", ["creat µmol/L", "temp °C", "kg/m²", "cost £", "Größe", "año", "WBC x10³/µL", "Âge"]
)
def test_one_sign_in_a_western_header_is_not_another_script(name):
    data = f"age,{name},T °F\n" + "64,88,37.7\n" * 40
    assert names(read(data.encode("cp1252")))[1:] == [name, "T °F"]


def test_the_format_comes_from_the_content(tmp_path):
    (path := tmp_path / "table.xlsx").write_bytes(text().encode())
    assert read_table(path).profile == read_table(str(path)).profile == read(text()).profile


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "no_rows"),
        (b"a,b\n", "no_rows"),
        (b'[\n{"a": 1},\n{"a": 2}]', "unknown_format"),
        (b"<html>\n<table>\n", "unknown_format"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "unknown_format"),
        (gzip.compress(b"a,b\n1,2\n")[:-5], "damaged_file"),
        (b"PK\x03\x04 cut short", "damaged_file"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged_file"),
        (b"PAR1\0\0 cut short", "damaged_file"),
        (pd.DataFrame({"a": [[1], [2]]}).to_parquet(), "nested_column"),
        (pd.DataFrame({"a": ["\ud800"]}, dtype=object), "unreadable_column"),
        (pd.DataFrame({"a": []}), "no_rows"),
        (pd.DataFrame(index=[1, 2]), "no_rows"),
        ("no such file.csv", "unreadable_file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_refused(data, code):
    with pytest.raises(InputError) as refusal:
        read_table(data)
    assert refusal.value.code == code


def test_an_odd_frame_is_uploaded_as_the_same_table():
    frame = pd.DataFrame(
        {
            "mixed": [1, "x", None, True],
            0: pd.array([2**60 + 1, None, 2**60 + 2, 4], "Int64"),
            ("a", "b"): [decimal.Decimal("1.5"), 2, np.inf, None],
            "stay": pd.to_timedelta([24, 36, None, 72], "h"),
            "at": pd.date_range("2024-03-30 23:30", periods=4, tz="Europe/Paris"),
            "born": [datetime.date(1950, 1, 2)] * 4,
            "none": None,
        },
        index=pd.MultiIndex.from_arrays([list("abcd"), range(4)], names=["site", None]),
    )
    frame.insert(1, "mixed", 1.5, allow_duplicates=True)
    table = read(frame)
    assert content(read(frame_bytes(frame))) == content(table)
    assert names(table) == ["site", "mixed", "mixed.1", "0", "a b", "stay", "at", "born", "none"]
    assert labels(table, "mixed") == ["1", "x", None, "True"]
    assert labels(table, "0")[0] == str(2**60 + 1)
    np.testing.assert_array_equal(table.numbers(["stay"])[:, 0], [1, 1.5, np.nan, 3])
    assert str(table.dates("at")[0]) == "2024-03-30"


def test_a_frame_keeps_its_blank_rows_and_is_not_changed():
    frame = pd.DataFrame([[1, np.inf], [np.nan, np.nan], [2, 3]])
    assert read(frame).profile.rows == 3
    assert frame.iloc[0, 1] == np.inf


def test_a_frames_hash_follows_its_content():
    changed = cell_types()
    changed.loc[5, "ward"] = "Other"
    frames = [
        cell_types(),
        cell_types().astype({"age": float}),
        changed,
        cell_types().assign(age=1),
    ]
    first, same, *others = (read(frame).profile.sha256 for frame in frames)
    assert first == same
    assert first not in others


ARFF = """% A comment
@RELATION heart
@attribute 'blood pressure' numeric
@attribute grade{1,2,3}
@attribute note string

@data
120,1,'l\\'été, froid'
% between rows
\t?,2,"b",
130, 3 ,c % a remark
"""


def test_arff_keeps_its_declared_categories():
    table = read(ARFF)
    assert [column.kind for column in table.profile.columns[:2]] == ["numeric", "categorical"]
    assert labels(table, "blood pressure") == ["120", None, "130"]
    assert labels(table, "note") == ["l'été, froid", "b", "c"]


@pytest.mark.parametrize("row", ["1,2", "1,2,c,d", "{9 1}", "1,4,c", "1,2,c,{5}"])
def test_a_bad_arff_row_is_refused_with_its_line(row):
    with pytest.raises(InputError, match=r"ine 12 "):
        read(ARFF + row)


ROWS = [["age", "sex", "died"], *([40 + at, "MF"[at % 2], at % 2] for at in range(30))]


def test_notes_and_legends_are_not_taken_for_the_table():
    legend = [["Column", "Meaning"], ["age", "Years"], ["died", "In hospital"]]
    data = workbook(Notes=[["Read me"], ["Made in May"]], Legend=legend, Data=ROWS, Blank=[])
    assert read(data).profile.read.sheet == "Data"


def test_several_tables_are_listed_and_one_can_be_chosen():
    data = workbook(Notes=[["Read me"]], North=ROWS, South=ROWS[:3])
    with pytest.raises(InputError, match=r"table: 'North', 'South'\. Set `sheet`"):
        read(data)
    assert read(data, sheet="South").profile.rows == 2
    with pytest.raises(InputError, match=r"no sheet 'West'.*North"):
        read(data, sheet="West")


def test_header_row_counts_the_rows_of_the_sheet():
    data = workbook(Data=[[], [], ["Two\nlines"], *ROWS])
    assert read(data).profile.read.header_row == 4
    assert names(read(data, header_row=4)) == ROWS[0]


def test_typed_numbers_in_a_sheet_ignore_the_decimal_mark_of_text():
    data = workbook(Data=[["typed", "text"], [1.234, "1,5"], ["#DIV/0!", "2,125"], [2, "<0,5"]])
    expected = [[1.234, 1.5], [np.nan, 2.125], [2, 0.5]]
    for options in ({}, {"decimal": ","}):
        np.testing.assert_array_equal(read(data, **options).numbers(["typed", "text"]), expected)
