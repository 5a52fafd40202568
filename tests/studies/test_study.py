"""Whole studies, through `fscore.study` and the plan that workers run."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import fscore
from fscore.studies.local import plan_study
from fscore.studies.summary import runs_csv
from tests.studies.tables import noise, signal

QUICK = {"target": "y", "runs": 2, "budget": 100, "baselines": []}


def quick(datasets, algorithms=("mda",), **fields):
    return fscore.study(datasets, algorithms, **QUICK | fields)


def frame(result):
    return pd.read_csv(io.BytesIO(runs_csv(result)))


def codes(result):
    return [note.code for note in result.notes]


@pytest.fixture(scope="module")
def result():
    tables = [signal(seed) for seed in range(3)]
    return quick(tables, ["mda", "sfo", "abc", "desfo"], runs=6, budget=400, baselines=None)


def test_every_search_asks_for_the_same_number_of_masks(result):
    asked = frame(result).groupby("algorithm").evaluations.unique()
    assert [list(asked[name]) for name in ("mda", "sfo", "abc", "desfo", "random")] == [[400]] * 5
    assert "unequal_budgets" not in codes(result)


def test_summaries_and_standings_follow_from_the_runs(result):
    runs = frame(result)
    assert len(runs) == 3 * 7 * 6
    assert [json.loads(cell) for cell in runs.features] == [run.features for run in result.runs]
    for summary in result.summaries:
        own = runs[(runs.dataset == summary.dataset) & (runs.algorithm == summary.algorithm)]
        assert summary.accuracy.mean == pytest.approx(own.accuracy.mean())
        assert summary.fitness.sd == pytest.approx(own.fitness.std())
        assert summary.reduction_ratio == pytest.approx(1 - own["size"].mean() / 6)
        if not summary.baseline:
            assert summary.convergence.best_fitness[-1] == pytest.approx(summary.fitness.mean)
        assert summary.most_chosen["x0"] == pytest.approx(own.features.str.contains("x0").mean())
    ranked = runs[~runs.algorithm.isin(["all_features", "filter", "random"])]
    assert [each.measure for each in result.comparisons] == ["score", "accuracy", "fitness", "size"]
    for comparison in result.comparisons:
        means = ranked.pivot_table(comparison.measure, "dataset", "algorithm").round(12)
        ranks = means.rank(axis=1, ascending=comparison.measure in ("fitness", "size")).mean()
        given = {each.algorithm: each.mean_rank for each in comparison.standings}
        assert given == pytest.approx(ranks.to_dict())


def test_algorithms_share_outer_splits_and_inner_folds(result):
    same_panel = frame(result).groupby(["dataset", "run", "features"])
    assert same_panel.size().max() >= 4
    assert (same_panel[["score", "fitness"]].nunique() == 1).all(axis=None)


def test_a_run_does_not_depend_on_the_rest_of_the_study(result):
    alone = quick({"table 3": signal(2)}, ["abc"], budget=400)
    assert all(run in result.runs for run in alone.runs)


def test_threads_and_order_change_nothing_but_the_seed_does():
    plan = plan_study(signal(0), QUICK | {"algorithms": ["mda", "auto"]})
    backwards = [plan.run(index, lambda point, panel: None) for index in reversed(range(4))]
    combined = plan.combine(backwards[::-1])
    assert combined.result == quick(signal(0), ["mda", "auto"], threads=2)
    assert combined.rows == runs_csv(combined.result)
    assert combined.result.runs != quick(signal(0), ["mda", "auto"], seed=1).runs


@pytest.mark.parametrize(
    ("protocol", "scored_on", "low", "high"),
    [
        ("nested", "untouched_rows", 0.4, 0.6),
        ("mda-paper", "untouched_rows", 0.4, 0.6),
        ("desfo-paper", "searched_rows", 0.85, 1),
    ],
)
def test_only_a_search_that_sees_the_test_rows_beats_chance(protocol, scored_on, low, high):
    result = quick([noise(seed) for seed in range(4)], protocol=protocol, runs=5, budget=500)
    runs = frame(result)
    assert low < runs.accuracy.mean() <= high
    assert {result.scored_on, *runs.scored_on, result.summaries[0].scored_on} == {scored_on}
    seen = scored_on == "searched_rows"
    assert ("optimistic" in result.comparisons[0].title) == seen
    assert ("searched_test_rows" in codes(result)) == seen


def test_a_patients_rows_never_straddle_a_split():
    repeated = noise(0, rows=100).assign(person=range(100)).loc[np.repeat(range(100), 6)]
    fields = {"algorithms": ["all_features"], "runs": 5, "exclude": "person"}
    apart = quick(repeated.reset_index(drop=True), group=False, **fields)
    together = quick(repeated.reset_index(drop=True), group="person", **fields)
    assert together.summaries[0].accuracy.mean < 0.62 < 0.8 < apart.summaries[0].accuracy.mean


def test_stated_iterations_are_kept_and_noted():
    sweep = [{"name": "bda", "population": 5, "iterations": count} for count in (3, 40)]
    result = quick(signal(0), sweep)
    assert [summary.evaluations for summary in result.summaries] == [20, 205]
    assert "unequal_budgets" in codes(result)


def test_pooled_runs_are_a_labelled_option():
    fields = {"algorithms": ["mda", "ga", "de"], "runs": 3}
    assert "needs 3 datasets" in quick(signal(0), **fields).comparisons[0].friedman.reason
    pooled = quick(signal(0), pool_runs=True, **fields)
    assert pooled.comparisons[0].blocks == "pooled_runs"
    assert pooled.comparisons[0].friedman.critical_difference > 0
    assert "pooled_runs" in codes(pooled)


def test_a_filter_can_precede_each_baseline_classifier():
    names = ["decision_tree", "random_forest", "knn", "adaboost", "bagging"]
    small = [{"name": name, "trees": 3} for name in names[3:]]
    baselines = [{"name": "filter", "classifier": each} for each in [*names[:3], *small]]
    result = quick(signal(0, columns=3), baselines=baselines, runs=1, inner_folds=2)
    assert [run.classifier for run in result.runs[1:]] == names
    assert all(run.accuracy > 0.6 for run in result.runs)


def test_the_panel_limit_spares_only_all_features():
    result = quick(signal(0), max_features=1, baselines=None, runs=1)
    assert [run.size for run in result.runs] == [1, 6, 1, 1]


def test_a_lower_brier_score_ranks_first():
    result = quick(signal(0, 200, 20), ["all_features", "filter"], metric="brier")
    assert result.summaries[1].score.mean < result.summaries[0].score.mean
    assert result.comparisons[0].best == {"table 1": ["filter"]}


def test_splits_with_one_class_are_left_out_of_the_scores():
    result = quick(signal(0).assign(y=[1] * 3 + [0] * 57), runs=5)
    scores = [run.score for run in result.runs if run.score is not None]
    assert len(scores) == 3
    assert result.summaries[0].score.mean == pytest.approx(np.mean(scores))


def test_files_are_named_and_each_table_may_have_its_own_question(tmp_path):
    signal(0).to_csv(tmp_path / "ward.csv", index=False, sep=";")
    own = {"data": signal(1).rename(columns={"y": "died"}), "target": "died", "exclude": "x5"}
    result = quick([tmp_path / "ward.csv", own], runs=1)
    described = [(each.name, each.candidates, each.left_out) for each in result.datasets]
    assert described == [("ward", 6, {}), ("table 2", 5, {"x5": "excluded"})]
    with pytest.raises(fscore.InputError, match="entry 1 needs"):
        quick([{"target": "y"}])


def test_a_long_run_stores_a_thinned_curve():
    long = {"name": "random", "population": 6, "iterations": 3000}
    fields = {"target": "y", "algorithms": [long], "baselines": [], "runs": 1}
    plan = plan_study([signal(0)], fields)
    output = plan.run(0, lambda point, panel: None)
    curve = plan.combine([output]).result.summaries[0].convergence
    assert len(output) < 25_000
    assert (curve.iteration[-1], curve.evaluations[-1]) == (3000, 6 * 3001)
