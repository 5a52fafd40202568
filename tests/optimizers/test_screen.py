"""`screen`: an optimizer searches only the best columns of each run's own ranking."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import fscore
from fscore.errors import LimitError
from fscore.jobs.spec_checks import check, workload
from fscore.optimizers import AnyOptimizer
from fscore.scoring.constraints import Constraints
from fscore.tables.reading import read_table
from tests.studies.tables import noise, signal

pytestmark = pytest.mark.slow

WIDE = signal(0, rows=150, columns=120)
QUICK = {"name": "mda", "iterations": 10}


def choose(frame=WIDE, **fields):
    defaults = {"target": "y", "algorithm": QUICK, "classifier": "logistic", "outer_folds": 0}
    return fscore.select(frame, **defaults | fields)


def codes(result):
    return [note.code for note in result.notes]


@pytest.mark.parametrize("name", [kind().name for kind in get_args(AnyOptimizer)])
def test_every_optimizer_finds_two_true_columns_among_many(name):
    result = choose(algorithm=name, screen=4, max_evaluations=300)
    assert {"x0", "x1"} <= set(result.features)
    assert len({name for panel in result.front for name in panel.features}) <= 4
    assert len(result.candidates) == len(result.mask) == 120
    share = len(result.features) / 120
    assert result.fitness == pytest.approx(0.99 * (1 - result.search_score) + 0.01 * share)


def test_screening_noise_validates_as_chance():
    validation = choose(noise(0, 100, 1000), screen=10, outer_folds=5, repeats=1).validation
    assert validation.metrics["roc_auc"] == pytest.approx(0.5, abs=0.17)
    assert validation.stability < 0.5


def test_the_ranking_does_not_see_the_test_rows_that_a_papers_search_sees():
    fields = {"target": "y", "protocol": "desfo-paper", "runs": 5, "baselines": [], "screen": 1}
    runs = fscore.study([noise(0, 40, 300)], ["exhaustive"], **fields).runs
    # A ranking of all the rows would be the same in every run.
    assert len({run.features[0] for run in runs}) > 1


def test_a_screen_that_keeps_everything_changes_nothing():
    plain, screened = choose(), choose(screen=120)
    assert (screened.features, screened.fitness) == (plain.features, plain.fitness)


def test_required_columns_come_on_top_of_the_screen():
    result = choose(screen=2, require=["x50", "x60", "x70"])
    assert result.features == ["x0", "x1", "x50", "x60", "x70"]


def test_the_screen_widens_to_min_features():
    assert len(choose(screen=2, min_features=5).features) == 5


def test_a_column_that_no_panel_can_afford_takes_no_place():
    assert choose(screen=1, costs={"x0": 9, "x1": 1}, max_cost=5).features == ["x1"]
    assert choose(screen=1, costs={"x0": 1, "x1": 9}, max_cost=5).features == ["x0"]


def test_a_screen_always_leaves_an_allowed_panel():
    rng = np.random.default_rng(0)
    for _ in range(500):
        required, costs = rng.random(20) < 0.1, rng.integers(10, size=20) / 10
        limits = Constraints(required, int(rng.integers(1, 8)), 20, costs, np.inf)
        limits = replace(limits, max_cost=costs @ limits.cheapest_panel + rng.integers(10) / 10)
        count = int(rng.integers(1, 10))
        kept = limits.screen(count, rng.permutation(20))
        screened = limits.take(kept)
        assert len(set(kept)) == max(required.sum() + count, limits.min_features)
        assert screened.required.sum() == required.sum()
        assert screened.allows(screened.cheapest_panel)


@pytest.mark.parametrize("algorithm", ["auto", "filter"])
def test_for_a_method_that_ranks_it_caps_the_panel(algorithm):
    result = choose(algorithm=algorithm, screen=1, require="x50")
    assert result.features in (["x0", "x50"], ["x1", "x50"])


def test_limits_and_the_workload_count_the_screened_columns():
    profile = read_table(WIDE).profile
    spec = fscore.Spec(target="y", algorithm="exhaustive", outer_folds=0)
    with pytest.raises(LimitError, match="`screen`"):
        check(spec, profile)
    assert workload(check(spec.updated(screen=10), profile), profile) == 2**10 - 1


def test_a_note_points_to_screen_when_a_swarm_meets_a_wide_table():
    assert "wide_table" in codes(choose())
    for fields in {"screen": 5}, {"algorithm": "filter"}, {"include": "x1*"}:
        assert "wide_table" not in codes(choose(**fields))


def test_a_study_screens_for_all_its_algorithms_or_for_one():
    def study(algorithms, **fields):
        result = fscore.study([WIDE], algorithms, target="y", runs=1, budget=100, **fields)
        return {run.algorithm: run.size for run in result.runs}, codes(result)

    sizes, notes = study(["mda"], screen=3)
    assert (sizes.pop("all_features"), max(sizes.values()) <= 3) == (120, True)
    assert "wide_table" not in notes
    sizes, notes = study([{"name": "mda", "screen": 3}, "mda"], baselines=[])
    assert sizes["mda screen=3"] <= 3 < sizes["mda"]
    assert notes.count("wide_table") == 1


def test_the_selector_screens():
    selector = fscore.FeatureSelector(QUICK, "logistic", screen=2)
    assert [*selector.fit(WIDE.drop(columns="y"), WIDE.y).get_feature_names_out()] == ["x0", "x1"]
