"""Which columns are measurements, categories, identifiers and patients."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.samples import column, read

ROWS = 120
rng = np.random.default_rng(0)
COUNTER = np.arange(ROWS) + 1
SCATTERED = rng.choice(np.arange(150_000, 450_000), ROWS, replace=False)
REPEATED = np.repeat(SCATTERED[: ROWS // 3], 3)
FEW = rng.integers(1, 9, ROWS)


def some(*values):
    return np.resize(np.array(values, object), ROWS)


def labelled(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


KINDS = {
    "identifier": [
        *((name, SCATTERED) for name in ["id", "encounter_id", "PatientID", "MRN", "patno"]),
        *((name, SCATTERED) for name in ["Sample code number", "Record No.", "hospital_number"]),
        ("x", COUNTER),
        ("x", rng.permutation(COUNTER) - 1),
        ("x", COUNTER + 1000),
        ("x", np.delete(np.arange(130), range(5, 15))),
        ("x", SCATTERED * 10_007),
        ("x", labelled("A-", SCATTERED)),
        ("x", labelled("1234567890123", SCATTERED)),
        ("x", labelled("00", SCATTERED)),
        ("Name", labelled("Jo Bloggs", FEW + COUNTER)),
        ("patient_id", [*REPEATED[1:], "unknown"]),
    ],
    "numeric": [
        *((name, SCATTERED) for name in ["x", "platelet_number", "lipid", "uric_acid", "PT"]),
        ("x", np.sort(SCATTERED)),
        ("x", np.sort(rng.random(ROWS))),
        ("x", rng.choice(np.arange(2500, 2900), ROWS, replace=False)),
        ("age", COUNTER),
        ("birth weight", COUNTER + 12_000),
        ("visit_number", FEW),
        ("number_inpatient", FEW),
        ("ID", rng.random(ROWS)),
        ("CD4", SCATTERED),
        *((name, SCATTERED // 10) for name in ["hum_alu_at", "admission_leukocytes"]),
        ("age_at_diagnosis", FEW + 50),
        ("x", some(0, 1)),
        ("x", ["095", *(SCATTERED[1:] % 150 + 100)]),
        ("weight", [f"{number % 90 + 50:03}" for number in SCATTERED]),
        ("admit_date", FEW + 2010),
        ("x", [*["<0.01"] * 80, *rng.random(40).round(2)]),
        ("x", some(1.2, 3.4, "<0.5", 2.2)),
        ("x", [*["not done"] * 70, *rng.random(50).round(3)]),
    ],
    "categorical": [
        *((name, FEW) for name in ["admission_type_id", "payerCode", "hospital_id", "icd9"]),
        *((name, REPEATED) for name in ["provider_id", "zip", "ZIP Code", "diag_1", "drg"]),
        *((name, FEW) for name in ["admission_code", "hospital_code", "study_id", "30day_code"]),
        ("exam_code", REPEATED),
        ("diagnosis_code", some(250.01, 401.9, 428)),
        ("icd10", labelled("P", REPEATED % 1000 + 1000)),
        ("x", [*(REPEATED[2:] % 900), "V45", "E885.9"]),
        ("x", some("02139", "10001", "94110")),
        ("x", ["02139", *(REPEATED[1:] // 10)]),
        ("x", ["038", "042", *(REPEATED[2:] % 800 + 140)]),
        ("drg", ["095", *(REPEATED[1:] % 150 + 100)]),
        ("x", some("<30", ">30", "NO")),
        ("x", some(0, 1, 2, ">2")),
        ("x", some("[0-10)", "10-19", "20-29")),
        ("x", some("1:40", "1:80", "1:160")),
        ("x", some("1:10", "1:20", "1:40", "1:80")),
        ("x", some("Y", "", "")),
        ("x", some(True, False)),
        ("x", some("May", "June")),
        ("patient", some("yes", "no")),
    ],
    "text": [("x", labelled("Seen on the ward, bed ", FEW + COUNTER))],
    "date": [
        ("x", some("Jan 2024", "Feb 2024")),
        ("x", some("1:30", "08:30", "17:05", "9:10", "unknown")),
    ],
    "constant": [("x", some("No", "NO ")), ("x", [*[5] * 119, ""])],
    "empty": [("x", some("", "?"))],
}


@pytest.mark.parametrize(
    ("kind", "name", "cells"), [(kind, *case) for kind, cases in KINDS.items() for case in cases]
)
def test_kind(kind, name, cells):
    assert column(cells, name).profile.columns[1].kind == kind


def test_an_unnamed_first_column_of_leftover_row_numbers_is_an_identifier():
    frame = pd.DataFrame({"age": FEW}, index=SCATTERED)
    assert read(frame.to_csv()).profile.columns[0].kind == "identifier"


def test_a_first_column_that_the_file_is_sorted_by_stays_a_measurement():
    frame = pd.DataFrame({"ferritin": np.arange(40, 100), "died": FEW[:60]})
    assert read(frame).profile.columns[0].kind == "numeric"


@pytest.mark.parametrize(
    ("columns", "groups", "patients"),
    [
        ({"ID": labelled("CONT-", REPEATED)}, ["ID"], ["ID"]),
        ({"id": COUNTER, "hospital_id": REPEATED, "diag": REPEATED}, [], []),
        ({"encounter_id": SCATTERED, "patient_nbr": REPEATED}, ["patient_nbr"], ["patient_nbr"]),
        ({"subject_id": REPEATED, "hadm_id": REPEATED}, ["subject_id"], ["subject_id"]),
        ({"mrn": REPEATED, "PatientID": REPEATED}, ["mrn", "PatientID"], ["mrn", "PatientID"]),
        ({"mrn": SCATTERED, "study_id": REPEATED}, [], ["mrn"]),
        ({"id": COUNTER, "record_id": REPEATED}, ["record_id"], []),
        ({"who": labelled("PT-", REPEATED)}, ["who"], ["who"]),
    ],
)
def test_patients_and_groups(columns, groups, patients):
    profile = read(pd.DataFrame(columns)).profile
    assert [column.name for column in profile.columns if column.may_group] == groups
    assert [column.name for column in profile.columns if column.names_patient] == patients


@pytest.mark.parametrize(
    "name",
    [
        *["Patient ID (anonymised)", "PatientDurableKey", "patient_pseudonym", "PID_hash"],
        *["anon_id", "pseudo_id", "hashed_id", "research_id", "unique_id", "uid", "MRN#", "URN"],
    ],
)
def test_a_masked_or_local_patient_identifier_is_the_group(name):
    assert column(REPEATED, name).profile.columns[1].may_group
