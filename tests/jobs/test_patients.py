"""One patient's rows never straddle a split, whatever the table calls them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_iris, load_wine

import fscore
from benchmarks.traps import plants
from fscore.jobs.local import plan_job
from tests.jobs.samples import codes, outcome
from tests.patients import patients

NEAREST = {"classifier": {"name": "knn", "k": 1}}


def cohort(frame, **fields):
    return plan_job(frame, {"target": "died", **fields}).cohort


def repeated(rows, seed=0, likeness=0.98, changing=False):
    """Each of the patients has `rows` rows. Their outcomes are coin tosses."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(len(rows)), rows))
    own, noise = rng.normal(size=(len(rows), 5))[patient], rng.normal(size=(len(patient), 5))
    labs = (np.sqrt(likeness) * own + np.sqrt(1 - likeness) * noise).round(2)
    died = rng.integers(2, size=len(patient))
    frame = pd.DataFrame(labs).add_prefix("lab")
    return frame.assign(died=died if changing else died[patient]), patient


KEYS = {
    "serial": lambda patient: patient + 1,
    "scattered": lambda patient: patient * 7919 % 9001 + 100,
    "long": lambda patient: patient * 104_729 % 899_981 + 100_000,
    "by centre": lambda patient: patient % 4 * 1000 + patient // 4 + 1001,
    "text": lambda patient: np.char.add("zq", (patient * 31 % 1009).astype(str)),
}


@pytest.mark.parametrize("key", KEYS)
def test_the_patient_column_is_found_from_its_values(key):
    frame, patient = repeated([3] * 120)
    result, rows = outcome(frame.assign(lopnr=KEYS[key](patient)), **NEAREST)
    assert (result.group, [(c.name, c.reason) for c in result.left_out]) == (
        "lopnr",
        [("lopnr", "group")],
    )
    assert (rows.groupby("lopnr").fold.nunique() == 1).all()
    assert {"group_detected", "chance_level"} <= set(codes(result))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("rows", "traits"),
    [
        ([2] * 40, {}),
        ([4] * 100, {"likeness": 0.5, "changing": True}),
        ([4] * 100, {"likeness": 0}),
        ([1] * 500 + [2] * 30, {}),
        ([100] * 25, {"likeness": 0.7}),
        ([*range(1, 30), *[1, 2] * 60], {"likeness": 0.6}),
    ],
    ids=["few", "changing outcome", "outcome alone", "rare returns", "hourly", "uneven"],
)
def test_patients_are_found_in_any_pattern_of_visits(rows, traits, seed):
    frame, patient = repeated(rows, seed, **traits)
    assert cohort(frame.assign(ipp=KEYS["long"](patient))).group == "ipp"


def test_patients_are_found_by_what_never_changes():
    frame, patient = repeated([3] * 150, likeness=0, changing=True)
    fixed = patients(150)[["age", "smoker"]].iloc[patient].reset_index(drop=True)
    assert cohort(frame.join(fixed).assign(k=patient)).group == "k"


def test_patients_win_over_their_admissions_and_a_placeholder_is_nobody():
    frame, patient = repeated([6] * 80)
    admission = patient * 2 + frame.groupby(patient).cumcount() % 2
    assert cohort(frame.assign(encounter_id=admission, k=patient)).group == "k"
    assert cohort(frame.assign(a=admission, k=patient)).group == "k"
    assert cohort(frame.assign(k=np.where(patient < 20, 0, patient))).group == "k"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("levels", [60, 150, 400])
def test_a_patients_diagnosis_is_not_taken_for_the_patient(levels, seed):
    diagnosis = np.char.add("K", np.random.default_rng(seed).integers(levels, size=200).astype(str))
    frame, patient = repeated([3] * 200, seed)
    assert cohort(frame.assign(v1=diagnosis[patient], v2=KEYS["scattered"](patient))).group == "v2"
    if levels < 400:
        frame, origin = copies("twice", seed)
        assert cohort(frame.assign(v1=diagnosis[origin])).group is None


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rows", [300, 3000])
def test_wards_ages_and_diagnoses_are_no_patients(rows, seed):
    rng, frame = np.random.default_rng(seed), patients(rows, seed)
    ward, code = rng.integers(30, size=rows), rng.zipf(1.3, rows) % 400
    age = frame.age.round()
    frame = frame.assign(
        v1=ward,
        floor=ward * 7 % 5,
        lactate=frame.lactate + rng.normal(0, 0.6, 30)[ward],
        noise0=frame.noise0 + rng.normal(0, 0.6, 30)[ward],
        v2=np.char.add("K", code.astype(str)),
        chapter=code * 13 % 9,
        tariff=rng.gamma(2, 1, 400).round(2)[code],
        v3=age,
        born=2020 - age,
        band=age // 10,
        died=np.where(rng.random(rows) < 0.4, code % 2, frame.died),
    )
    found = cohort(frame)
    assert (found.group, found.flow.copied, found.left_out) == (None, 0, [])


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits, load_diabetes])
def test_nothing_is_found_in_untouched_real_tables(load):
    frame = load(as_frame=True, **({"scaled": False} if load is load_diabetes else {})).frame
    frame["target"] = frame.target > 140 if load is load_diabetes else frame.target
    found = cohort(plants.anonymous(frame, "target"), target="y")
    assert (found.group, found.flow.copied, found.follow_up, found.missing_values) == (
        None,
        0,
        [],
        {},
    )


@pytest.mark.parametrize("trap", plants.TRAPS, ids=lambda trap: trap.__name__)
@pytest.mark.slow
def test_a_trap_in_a_real_table_leaves_the_score_as_it_was(trap):
    frame = load_diabetes(as_frame=True, scaled=False).frame
    frame = plants.anonymous(frame.assign(target=(frame.target > 140).astype(int)), "target")
    table, fields, clean = trap(frame, np.random.default_rng(0))
    forest = {"target": "y", "classifier": {"name": "random_forest", "trees": 40}, **fields}
    ours, theirs = (outcome(t, **forest)[0] for t in (table, frame if clean is None else clean))
    assert "k1" not in ours.candidates or trap is plants.joined_rows
    areas = [(each.holdout or each.validation).metrics["roc_auc"] for each in (ours, theirs)]
    assert areas[0] == pytest.approx(areas[1], abs=0.04)


def copies(how, seed=0):
    rng = np.random.default_rng(seed)
    frame = patients(200, seed).assign(died=rng.integers(2, size=200), age=lambda f: f.age.round())
    origin = np.r_[np.arange(200), np.arange(40 if how == "some" else 200)]
    frame = frame.iloc[origin].reset_index(drop=True)
    if how == "joined":
        frame = frame.assign(drug=rng.choice(list("abc"), 400), dose=rng.integers(500, size=400))
    if how == "edited":
        for row, column in enumerate(rng.integers(4, size=200), 200):
            frame.loc[row, f"noise{column}"] += 0.5
    return frame, origin


@pytest.mark.parametrize("how", ["twice", "some", "joined", "edited"])
def test_copied_rows_stay_in_one_fold(how):
    frame, origin = copies(how)
    result, rows = outcome(frame, **NEAREST)
    assert (result.group, result.rows.copied) == (None, len(frame) - 200)
    assert (rows.groupby(origin).fold.nunique() == 1).all()
    assert {"rows_copied", "chance_level"} <= set(codes(result))
    assert "age" in result.candidates


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("columns", [4, 10, 20])
def test_rows_that_are_equal_by_chance_are_no_copies(columns, seed):
    rng = np.random.default_rng(seed)
    died = rng.integers(2, size=800)
    frame = pd.DataFrame((rng.random((800, columns)) < 0.12) ^ died[:, None]).add_prefix("q")
    assert frame.duplicated().mean() > 0.1
    assert cohort(frame.assign(died=died)).flow.copied == 0


def test_group_false_turns_both_off():
    assert outcome(copies("twice")[0], group=False, **NEAREST)[0].validation.score > 0.8
    frame, patient = repeated([3] * 100)
    result, _ = outcome(frame.assign(k=patient), group=False)
    assert "k" in result.candidates
    assert "patients_split" in codes(result)


def test_studies_keep_copies_together_but_for_the_papers_protocols():
    def score(protocol):
        quick = {"baselines": [], "runs": 5, "protocol": protocol, **NEAREST}
        study = fscore.study(copies("twice")[0], ["filter"], target="died", **quick)
        return study.summaries[0].score.mean

    assert score("nested") < 0.6 < 0.8 < score("mda-paper")


@pytest.mark.parametrize("name", ["k", "patient_id"])
@pytest.mark.parametrize("given", [False, True])
def test_an_identifier_on_first_rows_is_filled_down(name, given):
    frame, patient = repeated([3] * 100)
    frame, patient = frame.iloc[np.argsort(patient)].reset_index(drop=True), np.sort(patient)
    frame[name] = np.where(np.arange(300) % 3, np.nan, patient + 1)
    result, rows = outcome(frame, **({"group": name} if given else {}))
    assert (result.group, result.rows.used) == (name, 300)
    assert (rows.groupby(patient).fold.nunique() == 1).all()
    assert "group_filled" in codes(result)


def test_rows_of_nobody_are_set_aside_where_patients_return():
    frame, patient = repeated([4] * 100)
    frame["mrn"] = np.where(np.arange(400) % 5 < 2, np.nan, patient)
    result, _ = outcome(frame, **NEAREST)
    assert (result.rows.used, result.rows.unidentified) == (240, 160)
    assert {"group_missing", "chance_level"} <= set(codes(result))
    kept, _ = outcome(frame, missing_values={"mrn": []})
    assert kept.rows.used == 400
    assert [n.severity for n in kept.notes if n.code == "group_missing"] == ["warning"]


@pytest.mark.parametrize("fields", [{}, {"group": "kode"}])
@pytest.mark.parametrize("second_table", [False, True])
def test_the_holdout_keeps_out_the_patients_that_it_shares(fields, second_table):
    frame, patient = repeated([2] * 100 + [1] * 150)
    late = frame.groupby(patient).cumcount() == 1
    frame = frame.assign(kode=KEYS["text"](patient), id=[f"R{row:04}" for row in range(350)])
    if second_table:
        later = frame[late].assign(id=[f"R{row:04}" for row in range(100)])
        result, _ = outcome(frame[~late], holdout=later, **fields, **NEAREST)
    else:
        holdout = {"column": "late", "values": True}
        result, _ = outcome(frame.assign(late=late), holdout=holdout, **fields, **NEAREST)
    assert (result.rows.shared_with_holdout, result.rows.used) == (100, 150)
    assert result.holdout.score < 0.65


def test_the_holdout_keeps_out_its_copies():
    frame = patients(400)
    result, _ = outcome(frame[:300], holdout=frame[200:])
    assert result.rows.shared_with_holdout == 100


def test_a_date_holdout_keeps_the_sites():
    frame = patients().assign(
        v1=list("abcdef") * 50, admitted=pd.date_range("2020-01-01", periods=300)
    )
    result, _ = outcome(frame, group="v1", holdout={"column": "admitted", "since": "2020-09-07"})
    assert (result.rows.used, result.rows.shared_with_holdout) == (250, 0)
    assert "group_is_site" in codes(result)
