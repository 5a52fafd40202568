"""A job from table to result."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import fscore
from fscore.jobs.local import plan_job
from fscore.outcomes.classification.metrics import METRICS
from tests.jobs.samples import QUICK, SHORT_MDA, codes, noise, outcome
from tests.patients import patients


def test_the_result_describes_one_scored_mask():
    result = fscore.select(patients(), target="died", algorithm=SHORT_MDA, repeats=1)
    kept = [name for name, bit in zip(result.candidates, result.mask, strict=True) if bit]
    share = len(kept) / len(result.candidates)
    assert result.features == kept
    assert result.fitness == pytest.approx(0.99 * (1 - result.search_score) + 0.01 * share)
    assert result.evaluations == 8 + 8 * 12 >= result.scored
    assert result.classifier.name == "knn"
    assert set(kept) <= set(result.validation.frequency)
    assert fscore.Result.model_validate_json(result.model_dump_json()) == result


def test_validation_matches_the_predictions_file():
    frame = patients()
    result, rows = outcome(frame)
    validation = result.validation
    assert rows.row.tolist() == list(range(1, 301))
    assert rows.outcome.tolist() == frame.died.tolist()
    assert set(rows.fold) == {1, 2, 3, 4, 5}
    assert (rows.predicted == (rows.risk > result.threshold)).all()
    assert validation.score == pytest.approx(balanced_accuracy_score(rows.outcome, rows.predicted))
    assert validation.metrics["roc_auc"] == pytest.approx(roc_auc_score(rows.outcome, rows.risk))
    assert validation.metrics["accuracy"] == pytest.approx((rows.outcome == rows.predicted).mean())
    assert validation.confusion_matrix == confusion_matrix(rows.outcome, rows.predicted).tolist()
    assert validation.interval[0] < validation.score < validation.interval[1]
    assert validation.baselines["all_features"].n_features == 8


def test_small_tables_repeat_the_folds():
    result, rows = outcome(patients(120), repeats=None)
    assert result.validation.repeats == result.provenance.spec.repeats == 3
    assert len(rows) == 120
    assert set(rows.fold_repeat3) == {11, 12, 13, 14, 15}
    assert (rows.fold != rows.fold_repeat2 - 5).any()


@pytest.mark.parametrize("algorithm", ["auto", SHORT_MDA], ids=["auto", "mda"])
def test_threads_and_run_order_change_nothing(algorithm):
    fields = {"target": "died", "algorithm": algorithm, "repeats": 1, "outer_folds": 2}
    plan = plan_job(patients(150), fields)
    backwards = [plan.run(index, lambda point, panel: None, threads=2) for index in (2, 1, 0)]
    assert plan.combine(backwards[::-1]).result == fscore.select(patients(150), threads=2, **fields)


@pytest.mark.slow
def test_on_noise_only_the_search_score_beats_chance():
    results = [
        fscore.select(noise(100, 500, seed), target="died", algorithm="mda", repeats=1, seed=seed)
        for seed in range(4)
    ]
    assert np.mean([result.validation.score for result in results]) == pytest.approx(0.5, abs=0.06)
    assert min(result.search_score for result in results) > 0.65
    assert sum(codes(result)[0] == "chance_level" for result in results) >= 3


def test_an_outer_row_has_no_say_in_its_own_model():
    frame = patients(200)
    _, before = outcome(frame, algorithm=SHORT_MDA)
    first = before.index[before.fold == 1]
    frame.loc[first[1:], ["age", "lactate"]] = [999, np.nan]
    _, after = outcome(frame, algorithm=SHORT_MDA)
    assert after.risk[first[0]] == before.risk[first[0]]


def test_classes_smaller_than_the_folds():
    frame = patients(100).assign(
        died=lambda f: ["rare"] * 2 + ["lone"] + list(f.died[3:].astype(str))
    )
    for classifier in ("knn", "logistic", "random_forest"):
        result, rows = outcome(frame, classifier=classifier)
        assert np.sum(result.validation.confusion_matrix) == 100
        assert rows.filter(like="risk_").sum(axis=1).to_numpy() == pytest.approx(1)
        assert "rare_classes" in codes(result)


@pytest.mark.parametrize("algorithm", ["mda", "desfo"])
def test_rare_positives_are_found(algorithm):
    frame = patients(1000, intercept=-3.8)
    settings = {"name": algorithm, "iterations": 10}
    result = fscore.select(frame, target="died", algorithm=settings)
    assert frame.died.mean() < 0.09
    assert result.validation.metrics["sensitivity"] > 0.5
    assert result.validation.score > 0.68


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_leads_the_result(metric):
    result, _ = outcome(patients(), metric=metric)
    low, high = result.validation.interval
    assert low < result.validation.metrics[metric] == result.validation.score < high
    assert "chance_level" not in codes(result)
    assert "chance_level" in codes(outcome(noise(200, 5, 1), metric=metric)[0])


@pytest.mark.parametrize("algorithm", ["mda", "auto", "filter"])
@pytest.mark.parametrize("budget", [1, 12])
def test_a_budget_ends_the_search(algorithm, budget):
    points = []
    result = fscore.select(
        patients(),
        target="died",
        algorithm=algorithm,
        max_evaluations=budget,
        outer_folds=0,
        progress=lambda run, point: points.append(point),
    )
    assert result.stopped_by == "max_evaluations"
    assert 0 < points[-1].evaluations <= result.evaluations <= budget
    assert result.evaluations == budget or algorithm != "mda"
    assert result.features


def test_patience_ends_the_search():
    points = []
    result = fscore.select(
        patients(),
        target="died",
        algorithm="mda",
        patience=3,
        outer_folds=0,
        progress=lambda run, point: points.append(point),
    )
    assert result.stopped_by == "patience"
    assert [point.iteration for point in points] == list(range(len(points)))
    assert {point.best_fitness for point in points[-4:]} == {result.fitness}
    assert result.validation is None


def test_the_front_improves_with_size():
    front = outcome(patients(), algorithm=SHORT_MDA)[0].front
    assert [len(panel.features) for panel in front] == sorted({panel.size for panel in front})
    assert [panel.search_score for panel in front] == sorted({p.search_score for p in front})
    assert all(0.4 < panel.score < 0.9 for panel in front)


def test_a_near_copy_is_offered_as_a_substitute():
    frame = patients().assign(age_at_referral=lambda f: f.age + 3 * f.noise0)
    result, _ = outcome(frame, require="age", max_features=1)
    [substitute] = result.substitutes["age"]
    assert substitute.name == "age_at_referral"
    assert substitute.correlation == pytest.approx(frame.age.corr(frame.age_at_referral), abs=1e-3)


def test_a_tall_table_is_searched_on_a_sample():
    result, rows = outcome(patients(1000), search_rows=200)
    assert (result.rows.searched, result.rows.used, len(rows)) == (200, 1000, 1000)
    assert "rows_sampled" in codes(result)


def test_any_classifier_object_works_in_python():
    result = fscore.select(patients(), target="died", **QUICK | {"classifier": GaussianNB()})
    assert result.classifier.name == "custom"
    assert result.validation.metrics["roc_auc"] > 0.8
