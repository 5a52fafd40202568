"""The spec's threshold is settled on training rows, and is the same wherever the model is used."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import fscore
from fscore.jobs.local import plan_job, run_plan
from fscore.outcomes.risks.threshold import Aim
from tests.patients import followed, patients

QUICK = {"target": "died", "algorithm": "filter", "classifier": "logistic", "outer_folds": 2}


@pytest.mark.parametrize("aim", ["sensitivity", "specificity", "flag_share"])
def test_an_aim_is_met_on_new_patients_and_in_validation(aim):
    result = fscore.select(
        patients(1500), threshold={aim: 0.9}, holdout=patients(3000, seed=1), **QUICK
    )
    for scored in (result.validation, result.holdout):
        flagged = np.sum(scored.confusion_matrix, axis=0)[1] / scored.rows
        assert scored.metrics.get(aim, flagged) == pytest.approx(0.9, abs=0.03)


def test_an_aim_does_not_come_from_risks_that_were_fitted():
    fields = QUICK | {"classifier": "random_forest", "outer_folds": 0}
    later = patients(2000, seed=1)
    result = fscore.select(patients(800), threshold={"sensitivity": 0.9}, holdout=later, **fields)
    assert result.holdout.metrics["sensitivity"] == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("threshold", [0.15, {"sensitivity": 0.95}])
def test_every_use_of_the_model_flags_at_the_one_threshold(threshold):
    later = patients(200, seed=1)
    plan = plan_job(patients(), QUICK | {"threshold": threshold, "holdout": later, "repeats": 1})
    combined = run_plan(plan)
    model, result = plan.model(combined), combined.result
    assert model.file.threshold == result.threshold == result.model.threshold < 0.25

    risks = model.predict(later)
    flagged = np.where(risks.risk > result.threshold, "1", "0").tolist()
    exported = pd.read_csv(io.BytesIO(combined.rows), dtype={"predicted": str, "fold": str})
    assert risks.predicted.tolist() == flagged
    assert [row.predicted for row in model.score(later.to_dict("records")).rows] == flagged
    assert exported.query("fold == 'holdout'").predicted.tolist() == flagged
    assert fscore.evaluate(model, later).performance == result.holdout
    folds = exported.query("fold != 'holdout'")
    counted = pd.crosstab(folds.outcome, folds.predicted).to_numpy().tolist()
    assert counted == result.validation.confusion_matrix


def test_the_selector_predicts_and_scores_at_its_threshold():
    X = patients()
    y = X.pop("died")
    options = {"threshold": {"specificity": 0.95}}
    selector = fscore.FeatureSelector("filter", "logistic", options=options).fit(X, y)
    flagged = selector.predict_proba(X)[:, 1] > selector.result_.threshold
    assert selector.result_.threshold > 0.6
    assert (selector.predict(X) == flagged).all()
    assert selector.score(X, y) == pytest.approx(balanced_accuracy_score(y, flagged))


def test_an_aim_for_survival_counts_the_events_by_the_horizon():
    fields = QUICK | {"target": "status", "time": "days", "classifier": "cox"}
    later = followed(3000, seed=1)
    result = fscore.select(followed(1500), threshold={"sensitivity": 0.9}, holdout=later, **fields)
    for scored in (result.validation, result.holdout):
        assert scored.metrics["sensitivity"] == pytest.approx(0.9, abs=0.03)


def test_a_threshold_that_flags_nobody_does_not_make_a_good_model_chance():
    result = fscore.select(patients(), threshold=0.9999, **QUICK)
    assert result.validation.metrics["sensitivity"] == 0
    assert "chance_level" not in [note.code for note in result.notes]


def test_the_table_of_thresholds_counts_what_the_exported_risks_give():
    combined = run_plan(plan_job(patients(600), QUICK))
    rows = pd.read_csv(io.BytesIO(combined.rows))
    points = combined.result.validation.curves.operating_points
    assert len(points) > 5
    for point in points:
        flagged = rows.risk > point.threshold
        assert point.flagged_per_1000 == pytest.approx(1000 * flagged.mean())
        assert point.sensitivity == pytest.approx(flagged[rows.outcome == 1].mean())
        assert point.ppv == pytest.approx(rows.outcome[flagged].mean())


def test_equal_risks_stay_on_one_side_and_the_aim_is_a_floor():
    risk, cases = np.repeat([0.2, 0.4, 0.6], 20), np.ones(60, dtype=bool)
    assert Aim(sensitivity=0.5).threshold(risk, cases, np.ones(60)) == pytest.approx(0.3)
    assert Aim(specificity=0.5).threshold(risk, ~cases, np.ones(60)) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"threshold": 20}, "less than 1"),
        ({"threshold": {"sensitivity": 0.9, "specificity": 0.9}}, "give one of"),
        ({"threshold": {"ppv": 0.5}}, "no such field"),
        ({"threshold": 0.2, "target": "ward"}, "needs two classes"),
        ({"threshold": 0.2, "target": "lactate"}, "no risk to flag"),
    ],
)
def test_refusals(fields, message):
    with pytest.raises(fscore.InputError, match=message):
        fscore.select(patients(), **{"target": "died"} | fields)
