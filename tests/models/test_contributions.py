"""Contributions, the hold-out's rows, and the empty panel."""

import io

import numpy as np
import pandas as pd
import pytest

import fscore
from fscore.jobs.local import plan_job, run_plan
from fscore.models.fitting import fit_model
from fscore.scoring.learners import Logistic
from tests.jobs.samples import QUICK
from tests.patients import patients

PANEL = ["age", "lactate", "ward", "noise0"]
FIELDS = {"algorithm": "filter", "outer_folds": 0, "include": PANEL, "require": PANEL}


@pytest.mark.parametrize("classifier", ["logistic", "random_forest", "knn"])
@pytest.mark.parametrize("target", ["died", "stage"])
def test_they_add_up_to_the_risk_less_a_typical_patients(classifier, target):
    table = patients().assign(stage=lambda t: t.died + (t.age > 70))
    model = fscore.fit(table, target=target, classifier=classifier, **FIELDS)
    new = patients(30, seed=1)
    rows, frame = model.score(new.to_dict("records")).rows, model.predict(new, contributions=True)
    for row, (_, same) in zip(rows, frame.iterrows(), strict=True):
        assert row.typical_risk + sum(row.contributions.values()) == pytest.approx(row.risk)
        assert row.contributions == {name: same[f"contribution_{name}"] for name in PANEL}


def test_only_a_column_that_differs_from_the_typical_patient_moves_the_risk():
    table = patients(1000)
    model = fscore.fit(table, target="died", classifier="logistic", **FIELDS)
    typical = table[PANEL].median(numeric_only=True).to_dict() | {"ward": table.ward.mode()[0]}
    old, young = model.score([typical | {"age": 90}, typical | {"age": 40}]).rows
    assert old.contributions["age"] > 0.15 > -0.15 > young.contributions["age"]
    assert [old.contributions[name] for name in PANEL[1:]] == pytest.approx([0, 0, 0])


@pytest.mark.parametrize("outer_folds", [0, 2])
def test_a_jobs_predictions_have_the_holdouts_rows_as_its_model_scores_them(outer_folds):
    later = patients(50, seed=1)
    fields = QUICK | {"holdout": later, "outer_folds": outer_folds, "repeats": 2}
    plan = plan_job(patients(100), {"target": "died", **fields})
    combined = run_plan(plan)
    rows = pd.read_csv(io.BytesIO(combined.rows), dtype={"fold": str})
    held = rows[rows.fold == "holdout"]
    assert len(rows) - len(held) == 100 * bool(outer_folds)
    assert held.outcome.tolist() == later.died.tolist()
    np.testing.assert_allclose(held.risk, plan.model(combined).predict(later).risk, rtol=1e-12)


def test_an_empty_panel_predicts_the_prevalence():
    cohort = plan_job(patients(), {"target": "died"}).cohort
    nothing, rows = np.zeros(len(cohort.features.names), bool), np.arange(300)
    model = fit_model(cohort, rows, nothing, Logistic(), np.random.default_rng(0))
    np.testing.assert_array_equal(model.predict(np.empty((2, 0))), [cohort.priors] * 2)
