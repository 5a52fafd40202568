"""Unknown outcomes, missing codes and follow-up times are not taken at face value."""

import numpy as np
import pandas as pd
import pytest

import fscore
from benchmarks.traps.plants import follow_up_time
from tests.jobs.samples import codes, outcome
from tests.jobs.test_patients import cohort
from tests.jobs.test_review import predict
from tests.patients import patients


def labelled(other, negative="no", positive="yes"):
    frame = patients()
    died = np.where(frame.died, positive, negative).astype(object)
    died[::10] = other
    return frame.assign(died=died)


@pytest.mark.parametrize(
    "word",
    ["Unknown", "UNK", "Not recorded", "[Not Available]", "9 - Unknown", "n/k", "NR", "-", "999"],
)
@pytest.mark.parametrize("fields", [{}, {"positive_label": "yes"}])
def test_an_unknown_outcome_is_no_class(word, fields):
    found = cohort(labelled(word), **fields)
    assert (found.outcome.classes, found.flow.unlabelled) == (["no", "yes"], 30)
    assert found.missing_values == {"died": [word]}


@pytest.mark.parametrize(
    "levels",
    [("NR", "CR", "PR"), ("-", "+", "++"), ("9", "7", "8"), ("None", "mild", "severe"), (-1, 0, 1)],
)
def test_a_class_that_only_looks_unknown_stays(levels):
    assert len(cohort(labelled(*levels)).outcome.classes) == 3


def test_the_spec_decides_which_outcomes_are_unknown():
    frame = labelled("Unknown")
    assert len(cohort(frame, missing_values={"died": []}).outcome.classes) == 3
    assert cohort(frame, positive_label="unknown").outcome.classes[1] == "Unknown"
    assert cohort(labelled("moved"), missing_values={"died": "Moved"}).outcome.classes == [
        "no",
        "yes",
    ]
    assert outcome(frame, compare="age")[0].validation.compare


def test_the_result_lists_each_side_of_the_positive_label():
    frame = labelled("UNK").assign(died=lambda f: f.died.where(f.ward != "icu", "moved"))
    result, _ = outcome(frame, positive_label="yes")
    assert result.class_values == {"not yes": ["no", "moved"], "yes": ["yes"]}
    assert {"class_values", "unknown_outcomes"} <= set(codes(result))


def column(kind, rng, rows=400):
    return {
        "ph": rng.normal(7.38, 0.06, rows).round(2),
        "age": rng.normal(60, 12, rows).clip(18, 95).round(),
        "young": rng.integers(18, 66, rows),
        "crp": rng.lognormal(2, 1, rows).clip(0, 400).round(1),
        "excess": rng.normal(0, 4, rows).round(1),
        "binary": rng.integers(2, size=rows),
        "grade": rng.integers(1, 5, rows),
        "count": rng.poisson(2, rows),
        "ferritin": rng.lognormal(6, 0.8, rows).round(),
    }[kind].astype(float)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "planted"),
    [
        ("ph", [-1]),
        ("ph", [99.9]),
        ("ph", [1000]),
        ("age", [999]),
        ("age", [-1]),
        ("age", [-999, 888, 999]),
        ("young", [99]),
        ("crp", [-1]),
        ("crp", [999]),
        ("excess", [-99]),
        ("binary", [9]),
        ("grade", [8, 9]),
        ("count", [-9, -8]),
        ("ferritin", [999]),
    ],
)
def test_missing_codes_are_found(kind, planted, seed):
    values = column(kind, np.random.default_rng(seed))
    values[: 20 * len(planted)] = np.repeat(planted, 20)
    assert cohort(patients(400).assign(v1=values)).missing_values == {"v1": planted}


@pytest.mark.parametrize("seed", range(5))
def test_real_spikes_are_values(seed):
    rng = np.random.default_rng(seed)
    frame = patients(400).assign(
        dose=np.where(rng.random(400) < 0.4, 0, rng.normal(50, 2, 400).round(1)),
        troponin=column("crp", rng).clip(5, None),
        capped=column("age", rng).clip(None, 77),
        masked=np.where(rng.random(400) < 0.1, 90, column("young", rng)),
        ceiling=column("ferritin", rng).clip(None, 999),
        saturation=(100 - rng.poisson(3, 400)).clip(None, 99),
        sedation=rng.integers(-5, 5, 400),
        trend=rng.integers(-1, 2, 400),
        sign=rng.choice([-1, 1], 400),
        floor=column("excess", rng).clip(-5, None),
        apgar=rng.choice([3, 5, 6, 7, 8, 9], 400),
        **{kind: column(kind, rng) for kind in ("count", "excess", "ph")},
    )
    assert cohort(frame).missing_values == {}


def test_a_code_is_a_gap_wherever_the_column_is_read():
    frame, gaps = patients(400), np.arange(400) % 15 == 0
    blank, coded = (frame.assign(age=frame.age.mask(gaps, code)) for code in (np.nan, 999))
    fields = {"subgroups": "age", "compare": "age"}
    ours, theirs = outcome(coded, **fields)[0], outcome(blank, **fields)[0]
    assert ours.validation == theirs.validation
    assert ours.missing_values == {"age": [999]}
    assert [term.missing_values for term in ours.model.terms if term.column == "age"] == [[999]]
    assert [note.columns for note in ours.notes if note.code == "missing_codes"] == [["age"]]
    assert predict(ours, coded, coded)[1].risk.equals(predict(theirs, blank, blank)[1].risk)
    excluded = outcome(coded, exclude="age", **fields)[0].validation
    assert excluded.compare[0].rows == (~gaps).sum()


def test_the_spec_decides_which_values_are_missing():
    frame = patients().assign(age=lambda f: f.age.mask(f.index < 20, 999))
    frame.loc[:29, "lactate"] = 0
    given = cohort(frame, missing_values={"AGE": [], "lactate": "0", "ward": ["ICU"]})
    gaps = dict(zip(given.features.names, np.isnan(given.training.values).sum(axis=0), strict=True))
    assert (gaps["age"], gaps["lactate"], gaps["ward"]) == (0, 30, (frame.ward == "icu").sum())


def survival(name, seed=0):
    frame = patients(400, seed).rename(columns={"died": "y"})
    frame = follow_up_time(frame, np.random.default_rng(seed)).table
    return frame.rename(columns={"y": "died", "k1": name})


@pytest.mark.parametrize(
    "name",
    ["futime", "rfstime", "OS_MONTHS", "time", "d.time", "days_to_death", "Zeit", "v7", "qq"],
)
def test_the_follow_up_time_is_left_out(name):
    result, _ = outcome(survival(name))
    assert [(column.name, column.reason) for column in result.left_out] == [(name, "follow_up")]
    assert [n.severity for n in result.notes if n.code == "censoring_ignored"] == ["warning"]


@pytest.mark.parametrize("seed", range(5))
def test_other_times_and_protective_markers_stay(seed):
    rng, frame = np.random.default_rng(seed), patients(600, seed)
    frame = frame.assign(
        protime=rng.normal(11 + frame.died, 1).round(1),
        diagtime=rng.exponential(9, 600).round() + 1,
        time_in_hospital=rng.exponential(8 - 4 * frame.died).round() + 1,
        followup_sbp=rng.normal(130, 15, 600).round(),
        egfr=rng.normal(80 - 35 * frame.died, 20).clip(5, 120).round(),
        cd4=rng.gamma(2, 150 - 100 * frame.died).round(),
        v1=rng.normal(250 - 90 * frame.died, 60).clip(10).round(),
    )
    assert cohort(frame).left_out == []


@pytest.mark.parametrize("name", ["OS", "TTP", "RFT"])
def test_an_abbreviation_alone_is_no_follow_up_time(name):
    measured = patients().rename(columns={"died": "glaucoma", "lactate": name})
    assert cohort(measured, target="glaucoma").left_out == []
    timed = survival(name).rename(columns={"died": "glaucoma"})
    assert cohort(timed, target="glaucoma").follow_up == [name]


def test_a_competing_event_is_an_event_too():
    frame = survival("v7").assign(died=lambda f: f.died * (1 + (f.index % 5 > 0)))
    assert cohort(frame).follow_up == ["v7"]


def test_require_brings_the_follow_up_time_back():
    assert "futime" in outcome(survival("futime"), require="futime")[0].features


def test_a_study_makes_the_same_checks():
    frame = survival("futime").assign(age=lambda f: f.age.mask(f.index < 20, 999))
    frame["died"] = frame.died.astype(object).mask(frame.index >= 380, "UNK")
    study = fscore.study(frame, ["filter"], target="died", baselines=[], runs=1)
    [dataset] = study.datasets
    assert (dataset.rows, dataset.left_out) == (380, {"futime": "follow_up"})
    assert dataset.missing_values == {"age": [999], "died": ["UNK"]}


def test_a_column_that_predicts_by_being_missing_is_named():
    rng, frame = np.random.default_rng(0), patients(1500)
    frame["score"] = np.where(rng.random(1500) < 0.3 + 0.4 * frame.died, np.nan, frame.noise0)
    frame["lactate"] = frame.lactate.mask(rng.random(1500) < 0.15 - 0.1 * frame.died)
    result, _ = outcome(frame)
    [note] = [note for note in result.notes if note.code == "suspicious_gaps"]
    assert {"score", "lactate"} <= set(result.features)
    assert note.columns == ["score"]
    assert 95 <= int(note.message.partition("'score' (")[2].partition("%")[0]) <= 100


def test_subgroups_respect_kinds_and_centre_codes():
    frame = patients(600).assign(v1=np.arange(600) % 14 * 3 + 1, centre=np.arange(600) % 12)

    def levels(name, **fields):
        return [s.level for s in outcome(frame, subgroups=name, **fields)[0].validation.subgroups]

    assert len(levels("v1")) == 4
    assert levels("v1", kinds={"v1": "categorical"}) == [str(3 * at + 1) for at in range(14)]
    assert len(levels("centre")) == 12
    assert len(levels("centre", kinds={"centre": "numeric"})) == 4
    with pytest.raises(fscore.InputError, match="levels"):
        levels("age", kinds={"age": "categorical"})


def test_a_frame_and_its_file_agree(tmp_path):
    frame = survival("futime").assign(age=lambda f: f.age.mask(f.index < 20, -1))
    frame.to_csv(tmp_path / "table.csv", index=False, sep=";", decimal=",")
    ours, theirs = outcome(frame)[0], outcome(tmp_path / "table.csv")[0]
    assert (ours.missing_values, ours.validation) == (theirs.missing_values, theirs.validation)
    assert pd.Series(ours.candidates).ne("futime").all()
