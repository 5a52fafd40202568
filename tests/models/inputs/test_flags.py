"""Which rows get no risk, what each row's flags say, and what a model file gives away."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from fscore import InputError
from fscore.models.inputs.column import InputColumn
from tests.models.inputs.trained import codes, csv, one_column, trained, ward

GLUCOSE = np.random.default_rng(0).lognormal(4.8, 0.3, 300).round().astype(int)
PATIENT = {"age": 60, "bilirubin": 1.0, "sex": "F", "unit": "medical"}


def notes(batch):
    return [(note.code, note.severity, *note.columns) for note in batch.notes]


def test_each_cell_says_what_was_done_to_it():
    reader, _ = trained(ward(), bounds=(np.array([18, 0, 0, 0]), np.array([94, 9, 0, 0])))
    changes = [{}, {"age": 104}, {"age": None}, {"age": "old"}, {"age": [1]}, {"unit": "burns"}]
    batch = reader.read([PATIENT | change for change in changes] + [{}, {"age": "?", "sex": ""}])
    assert batch.flag_texts().tolist() == [
        "",
        "clamped: age",
        "imputed: age",
        "unreadable: age",
        "unreadable: age",
        "unseen: unit",
        *["no_values: The row has none of the model's values"] * 2,
    ]
    assert batch.refused.tolist() == [False] * 6 + [True] * 2


def test_a_cell_in_another_unit_gets_no_risk():
    reader = one_column([f"{value} mg/dL" for value in GLUCOSE])
    cells = ["110 MG/DL", 110, "110 H", "110 mmol/L", "<6 mmol/l", 6.1]
    batch = reader.read([{"x": cell} for cell in cells])
    assert codes(batch) == [[], [], [], ["other_unit"], ["other_unit"], ["other_scale"]]
    assert batch.refused.tolist() == [False] * 3 + [True] * 3
    assert "takes mg/dl" in batch.flag_texts().tolist()[3]
    assert ("other_unit", "critical", "x") in notes(batch)


@pytest.mark.parametrize("name", ["Glucose (mg/dL)", "glucose [mg/dl]", "glucose_mg_dl"])
def test_a_header_in_another_unit_gets_no_risk(name):
    reader = one_column(GLUCOSE, name)
    assert codes(reader.read({"glucose (mg/dL)": 110})) == [[]]
    assert codes(reader.read({name: "110 mmol/L"})) == [["other_unit"]]
    assert codes(reader.read(b"id,Glucose (mmol/L)\n1,110\n")) == [["other_unit"]]
    assert codes(reader.read({"glucose mmol/l": 6, "glucose mg/dl": 110})) == [[]]


def test_a_row_of_units_below_the_names_counts():
    reader = one_column([f"{value} mg/dL" for value in GLUCOSE])
    assert codes(reader.read(b"age,x\nyears,mmol/L\n50,110\n")) == [["other_unit"]]
    assert codes(reader.read(b"age,x\nyears,mg/dL\n50,110\n")) == [[]]


@pytest.mark.parametrize(
    ("unit", "same"), [("kg", "Kgs"), ("ng/mL", "ug/L"), ("years", "yrs"), ("IU/L", "U/l")]
)
def test_a_unit_may_be_spelled_otherwise(unit, same):
    assert codes(one_column([f"{x} {unit}" for x in GLUCOSE]).read({"x": f"99 {same}"})) == [[]]


def test_a_unit_that_training_did_not_state_is_flagged():
    batch = one_column(GLUCOSE).read({"x": "110 mg/dL"})
    assert (codes(batch), batch.refused[0]) == ([["unit_unchecked"]], False)


@pytest.mark.parametrize("sigma", [0.1, 0.5, 1.0, 1.5])
def test_the_extremes_of_a_long_tail_keep_their_risk(sigma):
    training, later = np.split(np.random.default_rng(1).lognormal(0, sigma, 20_300), [300])
    assert one_column(training).read(csv({"x": later})).refused.mean() <= 0.0005


@pytest.mark.parametrize(("draw", "shape"), [("normal", (3, 1)), ("random", ()), ("gamma", (2,))])
def test_values_near_zero_keep_their_risk_in_a_column_that_comes_near_it(draw, shape):
    shares = []
    for rng in map(np.random.default_rng, range(10)):
        values = getattr(rng, draw)(*shape, size=5200)
        reader = one_column(np.abs(values[:200]))
        shares.append(reader.read(pd.DataFrame({"x": values[200:]})).refused.mean())
    assert np.mean(shares) < 0.0005


def test_a_negative_code_gets_no_risk_in_a_column_far_from_zero():
    assert codes(one_column(GLUCOSE).read([{"x": -1}, {"x": 0}])) == [["other_scale"], []]


@pytest.mark.parametrize("factor", [17, 1 / 17])
def test_a_table_on_another_scale_loses_the_risks_that_single_rows_would_keep(factor):
    table = ward()
    bounds = np.array([18, table.bilirubin.min(), 0, 0]), np.array([94, 7, 0, 0])
    reader, later = trained(table, bounds=bounds)[0], ward(60, seed=5)
    rows = later.assign(bilirubin=later.bilirubin * factor).to_dict("records")
    batch = reader.read([*rows, PATIENT, PATIENT | {"bilirubin": None}])
    assert np.mean([reader.read(row).refused[0] for row in rows]) < 0.7
    assert batch.refused[:60].mean() > 0.9
    assert ["column_shifted"] in codes(batch)
    assert codes(batch)[60:] == [[], ["imputed"]]
    assert not reader.read(later.assign(bilirubin=later.bilirubin * 2)).refused.any()


def test_fahrenheit_is_not_on_the_scale_of_celsius():
    celsius = np.random.default_rng(2).normal(37.2, 0.9, 300).round(1)
    for training, later in [(celsius, celsius * 1.8 + 32), (celsius * 1.8 + 32, celsius)]:
        assert one_column(training).read(csv({"x": later})).refused.all()


def test_names_match_whatever_their_case_and_a_lacking_column_is_refused():
    reader, values = trained(ward())
    assert (
        reader.read(ward().rename(columns=lambda name: f" {name.upper()}")).values == values
    ).all()
    for source in (ward(), csv(ward())):
        misspelt = ward().rename(columns={"bilirubin": "bilirubine"})
        with pytest.raises(InputError, match=r"lacks 'bilirubin'.*Did you mean 'bilirubine'"):
            reader.read(csv(misspelt) if isinstance(source, bytes) else misspelt)


def test_an_absent_key_is_missing_unless_another_looks_like_it():
    reader, _ = trained(ward().assign(bilirubin_d="x"))
    others = {key: value for key, value in PATIENT.items() if key != "bilirubin"}
    keys = ["height", "bilirubin_d", "bilirubin2", "bilirubine", "bili_rubin", "bilirubin (mg/dL)"]
    batch = reader.read([others | {key: 1.0} for key in keys])
    assert codes(batch) == [["imputed"]] * 3 + [["misspelt"]] * 3
    assert codes(reader.read(others | {"bilirubin": None, "bilirubine": 1})) == [["imputed"]]


def test_identifiers_stay_as_written_even_for_one_row():
    reader, _ = trained(ward().rename(columns={"mrn": "kode"}))
    batch = reader.read(b"kode,patient_id,bed,age,bilirubin,sex,unit\n007,12,3,60,1,F,medical\n")
    assert {k: list(v) for k, v in batch.identifiers.items()} == {
        "kode": ["007"],
        "patient_id": ["12"],
    }


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("bilirubin", lambda cells: cells * 17),
        ("bilirubin", lambda cells: cells.mask(cells.index % 4 > 0)),
        ("age", lambda cells: cells / 12),
        ("unit", lambda cells: cells.str[0]),
    ],
)
def test_a_plain_shift_is_critical(column, change):
    later = ward(40, seed=5)
    batch = trained(ward())[0].read(later.assign(**{column: change(later[column])}))
    assert [n for n in notes(batch) if "shift" in n[0]] == [("column_shifted", "critical", column)]


def test_ordinary_batches_have_not_shifted():
    reader, _ = trained(ward(100))
    for seed, rows in enumerate([1, 5, 8, 10, 20, 50, 500] * 10, 1):
        later = ward(rows, seed)
        batch = reader.read(later.assign(bilirubin=later.bilirubin * 1.2))
        assert [note for note in batch.notes if note.severity == "critical"] == []


def test_no_patient_can_be_found_in_a_description():
    levels = ["common"] * 20 + ["usual"] * 9 + ["encoded", "zebra fever"]
    reader = one_column(levels, encoded=[{0, 1}])
    assert reader.columns[0].levels == ["common", "encoded", "usual", None]
    assert reader.columns[0].distribution.shares[1] == 0
    assert codes(reader.read({"x": "zebra fever"})) == [["unseen"]]
    tiny = one_column([61.37, 72.91, 88.13, 90.57, 104.77]).columns[0]
    assert (tiny.distribution.cuts, tiny.distribution.median, tiny.largest) == ([], None, None)


@pytest.mark.parametrize(
    "damage",
    [
        {"kind": "categorical"},
        {"levels": ["a"]},
        {"epoch": "never"},
        {"smallest": 1e9},
        {"largest": float("nan")},
        {"distribution": {"rows": 0, "missing": 0, "shares": [1]}},
        {"distribution": {"rows": 9, "missing": 0, "shares": [0]}},
        {"distribution": {"rows": 9, "missing": 0, "shares": [0.5, 0.5]}},
        {"distribution": {"rows": 9, "missing": 0, "cuts": [2, 1], "shares": [0.5, 0.5, 0]}},
    ],
)
def test_a_damaged_description_is_refused(damage):
    with pytest.raises(ValidationError):
        InputColumn.model_validate(one_column(GLUCOSE).columns[0].model_dump() | damage)
