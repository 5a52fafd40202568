"""What a model review asks for: true risks, the model itself, hold-outs and subgroups."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fscore
from benchmarks.coverage import coverage, trial
from fscore.jobs.local import run_plan
from fscore.jobs.prediction import PredictionPlan
from fscore.jobs.released import refit_model
from fscore.tables.reading import frame_bytes, read_table
from tests.jobs.samples import QUICK, codes, outcome
from tests.patients import patients


def predict(result, training, new):
    plan = PredictionPlan(refit_model(result, read_table(training), None), frame_bytes(new))
    prediction, rows, _ = run_plan(plan)
    return prediction, pd.read_csv(io.BytesIO(rows))


def risks_by_hand(model, frame):
    odds = np.tile(model["intercepts"], (len(frame), 1))
    for term in model["terms"]:
        gap = frame[term["column"]].isna().to_numpy()
        odds[gap] += term["missing"]["coefficients"]
        if term["kind"] == "numeric":
            values = np.where(gap, term["impute"], frame[term["column"]])
            odds += np.outer(np.clip(values, term["low"], term["high"]), term["coefficients"])
        else:
            levels = frame[term["column"]][~gap]
            odds[~gap] += [term["levels"].get(v, term["other"])["coefficients"] for v in levels]
    return np.exp(odds) / (1 + np.exp(odds).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("classifier", ["knn", "logistic", "random_forest"])
@pytest.mark.slow
def test_risks_are_calibrated(classifier):
    result, rows = outcome(patients(3000, intercept=-2.8), classifier=classifier)
    metrics, rate = result.validation.metrics, rows.outcome.mean()
    assert rows.risk.mean() == pytest.approx(rate, abs=0.01)
    assert 0.8 < metrics["calibration_slope"] < 1.2
    assert abs(metrics["calibration_intercept"]) < 0.15
    assert metrics["brier"] < rate * (1 - rate)
    assert result.threshold == pytest.approx(rate)


def test_curves_come_from_the_out_of_fold_risks():
    result, rows = outcome(patients())
    curves = result.validation.curves
    false, true = np.array([[p.false_positive_rate, p.true_positive_rate] for p in curves.roc]).T
    assert np.trapezoid(true, false) == pytest.approx(result.validation.metrics["roc_auc"])
    assert np.mean([p.predicted for p in curves.calibration]) == pytest.approx(rows.risk.mean())
    [point] = [point for point in curves.net_benefit if point.threshold == 0.2]
    treated = rows.outcome[rows.risk > 0.2]
    assert point.model == pytest.approx((treated.sum() - (1 - treated).sum() / 4) / 300)


@pytest.mark.parametrize("classes", [2, 3])
def test_numpy_alone_reproduces_the_logistic_risks(classes):
    frame = patients().assign(died=lambda f: f.died + (classes - 2) * (f.noise0 > 0.5))
    frame.loc[::7, "lactate"] = np.nan
    frame.loc[::11, "ward"] = None
    frame.loc[3, "age"] = 650
    new = patients(40, seed=1).drop(columns="died")
    new.loc[0], new.loc[1] = (
        [900, np.nan, "cardiac", None, 0, 0, 0, 0],
        [np.nan, -9, None, "?!", 0, 0, 0, 0],
    )
    result, _ = outcome(frame, require=["age", "lactate", "ward", "smoker"])
    prediction, rows = predict(result, frame, new)
    ours = rows.filter(like="risk").to_numpy()[:, 1 - classes :]
    assert risks_by_hand(result.model_dump(mode="json")["model"], new) == pytest.approx(ours)
    assert "unseen_levels" in codes(prediction)


def test_odds_ratios_are_in_the_columns_own_units():
    terms = {term.column: term for term in outcome(patients(5000))[0].model.terms}
    levels = terms["ward"].levels
    assert terms["age"].odds_ratios[0] == pytest.approx(np.exp(0.1), abs=0.02)
    assert levels["icu"].coefficients[0] - levels["medical"].coefficients[0] == pytest.approx(
        2, abs=0.3
    )
    assert [1.0] in [level.odds_ratios for level in levels.values()]


def test_prediction_matches_columns_by_name_and_levels_by_spelling():
    frame, new = patients(), patients(20, seed=1)
    result, _ = outcome(frame, classifier="random_forest", require=["ward", "age"])
    risks = predict(result, frame, new)[1].risk
    retyped = new.assign(ward=new.ward.str.upper()).iloc[:, ::-1].rename(columns={"age": "Age"})
    assert predict(result, frame, retyped)[1].risk.tolist() == risks.tolist()
    assert predict(result, frame, new[:1])[1].risk[0] == risks[0]
    with pytest.raises(fscore.InputError, match="lacks 'age'"):
        predict(result, frame, new.drop(columns="age"))
    prediction, rows = predict(result, frame, new.assign(age=["old", "young"] * 10))
    assert rows["flags"].str.contains("unreadable: age").all()
    assert (prediction.notes[0].severity, prediction.notes[0].columns) == ("critical", ["age"])


@pytest.mark.parametrize(
    "holdout",
    [{"column": "site", "values": "south"}, {"column": "admitted", "since": "2020-07-19"}],
    ids=["values", "date"],
)
def test_holdout_rows_change_neither_panel_nor_model(holdout):
    frame = patients().assign(
        site=["north"] * 200 + ["south"] * 100,
        admitted=pd.date_range("2020-01-01", periods=300),
        new_test=0.0,
    )
    changed = frame.copy()
    changed.loc[200:, ["age", "new_test"]] = np.random.default_rng(1).normal(size=(100, 2)) * 50
    changed.loc[200:, "ward"] = "annex"
    changed.loc[200:, "died"] = 1 - frame.died[200:]
    fields = {"target": "died", "classifier": "logistic", "holdout": holdout, "outer_folds": 0}
    first, second = fscore.select(frame, **fields), fscore.select(changed, **fields)
    assert (first.mask, first.fitness, first.model) == (second.mask, second.fitness, second.model)
    assert (first.rows.used, first.holdout.rows) == (200, 100)
    risks = risks_by_hand(first.model_dump(mode="json")["model"], frame[200:])[:, 0]
    assert first.holdout.metrics["roc_auc"] == pytest.approx(roc_auc_score(frame.died[200:], risks))
    assert first.holdout.score > second.holdout.score


@pytest.mark.parametrize("visits", [1, 2])
def test_a_patient_on_both_sides_is_kept_out_of_training(visits):
    early = patients(200).assign(patient_id=np.arange(200) // visits + 1000)
    late = patients(80, seed=1).assign(patient_id=np.arange(80) * 1000 + 1000 + 7)
    result = fscore.select(early, target="died", holdout=late, **QUICK)
    assert (result.rows.shared_with_holdout, result.rows.used) == (visits, 200 - visits)
    assert result.holdout.rows == 80


def test_subgroups_and_an_existing_score():
    frame = patients(600).assign(old_score=lambda f: (-f.age).where(f.noise0 < 1.5))
    fields = {"subgroups": ["smoker", "age"], "compare": "old_score"}
    result, rows = outcome(frame, exclude=["smoker", "old_score"], **fields)
    subgroups = result.validation.subgroups
    smokers = rows[frame.smoker == "Yes"]
    [yes] = [subgroup for subgroup in subgroups if subgroup.level == "Yes"]
    assert yes.metrics["roc_auc"] == pytest.approx(roc_auc_score(smokers.outcome, smokers.risk))
    quartiles = [subgroup.rows for subgroup in subgroups if subgroup.column == "age"]
    assert quartiles == pytest.approx([150] * 4, abs=5)

    [old], known = result.validation.compare, frame.old_score.notna()
    theirs = roc_auc_score(frame.died[known], frame.age[known])
    ours = roc_auc_score(frame.died[known], rows.risk[known])
    assert not old.higher_means_positive
    assert (old.rows, old.roc_auc, old.difference) == pytest.approx(
        (known.sum(), theirs, ours - theirs)
    )
    assert 0 < old.difference_interval[0] < old.difference < old.difference_interval[1]


def test_a_subgroup_of_one_class_has_no_score():
    frame = patients().assign(
        unit=lambda f: np.where((f.died == 0) & (f.noise0 > 1), "day", "main")
    )
    day, main = outcome(frame, subgroups="unit")[0].validation.subgroups
    assert (day.score, day.interval, day.metrics["sensitivity"]) == (None, None, None)
    assert main.score > 0.6


@pytest.mark.parametrize(("signal", "visits"), [(False, 1), (True, 3)])
@pytest.mark.slow
def test_the_interval_covers_the_true_score(signal, visits):
    results = [trial("classes", 72, signal, visits, seed, **QUICK) for seed in range(40)]
    assert coverage(results, "balanced_accuracy") >= 0.9
    truth = np.mean([result.holdout.score for result in results])
    least = 2 * np.quantile([abs(result.validation.score - truth) for result in results], 0.95)
    assert np.mean([np.ptp(result.validation.interval) for result in results]) < 1.7 * least


def test_two_lucky_positives_are_not_evidence():
    frame = patients(120).assign(died=[1, 1] + [0] * 118)
    frame.loc[:1, "age"] = 80
    result, _ = outcome(frame, include="age")
    assert result.validation.score > 0.65
    assert "chance_level" in codes(result)


def test_values_of_any_magnitude():
    frame = patients().assign(huge=lambda f: f.age * 1e300, tiny=lambda f: f.lactate * 1e-300)
    assert outcome(frame, require=["huge", "tiny"])[0].validation.score > 0.7


@pytest.mark.parametrize(
    "holdout", [{"column": "site", "values": "f"}, {"column": "admitted", "since": "2020-09-07"}]
)
def test_holdout_patients_are_found_when_the_group_is_a_site(holdout):
    frame = patients().assign(
        site=np.repeat(list("abcdef"), 50) if "values" in holdout else list("abcdef") * 50,
        admitted=pd.date_range("2020-01-01", periods=300),
        patient_id=np.arange(300) % 140 + 1000,
    )
    result, _ = outcome(frame, group="site", holdout=holdout)
    assert (result.rows.held_out, result.rows.shared_with_holdout) == (50, 70)
    assert "patients_split" in codes(result)


def test_doubts_about_the_cohort_are_noted():
    dates = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d").tolist()
    frame = patients().assign(admitted=["unknown", *dates[1:]], old=lambda f: f.age[:200])
    frame["died"] = ["unclear", *frame.died[1:].map({0: "no", 1: "yes"})][::-1]
    result, _ = outcome(
        frame,
        holdout={"column": "admitted", "since": "2020-07-19"},
        drop_rows={"died": ["unclear", "pending"]},
        compare="old",
    )
    assert {"rows_undated", "values_not_found"} <= set(codes(result))
    assert (len(result.validation.compare), len(result.holdout.compare)) == (1, 0)


def test_one_patient_with_a_spoilt_sample_gets_a_risk():
    frame, new = patients(), patients(1, seed=1)
    result, _ = outcome(frame, require="lactate")
    spoilt = predict(result, frame, new.assign(lactate="hemolysed"))[1]
    assert spoilt.risk[0] == predict(result, frame, new.assign(lactate=np.nan))[1].risk[0]


def test_a_released_job_with_a_numeric_target_still_predicts_classes():
    frame = patients()
    result = fscore.select(frame, target="died", outer_folds=0, **QUICK)
    spec = result.provenance.spec.updated(kinds={"died": "numeric"})
    stored = result.provenance.updated(spec=spec, versions={"fscore-service": "0.1.0"})
    model = refit_model(result.updated(provenance=stored), read_table(frame), None)
    assert roc_auc_score(frame.died, model.predict(frame).risk) > 0.8
