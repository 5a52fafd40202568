"""Which rows and columns a job uses, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fscore
from fscore.cohort.splits import cross_splits, sample
from fscore.jobs.exports import panel_data
from fscore.jobs.local import plan_job, run_plan
from fscore.tables.reading import read_table
from tests.jobs.samples import QUICK, SHORT_MDA, cells, codes, outcome
from tests.patients import patients


def reasons(result):
    return {column.name: column.reason for column in result.left_out}


def visits(seed=0):
    """Each patient's rows are near copies, and the outcome is a coin toss per patient."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(np.repeat(rng.normal(size=(60, 6)), 4, axis=0)).add_prefix("x")
    frame += rng.normal(0, 0.01, frame.shape)
    return frame.assign(
        patient_id=np.repeat(np.arange(1001, 1061), 4), died=np.arange(240) // 4 % 2
    )


def test_columns_that_cannot_help_are_left_out_with_reasons():
    frame = patients().assign(
        id=range(1, 301),
        site="north",
        blank=np.nan,
        admitted=pd.date_range("2020-01-01", periods=300),
        status=lambda f: f.died.map({0: "home", 1: "morgue"}),
        certificate=lambda f: f.died.map({1: "Y"}),
    )
    result, _ = outcome(frame, exclude="NOISE*")
    assert result.candidates == ["age", "lactate", "ward", "smoker"]
    assert reasons(result) == {
        **{f"noise{i}": "excluded" for i in range(4)},
        "id": "identifier",
        "site": "constant",
        "blank": "empty",
        "admitted": "date",
        "status": "mirrors_target",
        "certificate": "mirrors_target",
    }
    brought_back = {"id", "site", "blank", "admitted"}
    assert brought_back <= set(outcome(frame, require=sorted(brought_back))[0].features)


def test_include_takes_names_and_patterns():
    result, _ = outcome(
        patients().rename(columns={"age": "age [y]"}), include=["age [y]", "noise?"]
    )
    assert result.candidates == ["age [y]", "noise0", "noise1", "noise2", "noise3"]


def test_an_evident_patient_identifier_keeps_rows_together():
    frame = visits()
    grouped, rows = outcome(frame, classifier="knn")
    assert grouped.group == "patient_id"
    assert "group_detected" in codes(grouped)
    assert (rows.groupby("patient_id").fold.nunique() == 1).all()
    assert grouped.search_score < 0.8
    assert "chance_level" in codes(grouped)
    assert outcome(frame, classifier="knn", group=False)[0].validation.score > 0.75


def test_rows_are_dropped_and_counted():
    frame = patients().astype({"died": float})
    frame.loc[:9, "died"] = np.nan
    frame.loc[290:, "smoker"] = None
    result, rows = outcome(frame, drop_rows={"ward": "ICU", "smoker": "?"})
    dropped = (frame.ward == "icu") | frame.smoker.isna()
    used = ~dropped & frame.died.notna()
    assert (result.rows.dropped, result.rows.used) == (dropped.sum(), used.sum())
    assert result.rows.unlabelled == 300 - dropped.sum() - used.sum()
    assert rows.row.tolist() == (frame.index[used] + 1).tolist()


def test_positive_labels_stand_against_the_rest():
    frame = patients()
    result, _ = outcome(frame, target="ward", positive_label=["ICU", "surgical"])
    assert result.positive_class == "icu or surgical"
    assert result.classes["medical"] == (frame.ward == "medical").sum()


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [(1, 0, "1"), ("Yes", "No", "Yes"), ("ckd", "notckd", "ckd"), ("b", "a", "a"), (1, 2, "2")],
)
def test_the_default_positive_class(common, rare, positive):
    frame = patients(100).assign(died=[common] * 70 + [rare] * 30)
    assert outcome(frame)[0].positive_class == positive


def test_a_wide_category_is_one_feature():
    rng = np.random.default_rng(0)
    code = rng.zipf(1.3, 3000) % 700
    frame = patients(3000).assign(diagnosis=[f"K{c}" for c in code])
    frame["died"] = (rng.random(3000) < np.where(code % 2, 0.8, 0.2)).astype(int)
    result, _ = outcome(frame, max_features=1)
    assert result.features == ["diagnosis"]
    assert len(result.model.terms[0].levels) <= 24
    assert result.validation.metrics["roc_auc"] > 0.7


@pytest.mark.slow
def test_many_categories_keep_the_design_small_and_the_strong_ones_whole():
    rng = np.random.default_rng(0)
    levels = rng.integers(24, size=(6000, 200))
    frame = pd.DataFrame(np.char.add("L", levels.astype(str))).add_prefix("c")
    frame["died"] = rng.random(6000) < 0.2 + 0.3 * (levels[:, 150] % 2) + 0.3 * (levels[:, 199] < 8)
    plan = plan_job(frame, {"target": "died", **QUICK, "outer_folds": 0, "max_features": 2})
    design = plan.cohort.design(np.arange(6000))
    assert design.x.size <= 2**24
    assert np.diff(design.starts)[[150, 199]].tolist() == [24, 24]
    assert run_plan(plan).result.features == ["c150", "c199"]


def test_likely_leaks_are_named():
    frame = patients().assign(
        charges=lambda f: 5 * f.died + f.noise0,
        discharge=lambda f: np.where(f.died, f.ward + "-x", f.ward),
        follow_up=lambda f: f.noise1.where((f.died == 0) | (f.noise2 > 1)),
    )
    notes = {(note.code, name) for note in outcome(frame)[0].notes for name in note.columns}
    assert {
        ("suspicious_column", "charges"),
        ("suspicious_column", "discharge"),
        ("suspicious_gaps", "follow_up"),
    } <= notes
    assert "suspicious_panel" in {code for code, *_ in notes}
    assert not [code for code in codes(outcome(patients())[0]) if "suspicious" in code]


@pytest.mark.parametrize("algorithm", ["auto", "filter", SHORT_MDA], ids=["auto", "filter", "mda"])
def test_every_panel_meets_the_constraints(algorithm):
    costs = {"age": 0.1, "lactate": 5, "ward": 0.2, "noise0": 0.3}
    result = fscore.select(
        patients(),
        target="died",
        algorithm=algorithm,
        require="smoker",
        min_features=3,
        max_features=4,
        costs=costs,
        max_cost=0.3,
        outer_folds=0,
    )
    assert {"age", "ward", "smoker"} <= set(result.features)
    assert result.cost == pytest.approx(0.3)
    for panel in result.front:
        assert "smoker" in panel.features
        assert 3 <= panel.size <= 4
        assert sum(costs.get(name, 0) for name in panel.features) < 0.31


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"target": "dead"}, "Did you mean 'died'"),
        ({"exclude": "lactat"}, "Did you mean 'lactate'"),
        ({"exclude": "lab_*"}, "no column 'lab_"),
        ({"costs": {"agee": 1}}, "costs: .* 'age'"),
        ({"target": "age", "kinds": {"age": "categorical"}}, "too many for classes"),
        ({"target": "site"}, "one class"),
        ({"positive_label": 2}, "no value '2'"),
        ({"drop_rows": {"ward": "ER"}}, "no value 'ER'"),
        ({"drop_rows": {"died": 1}}, "fewer than two classes"),
        ({"include": "site"}, "No column can be a candidate"),
        ({"require": "age", "exclude": "age"}, "cannot be in the panel"),
        ({"require": "died"}, "cannot be in the panel"),
        ({"require": "noise*", "max_features": 3}, "require names 4"),
        ({"min_features": 9}, "only 8 columns"),
        ({"require": "age", "costs": {"age": 5}, "max_cost": 4}, "costs 5"),
        ({"group": "smoker"}, "2 patients"),
        ({"group": "died"}, "is the target"),
        ({"kinds": {"ward": "numeric"}}, "not numbers"),
        ({"compare": "ward"}, "numeric score"),
        ({"holdout": {"column": "age", "since": "2020-01-01"}}, "needs dates"),
        ({"holdout": patients().drop(columns="age")}, "no column 'age'"),
        ({"holdout": patients(seed=1).assign(died=1)}, "fewer than two"),
        ({"holdout": patients(seed=1).replace({"died": {0: 2}}), "positive_label": 1}, "row has"),
        ({"holdout": patients()[::-1]}, "no training row is left"),
        ({"missing_values": {"agee": 999}}, "Did you mean 'age'"),
        ({"drop_rows": {"ward": ["icu", "surgcal"]}}, "no value 'surgcal'"),
        ({"classifier": "custom"}, "name one"),
        ({"classifier": "auto"}, "needs algorithm `auto`"),
        ({"outer_fold": 3}, "outer_fold"),
    ],
)
def test_refusals_name_the_cause(fields, message):
    with pytest.raises(ValueError, match=message):
        fscore.select(patients().assign(site="north"), **{"target": "died", **QUICK, **fields})


def test_two_possible_groups_are_both_named():
    frame = visits().assign(subject_id=np.arange(240) // 3 + 5001)
    with pytest.raises(fscore.InputError, match="'patient_id', 'subject_id'"):
        outcome(frame)


def test_panel_data_keeps_every_row_in_order_and_text_as_text():
    frame = visits().assign(ward=["=1+1", "b"] * 120).sample(frac=1, random_state=0)
    result, _ = outcome(frame, require="ward", max_features=1)
    header, *rows = cells(panel_data(result, read_table(frame)))
    assert header == ["patient_id", "died", "ward"]
    assert [int(row[0]) for row in rows] == frame.patient_id.tolist()
    assert {row[2] for row in rows} == {"'=1+1", "b"}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 8), st.integers(2, 40))
def test_folds_test_each_row_once_and_never_split_a_group(seed, folds, count):
    rng = np.random.default_rng(seed)
    y, groups = rng.integers(3, size=90), rng.integers(count, size=90)
    splits = cross_splits(y, groups, folds, rng)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(90))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(50, 400))
def test_samples_keep_every_class_in_proportion(seed, limit):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, 1000, p=[0.9, 0.095, 0.005])
    rows = sample(np.arange(1000), y, limit, rng)
    assert len(set(rows)) == limit
    assert set(y[rows]) == set(y)
    assert np.abs(np.bincount(y[rows]) - np.bincount(y) * limit / 1000).max() < 3


def test_sites_of_different_prevalence_give_noise_no_credit():
    areas = []
    for rng in map(np.random.default_rng, range(6)):
        site = np.repeat(np.arange(5), 200)
        died = rng.random(1000) < np.array([0.05, 0.1, 0.2, 0.4, 0.6])[site]
        frame = pd.DataFrame({"site": site, "noise": rng.random(1000), "died": died})
        areas.append(outcome(frame, group="site")[0].validation.metrics["roc_auc"])
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)
