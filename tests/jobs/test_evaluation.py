"""Evaluating a model on a later table."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fscore
from fscore.jobs.evaluation import EvaluationPlan
from fscore.jobs.local import run_plan
from fscore.reports.evaluation import evaluation_report
from tests.patients import patients

FIELDS = {"target": "died", "algorithm": "filter", "classifier": "logistic", "outer_folds": 0}
FIELDS |= {"require": ["age", "lactate", "ward"], "max_features": 3}
LATER = patients(400, seed=1)


@cache
def model():
    return fscore.fit(patients(400), **FIELDS | {"outer_folds": 3, "repeats": 1})


def codes(evaluation, severity=None):
    return {note.code for note in evaluation.notes if severity in (None, note.severity)}


def statuses(evaluation):
    return {drift.name: drift.status for drift in evaluation.drift}


def visits(seed):
    """Two visits for each patient, with unknown outcomes, a missing code and rows to drop."""
    first = patients(120, seed).assign(mrn=[f"P{seed}{n:04}" for n in range(120)])
    table = pd.concat([first, first.assign(lactate=first.lactate + 0.1)], ignore_index=True)
    table = table.assign(died=table.died.map({0: "no", 1: "yes"}), apache=-table.age.round())
    table.loc[::17, "died"], table.loc[::11, "apache"] = "Unknown", 999
    return table.assign(consent=np.where(table.index % 10, "given", "withdrawn"))


@pytest.mark.parametrize("classifier", ["logistic", "decision_tree"])
def test_on_a_jobs_own_holdout_it_gives_the_holdouts_figures(classifier):
    fields = {"subgroups": ["ward", "Age"], "compare": ["Apache"], "classifier": classifier}
    fields |= {"drop_rows": {"consent": ["withdrawn"]}, "missing_values": {"apache": [999]}}
    fitted = fscore.fit(visits(0), holdout=visits(1), **FIELDS | fields)
    evaluation = fscore.evaluate(fscore.Model.from_json(fitted.to_json()), visits(1))
    assert evaluation.performance == fitted.result.holdout
    assert not evaluation.performance.compare[0].higher_means_positive
    assert (evaluation.group, evaluation.rows.dropped) == ("mrn", 24)
    assert evaluation.rows.patients < evaluation.rows.evaluated == fitted.result.rows.held_out


def test_like_patients_raise_no_alarm_and_the_plan_agrees():
    data = LATER.to_csv(index=False).encode()
    evaluation = fscore.evaluate(model(), data)
    assert run_plan(EvaluationPlan(model(), data)).result == evaluation
    assert evaluation.performance == fscore.evaluate(model(), LATER).performance
    assert set(statuses(evaluation).values()) == {"stable"}
    assert not evaluation.notes
    assert evaluation.model_sha256 == model().sha256


@pytest.mark.parametrize("table", [LATER.drop(columns="died"), LATER.assign(died=None)])
def test_without_outcomes_it_gives_the_drift_alone(table):
    evaluation = fscore.evaluate(model(), table.assign(age=table.age + 8))
    assert evaluation.performance is None
    assert statuses(evaluation) == {"age": "moved", "lactate": "stable", "ward": "stable"}
    assert codes(evaluation) == {"no_outcomes", "columns_moved", "risks_moved"}


def test_outcomes_are_read_by_the_model():
    died = LATER.died.map({0: "No", 1: "YES"}).mask(LATER.index < 30, "Not recorded")
    evaluation = fscore.evaluate(model(), LATER.assign(died=died))
    assert evaluation.performance == fscore.evaluate(model(), LATER[30:]).performance
    assert evaluation.rows.without_outcome == 30
    assert "one_outcome" in codes(fscore.evaluate(model(), LATER.assign(died=1)))
    with pytest.raises(fscore.InputError, match=r"Row 1 .* no training row"):
        fscore.evaluate(model(), LATER.assign(died=LATER.died.mask(LATER.index == 0, 2)))


def test_a_model_that_stopped_working_is_told_from_too_few_rows():
    shuffled = LATER.assign(died=LATER.died.to_numpy()[::-1])
    assert codes(fscore.evaluate(model(), shuffled), "critical") == {
        "chance_level",
        "performance_drop",
    }
    few = fscore.evaluate(model(), LATER[:8])
    assert "too_few_outcomes" in codes(few)
    assert not codes(few, "critical")
    assert not codes(fscore.evaluate(fscore.fit(patients(), **FIELDS), LATER[:8]), "critical")


def test_a_change_of_prevalence_is_noted():
    evaluation = fscore.evaluate(model(), patients(400, seed=1, intercept=-1.7))
    assert [n.code for n in evaluation.notes if "too high" in n.message] == ["risks_off_level"]


def test_patients_who_only_now_return_count_once():
    evaluation = fscore.evaluate(model(), visits(1).query("died != 'Unknown'"))
    assert (evaluation.group, evaluation.rows.patients) == ("mrn", 120)


def test_the_model_keeps_no_dropped_patient_and_says_so():
    fitted = fscore.fit(visits(0), drop_rows={"mrn": ["P00007"]}, **FIELDS)
    assert b"P00007" not in fitted.to_json()
    assert "drop_rows_skipped" in codes(fscore.evaluate(fitted, visits(1)))


def test_a_shifted_holdout_gets_the_note_of_a_batch():
    result = fscore.select(patients(), holdout=LATER.assign(lactate=LATER.lactate * 9), **FIELDS)
    assert [(n.severity, n.columns) for n in result.notes if n.code == "column_shifted"] == [
        ("critical", ["lactate"])
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"ward": "<script>"}, "Performance</h2>"),
        ({"died": None}, "Performance is not known"),
        ({"age": 9000.5}, "another unit"),
    ],
)
def test_the_report(change, shown):
    page = evaluation_report(fscore.evaluate(model(), LATER.assign(**change)))
    assert shown in page
    assert "<script" not in page
    assert model().sha256 in page
