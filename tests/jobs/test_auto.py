"""`auto` on tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest

import fscore
from tests.jobs.samples import codes, noise
from tests.patients import patients

TRUE = ["x1", "x3", "x5", "x7", "x9", "x11"]


def choose(frame, **fields):
    return fscore.select(frame, **{"target": "died", "outer_folds": 0, **fields})


def bits(seed):
    return pd.DataFrame(np.random.default_rng(seed).integers(2, size=(1000, 13))).add_prefix("x")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", [np.greater, np.equal], ids=["m-of-n", "exactly"])
def test_the_six_true_columns(rule, seed):
    frame = bits(seed).assign(died=lambda f: rule(f[TRUE].sum(axis=1), 3))
    assert choose(frame, seed=seed).features == TRUE


def test_an_interaction_gets_trees_and_a_baseline_shows_what_the_equation_scores():
    frame = noise(600, 30, 0).assign(died=lambda f: f.g3 * f.g17 > 0)
    result = choose(frame, outer_folds=2)
    assert result.features == ["g3", "g17"]
    assert (result.classifier.name, result.model) == ("ensemble", None)
    assert result.classifier.tree_share > 0.9
    assert result.validation.baselines["additive"].score < 0.65 < 0.9 < result.validation.score


def test_a_linear_outcome_gets_an_equation_and_no_copies():
    result = choose(patients(3000).assign(months=lambda f: 12 * f.age), outer_folds=2)
    assert result.classifier.name == "additive"
    assert len(result.features) == len(result.model.terms) == 3
    assert {"lactate", "ward"} < set(result.features)
    assert list(result.validation.baselines) == ["all_features", "filter"]


def test_many_weak_columns_get_a_larger_panel_than_a_few_strong_ones():
    frame = noise(200, 200, 0)
    few = frame.assign(died=frame.g0 + frame.g1 > 0)
    shared = np.random.default_rng(1).normal(size=200)
    many = frame.drop(columns="died").add(0.5 * shared, axis=0).assign(died=shared > 0)
    assert choose(few).features == ["g0", "g1"]
    assert len(choose(many).features) >= 10


def test_hundreds_of_required_columns_leave_room_for_a_true_one():
    frame = noise(400, 130, 0).assign(died=lambda f: f.g129 > 0)
    required = [f"g{number}" for number in range(120)]
    assert {*required, "g129"} <= set(choose(frame, require=required).features)


def test_a_higher_limit_on_the_size_is_used():
    frame = noise(1000, 36, 0).drop(columns="died")
    frame["died"] = frame.sum(axis=1) > 0
    assert len(choose(frame, max_features=36).features) == 36


def test_a_named_classifier_is_kept():
    assert choose(patients(), classifier={"name": "knn", "k": 3}).classifier.k == 3


def test_cheap_columns_can_beat_one_that_takes_the_whole_budget():
    frame = noise(1500, 6, 0)
    frame["died"] = 1.3 * frame.g0 + frame.g1 + frame.g2 + frame.g3 + frame.g4 > 0
    costs = {"g0": 100, "g1": 25, "g2": 25, "g3": 25, "g4": 25, "g5": 25}
    assert choose(frame, costs=costs, max_cost=100).features == ["g1", "g2", "g3", "g4"]


def test_noise_is_called_chance():
    result = choose(noise(100, 300, 0), outer_folds=5, repeats=1)
    assert result.validation.score == pytest.approx(0.5, abs=0.13)
    assert codes(result)[0] == "chance_level"
