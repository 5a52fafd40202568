"""Whole jobs for the time to an event and for an amount, through what users call."""

import io

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter, CoxPHFitter
from lifelines.utils import concordance_index
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import fscore
from fscore.jobs.exports import panel_data
from fscore.jobs.local import plan_job, run_plan
from fscore.spec import algorithms
from fscore.tables.reading import read_table
from tests.jobs.samples import codes, noise
from tests.patients import followed, stays

DRIVERS = {"age", "lactate", "ward"}
SURVIVAL = {"target": "status", "time": "days"}
RIVALS = SURVIVAL | {"positive_label": 1, "competing": 2}
QUESTIONS = {
    "survival": (followed, SURVIVAL),
    "competing": (lambda *args: followed(*args, competing=0.4), RIVALS),
    "amount": (stays, {"target": "score", "exclude": "cost"}),
    "cost": (stays, {"target": "cost", "exclude": "score"}),
}
every_kind = pytest.mark.parametrize("kind", QUESTIONS)


def job(frame, **fields):
    result, rows, _ = run_plan(plan_job(frame, {"repeats": 1, **fields}))
    return result, pd.read_csv(io.BytesIO(rows))


@pytest.mark.slow
def test_a_survival_job_finds_the_drivers_and_its_score_is_of_the_exported_risks():
    frame = followed(600)
    result, rows = job(frame, **SURVIVAL)
    assert (result.task, result.metric, {*result.features}) == ("survival", "c_index", DRIVERS)
    assert result.validation.score == pytest.approx(
        concordance_index(rows.time, -rows.risk, rows.outcome == "event")
    )
    assert result.horizon == pytest.approx(frame.days.median(), rel=0.1)
    assert result.classes == {"censored": (frame.status == 0).sum(), "event": frame.status.sum()}
    groups = result.validation.risk_groups
    assert sum(group.at_risk[0] for group in groups) == 600
    assert np.all(np.diff([group.incidence[10] for group in groups]) > 0)
    exported = pd.read_csv(io.BytesIO(panel_data(result, read_table(frame))))
    assert set(exported) == DRIVERS | {"status", "days"}


@pytest.mark.slow
@pytest.mark.parametrize("classifier", ["auto", "cox", "random_forest"])
def test_with_competing_events_risks_are_cumulative_incidences(classifier):
    frame = followed(800, competing=1.0)
    frame["days"] += np.random.default_rng(0).random(800)
    fields = {"classifier": classifier, "horizon": 400, "outer_folds": 0}
    risks = fscore.fit(frame, **RIVALS, **fields).predict(frame).risk
    oracle = AalenJohansenFitter(calculate_variance=False).fit(frame.days, frame.status, 1)
    assert risks.mean() == pytest.approx(oracle.predict(400), abs=0.015)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
def test_the_written_cox_model_has_the_oracles_hazard_ratios_and_gives_the_risks():
    frame = followed(2000)[["age", "lactate", "days", "status"]]
    model = fscore.fit(frame, **SURVIVAL, classifier="cox", min_features=2, outer_folds=0)
    written, oracle = model.result.model, CoxPHFitter().fit(frame, "days", "status")
    for term in written.terms:
        assert term.coefficients[0] == pytest.approx(oracle.params_[term.column], rel=0.03)
        assert term.hazard_ratios[0] == pytest.approx(np.exp(term.coefficients[0]))
    total = written.intercepts[0] + sum(
        term.coefficients[0] * frame[term.column].clip(term.low, term.high)
        for term in written.terms
    )
    assert model.predict(frame).risk.to_numpy() == pytest.approx(1 - np.exp(-np.exp(total)))


@pytest.mark.slow
@pytest.mark.parametrize("classifier", ["auto", "linear", "knn", "random_forest"])
def test_costs_are_never_negative_add_up_and_fall_in_their_intervals(classifier):
    result, rows = job(stays(1500), target="cost", exclude="score", classifier=classifier)
    assert (result.task, result.metric) == ("regression", "r2")
    assert result.validation.score == pytest.approx(r2_score(rows.outcome, rows.prediction))
    assert rows.lower.min() >= 0
    assert rows.prediction.between(rows.lower, rows.upper).all()
    assert rows.prediction.mean() == pytest.approx(rows.outcome.mean(), rel=0.03)
    assert 0.87 <= rows.outcome.between(rows.lower, rows.upper).mean() <= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("classifier", ["linear", "additive"])
@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_written_equation_gives_the_amounts_in_any_unit(classifier, unit):
    frame = stays(400)[["age", "lactate", "cost"]]
    fields = {"target": "cost", "classifier": classifier, "min_features": 2, "outer_folds": 0}
    plain = fscore.fit(frame, **fields).predict(frame).prediction.to_numpy()
    written = fscore.select(frame.assign(cost=frame.cost * unit), **fields).model
    total = written.intercepts[0]
    for term in written.terms:
        if term.kind == "curve":
            heights = [effect.coefficients[0] for effect in term.effects]
            total += np.interp(frame[term.column], term.values, heights)
        else:
            total += term.coefficients[0] * frame[term.column].clip(term.low, term.high).to_numpy()
    assert np.maximum(total, written.floor) / unit == pytest.approx(plain, abs=0.5)


@pytest.mark.slow
@every_kind
def test_a_saved_model_scores_and_is_evaluated_as_its_hold_out_was(kind, tmp_path):
    table, question = QUESTIONS[kind]
    frame, later = table(300, 0), table(200, 1)
    fields = {"holdout": later, "outer_folds": 0, "subgroups": "smoker", "compare": "lactate"}
    fitted = fscore.fit(frame, **question, **fields)
    fitted.save(tmp_path / "model.json")
    model, holdout = fscore.load_model(tmp_path / "model.json"), fitted.result.holdout
    assert [group.level for group in holdout.subgroups] == ["No", "Yes"]
    [rival] = holdout.compare
    assert rival.higher_means_positive
    assert rival.panel_score == pytest.approx(holdout.score)
    assert rival.panel_score > rival.score > 0
    assert fscore.evaluate(model, later).performance.metrics == pytest.approx(holdout.metrics)
    assert fscore.evaluate(model, later[model.features]).performance is None

    name = "prediction" if fitted.result.task == "regression" else "risk"
    [row] = model.score(later[:1].to_dict("records")).rows
    assert getattr(row, name) == pytest.approx(model.predict(later)[name][0])
    typical = getattr(row, f"typical_{name}")
    assert typical + sum(row.contributions.values()) == pytest.approx(getattr(row, name))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["competing", "cost"])
def test_every_algorithm_keeps_the_constraints(kind):
    table, question = QUESTIONS[kind]
    frame, limits = table(150), {"require": "smoker", "max_features": 3, "max_evaluations": 60}
    for algorithm in (one for one in algorithms() if one.name != "discover"):  # It refuses them.
        fields = question | limits | {"algorithm": algorithm.name, "outer_folds": 0}
        panel = fscore.select(frame, **fields).features
        assert "smoker" in panel
        assert len(panel) <= 3


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["uno_c", "roc_auc", "brier", "rmse", "mae"])
def test_a_search_can_aim_at_any_metric(metric):
    table, question = QUESTIONS["amount" if metric in ("rmse", "mae") else "survival"]
    fields = {"algorithm": "exhaustive", "max_features": 2, "classifier": "additive"}
    result, _ = job(table(), **question, **fields, metric=metric, outer_folds=3)
    low, high = result.validation.interval
    assert set(result.features) < DRIVERS
    assert low < result.validation.score == result.validation.metrics[metric] < high
    assert result.search_score == pytest.approx(result.validation.score, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("question", [{"target": "days"}, {"target": "died", "time": "days"}])
def test_noise_is_at_chance(question):
    frame = noise(200, 100, 0).assign(days=np.random.default_rng(1).exponential(100, 200))
    assert "chance_level" in codes(job(frame, **question)[0])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["survival", "amount"])
def test_one_patients_rows_stay_together(kind):
    table, question = QUESTIONS[kind]
    visits = table(100).reset_index(names="patient_id").loc[np.repeat(np.arange(100), 3)]
    visits["lactate"] += np.random.default_rng(0).normal(0, 0.1, 300)
    result, rows = job(visits, **question)
    assert result.group == "patient_id"
    assert rows.groupby("patient_id").fold.nunique().max() == 1


@pytest.mark.parametrize("column", ["days", "status"])
def test_other_tables_may_not_leave_their_censored_rows_blank(column):
    later = followed(100, 1)
    later[column] = later[column].where(later.status == 1)
    quick = SURVIVAL | {"algorithm": "filter", "outer_folds": 0}
    with pytest.raises(fscore.InputError, match=r"last contact|blank means censored"):
        fscore.select(followed(), **quick, holdout=later)
    with pytest.raises(fscore.InputError, match=r"last contact|blank means censored"):
        fscore.evaluate(fscore.fit(followed(), **quick), later)


@pytest.mark.slow
def test_a_hold_out_that_ends_before_the_horizon_is_judged_by_its_order_alone():
    short = followed(200, 1)
    short = short.assign(days=short.days.clip(upper=100), status=short.status * (short.days < 100))
    result = fscore.select(followed(), **SURVIVAL, horizon=400, holdout=short, outer_folds=0)
    assert result.holdout.score > 0.6
    assert result.holdout.metrics["brier"] is result.holdout.curves is None
    assert "horizon_not_reached" in codes(result)


@pytest.mark.parametrize("fields", [{}, {"exclude": "days"}, {"target": "days"}])
def test_a_job_that_ignores_censoring_names_the_survival_spec(fields):
    quick = {"target": "status", "algorithm": "filter", "outer_folds": 0}
    result = fscore.select(followed(), **quick | fields)
    assert not {"status", "days"} & set(result.candidates)
    [message] = [note.message for note in result.notes if note.code == "censoring_ignored"]
    assert '{"target": "status", "time": "days"}' in message


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (SURVIVAL | {"classifier": "logistic"}, "survival job.*'cox'"),
        (SURVIVAL | {"metric": "accuracy"}, "survival job.*'c_index'"),
        ({"target": "days", "metric": "roc_auc"}, "regression job.*'r2'"),
        ({"target": "status", "classifier": "cox"}, "classification job.*'logistic'"),
    ],
)
def test_a_classifier_or_metric_of_another_kind_is_refused(fields, message):
    with pytest.raises(fscore.InputError, match=message):
        fscore.select(followed(), **fields)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "metric"), [("competing", "c_index"), ("amount", "r2")])
def test_a_study_takes_the_defaults_of_its_kind(kind, metric):
    table, question = QUESTIONS[kind]
    study = fscore.study([table(200)], ["auto", "mda"], **question, runs=2, budget=100)
    assert study.spec.metric == metric
    assert [comparison.measure for comparison in study.comparisons] == ["score", "fitness", "size"]
    assert study.summaries[0].score.mean > 0.5


def test_a_study_of_two_kinds_is_refused():
    datasets = [{"data": followed(), **SURVIVAL}, {"data": stays(), "target": "cost"}]
    with pytest.raises(fscore.InputError, match="a study for each"):
        fscore.study(datasets)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fscore.ScoringWarning")
def test_the_selector_takes_a_structured_y():
    frame = followed(500)
    y = np.rec.fromarrays([frame.pop("status") == 1, frame.pop("days")], names="died,days")
    selector = fscore.FeatureSelector(options={"horizon": 300}).fit(frame, y)
    assert set(selector.get_feature_names_out()) == DRIVERS
    risks = selector.predict(frame)
    assert selector.predict_proba(frame)[:, 1] == pytest.approx(risks)
    assert selector.score(frame, y) == pytest.approx(concordance_index(y.days, -risks, y.died))
    assert cross_val_score(fscore.SurvivalSelector(), frame, y, cv=3).min() > 0.6


@pytest.mark.slow
def test_the_regression_selector_predicts_amounts_with_intervals():
    frame = stays(500).drop(columns="cost")
    y = frame.pop("score")
    selector = fscore.RegressionSelector(metric="mae").fit(frame, y)
    assert set(selector.get_feature_names_out()) == DRIVERS
    assert selector.score(frame, y) == pytest.approx(-(selector.predict(frame) - y).abs().mean())
    assert y.between(*selector.predict_interval(frame).T).mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fscore.SelectionWarning", "ignore::fscore.ScoringWarning")
def test_the_regression_selector_follows_scikit_learns_rules():
    checks = check_estimator(fscore.RegressionSelector(), on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 50
