"""A row is read as training read it, by any route and beside any other rows."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fscore import InputError, ReadOptions
from fscore.tables.cells.grid import SPACE
from fscore.tables.cells.parsing import _read_words, read_word
from fscore.tables.reading import read_table
from fscore.tables.table import Table
from tests.models.inputs.trained import codes, csv, one_column, trained, ward
from tests.tables.samples import workbook

STYLES = {
    "point": lambda x: f"{x:.3f}",
    "comma": lambda x: f"{x:.3f}".removesuffix("5").replace(".", ","),
    "thousands": lambda x: f"{x * 400:,.0f}",
    "german": lambda x: f"{x * 400:,.0f}".replace(",", "."),
    "unit": lambda x: f"{x:.1f} mg/dL",
    "mixed_units": lambda x: f"{x:.1f}" + ["", "", "", " kg", " lb"][int(x * 100) % 5],
    "censored": lambda x: "<0.5" if x < 0.5 else f"{x:.2f}" + " H" * int(x > 8),
    "duration": lambda x: str(pd.Timedelta(hours=round(x * 10))).removeprefix("0 days "),
    "flag": lambda x: str(x > 4),
    "answer": lambda x: ["yes", "Y", "YES ", "no", "N", "None"][int(x) % 6],
    "genotype": lambda x: ["AA", "Aa", "aa"][int(x) % 3],
    "icd": lambda x: ["345.1", "345.10", "V45", "250.00", "038"][int(x) % 5],
    "options": lambda x: ["1", "1,3", "2,3", "1,2,3", "2"][int(x) % 5],
    "grade": lambda x: ["1", "2", "2.0", ">2", "-"][int(x) % 5],
    "day_first": lambda x: f"{int(x * 3) + 1:02}/{int(x * 7) % 12 + 1:02}/2021",
    "iso": lambda x: f"2021-{int(x) + 1:02}-{int(x * 70) % 28 + 1:02} 10:00",
    "sas_date": lambda x: str(22_000 + int(x * 100)),
    "coded_gaps": lambda x: "999" if x > 8 else "unk" if x < 1 else f"{x:.1f}",
}


def messy(seed):
    rng = np.random.default_rng(seed)
    columns = {"mrn": [f"P{at:04}" for at in range(60)]}
    for name in rng.permutation(list(STYLES))[:8].tolist():
        cells = np.array([STYLES[name](x) for x in rng.uniform(0, 9, 60)], dtype=object)
        cells[rng.integers(1, 60, 4)] = rng.choice(["", "NA", "?", "hemolysed", "-"], 4)
        columns[name] = cells
    return pd.DataFrame(columns).astype(str)


@pytest.mark.parametrize("seed", range(24))
def test_every_route_and_batch_reads_the_training_rows_as_training_did(seed):
    frame = messy(seed)
    separator, options = ",;\t"[seed % 3], ReadOptions(decimal=[None, None, None, "."][seed % 4])
    try:
        table = read_table(csv(frame, sep=separator), options)
    except InputError as error:
        assert error.code == "ambiguous_decimal"  # noqa: PT017
        table = read_table(csv(frame, sep=separator), ReadOptions(decimal=","))
    missing = {"coded_gaps": [999, "unk"][: 1 + seed % 2], "answer": ["None"]}
    reader, values = trained(Table.load(table.dump()), missing=missing)
    whole = reader.read(frame)
    assert_array_equal(whole.values, values)

    rng = np.random.default_rng(seed)
    for size in (1, 2, 5, 60):
        rows = rng.permutation(60)[:size]
        part = frame.iloc[rows, rng.permutation(frame.shape[1])]
        routes = [part, part.to_dict("records"), csv(part), csv(part, sep=";"), pa.table(part)]
        for batch in map(reader.read, routes):
            assert_array_equal(batch.values, values[rows])
            assert_array_equal(batch.states, whole.states[rows])
            assert list(batch.identifiers["mrn"]) == list(part["mrn"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0123456789.,-+ <%()'eH:", "000", "kg", "NA", "true", "\uff15"])))
def test_one_word_is_read_as_a_column_of_words_is(parts):
    text = "".join(parts).strip(SPACE)
    forms, values, marks, unsure = _read_words(pa.array([text], pa.large_string()))
    assert_array_equal(read_word(text)[:4], [forms[0], values[0], marks[0], unsure[0]])


@pytest.mark.parametrize("rows", [1, 200])
def test_typed_tables_of_any_library_agree(rows):
    frame = ward(200).assign(
        vent=lambda f: f.age % 2 == 0,
        stay=lambda f: pd.to_timedelta(f.age * 5, unit="h"),
        seen=lambda f: pd.Timestamp("2020-01-01") + pd.to_timedelta(f.age, unit="D"),
        score=lambda f: (f.age % 7).astype("Int64").mask(f.age > 80),
        ph=lambda f: (7 + f.age / 200).astype("float32"),
        unit=lambda f: f.unit.astype("category"),
    )
    reader, values = trained(frame, kinds={"score": "categorical"})
    part, parquet = frame[:rows], io.BytesIO()
    part.to_parquet(parquet)
    sources = [part, part.astype(object), part.set_index("age"), pl.from_pandas(part)]
    for source in [*sources, part.to_dict("records"), parquet.getvalue()]:
        assert_array_equal(reader.read(source).values, values[:rows])


def test_a_table_stored_in_format_1_is_read_as_it_was_then():
    table = Table.load((Path(__file__).parents[2] / "tables/format-1-folded.arrows").read_bytes())
    reader, values = trained(table)
    assert_array_equal(reader.read(table.cells([c.name for c in reader.columns])).values, values)


def test_the_decimal_mark_is_the_trained_one_of_each_column():
    commas, points = [f"{x},{x}5" for x in range(1, 30)], [f"{x**3}.5" for x in range(1, 30)]
    reader, _ = trained(csv({"lactate": commas, "cost": points}))
    assert [column.decimal for column in reader.columns] == [",", "."]
    assert reader.read({"lactate": "2,070", "cost": "2,070"}).values.tolist() == [[2.07, 2070]]
    # 2,070 would be far off the scale of lactate.
    assert reader.read({"lactate": "2.070", "cost": "2.070"}).values.tolist() == [[2.07, 2.07]]
    stated = reader.read({"lactate": "2,070", "cost": "2,070"}, ReadOptions(decimal=","))
    assert stated.values.tolist() == [[2.07, 2.07]]


@pytest.mark.parametrize("levels", [("False", "True"), ("no", "yes"), ("0", "1"), ("f", "t")])
@pytest.mark.parametrize("kind", ["categorical", "numeric"])
def test_true_one_and_yes_meet_their_level(levels, kind):
    if kind == "numeric" and levels[0] in ("no", "f"):
        kind = "categorical"
    reader = one_column(levels * 10, kinds={"x": kind})
    answers = [True, 1, 1.0, "1", "yes", "Y", "TRUE", np.True_], [False, 0, 0.0, "no", "N", "false"]
    for code, cells in zip((1, 0), answers, strict=True):
        batch = reader.read([{"x": cell} for cell in cells])
        assert set(batch.values[:, 0]) == {code}
        assert not batch.states.any()


def test_yes_is_not_the_one_of_a_numbered_list():
    assert codes(one_column([1, 2] * 9, kinds={"x": "categorical"}).read({"x": "yes"})) == [
        ["unseen"]
    ]


def test_no_is_the_blank_of_a_tick_box():
    batch = one_column(["Yes", "Yes", "NA"] * 9).read([{"x": True}, {"x": "no"}, {"x": None}])
    assert_array_equal(batch.values[:, 0], [0, np.nan, np.nan])
    assert not batch.refused.any()
    assert not batch.states.any()


def test_a_date_is_never_guessed():
    day = (np.datetime64("2024-04-03") - np.datetime64("1970-01-01")).astype(float)
    assert one_column(["25/01/2020", "02/03/2020"] * 9).read({"x": "03/04/2024"}).values == day
    iso = one_column(["2020-01-25", "2020-03-02"] * 9)
    assert codes(iso.read({"x": "03/04/2024"})) == [["no_values", "ambiguous_date"]]
    assert iso.read({"x": "25/04/2024"}).values == day + 22


@pytest.mark.parametrize("form", ["csv", pytest.param("xlsx", marks=pytest.mark.slow)])
def test_a_sparse_last_row_is_a_patient_and_totals_and_notes_are_not(form):
    reader, _ = trained(ward())
    rows = [
        ["Ward list", "", "", ""],
        list(ward().columns[1:]),
        *ward(12).iloc[:, 1:].to_numpy().tolist(),
        ["", "", "", ""],
        ["", 1.5, "", ""],
        ["Total", 14.2, "", ""],
        ["Source: the ward's own system", "", "", ""],
    ]
    legend = [[f"code {at}", at, at * 2] for at in range(99)]
    text = pd.DataFrame(rows).to_csv(index=False, header=False).encode()
    batch = reader.read(text if form == "csv" else workbook(a=legend, b=rows))
    assert len(batch.values) == 13
    assert batch.values[-1, 1] == 1.5
    assert "rows_skipped" in [note.code for note in batch.notes]


def test_a_total_below_one_patient_is_no_patient():
    text = b"mrn,age,bilirubin,sex,unit\nP1,60,1.5,F,medical\nTotal,60,1.5,,\n"
    assert len(trained(ward())[0].read(text).values) == 1


def test_a_first_row_of_odd_words_is_a_patient():
    reader, _ = trained(ward())
    frame = ward(9).iloc[:, 1:].astype(str).assign(unit="medical", sex="F")
    frame.iloc[0] = ["elderly", "hemolysed", "M", "cardiac"]
    assert codes(reader.read(csv(frame))) == [["unreadable"] * 2, *[[]] * 8]
