"""The compiled forest against scikit-learn's, over seeds."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1

from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Split
from fscore.scoring.learners import RandomForest
from fscore.scoring.learners.twinned import Twinned
from fscore.scoring.solvers.forest import BinnedDesign
from fscore.scoring.solvers.growth import Growth
from tests.scoring.designs import (
    amounts,
    amounts_of,
    blobs,
    design_of,
    everything,
    folds,
    times,
    truth,
)


@pytest.mark.parametrize(
    ("classes", "columns", "forest"),
    [
        (2, 12, RandomForest(trees=15)),
        (4, 12, RandomForest(trees=15)),
        (2, 12, RandomForest(trees=15, max_depth=2)),
        (3, 40, RandomForest(trees=15, min_leaf=8)),
    ],
)
def test_accuracy_and_spread_are_sklearns(classes, columns, forest):
    figures = []
    for seed in range(10):
        x, y = make_classification(
            500, columns, n_informative=5, n_classes=classes, random_state=seed
        )
        design = design_of(x, y)
        splits, mask = folds(design, 2), everything(design)
        scorers = (
            forest.scorer(design, splits, seed),
            Twinned.scorer(forest, design, splits, seed),
        )
        risks, y = np.concatenate([scorer(mask) for scorer in scorers]), truth(design, splits)
        scores = [
            METRICS[metric].errors(risks, y, design.priors) for metric in ("accuracy", "brier")
        ]
        figures.append([*scores, risks.std(axis=(1, 2))])
    accuracy, brier, spread = np.abs(np.diff(np.mean(figures, axis=0)))
    assert accuracy < 0.025
    assert brier < 0.01
    assert spread < 0.015


def test_a_rare_value_of_a_discrete_column_has_its_own_bin():
    x = np.repeat([0, 1, 2], [990, 10, 1_000])
    design = design_of(x[:, None], (x == 1).astype(int))
    split = Split(np.arange(2_000), np.array([0, 995, 1_500]))
    [risks] = RandomForest().scorer(design, [split], 0)(everything(design))
    np.testing.assert_allclose(risks[:, 1], [0, 1, 0], atol=0.03)


def test_unseen_values_part_halfway():
    design = design_of(np.arange(40)[:, None], (np.arange(40) >= 20).astype(int))
    split = Split(np.r_[:10, 30:40], np.array([14, 25]))
    [risks] = RandomForest().scorer(design, [split], 0)(everything(design))
    np.testing.assert_allclose(risks[:, 1], [0, 1], atol=0.05)


def importances(design, trees, luck=0):
    rows = np.arange(len(design.y))
    return BinnedDesign(design).importances(
        Growth(trees, 64, 1), everything(design)[0], rows, 0, luck
    )


def test_stored_trees_vote_as_the_growing_ones_did():
    design, growth, rows = blobs(300, 5, 3), Growth(20, 6, 3), np.arange(300)
    binned, votes = BinnedDesign(design), np.zeros((300, 3), np.float32)
    binned.vote(
        binned.forest(growth, rows, None), everything(design)[0], Split(rows, rows), 7, votes
    )
    trees = binned.fit(growth, 7)
    trees.check(5, 3)
    np.testing.assert_allclose(trees.predict(design.x), votes / 20, atol=1e-5)


def test_importances_are_sklearns_summed_by_feature():
    plain, forest = blobs(400, 8, 3), RandomForest(trees=100, max_depth=64)
    design = design_of(plain.x, plain.y, starts=[0, 2, 3, 7, 8])
    expected = forest.estimator(0, 400).fit(design.x, design.y).feature_importances_
    np.testing.assert_allclose(
        importances(design, 100), np.add.reduceat(expected, design.starts[:-1]), atol=0.03
    )


def test_importances_find_an_interaction_and_are_zero_without_a_split():
    x = np.random.default_rng(0).standard_normal((1_000, 12))
    design = design_of(x, (x[:, 3] * x[:, 8] > 0).astype(int))
    assert set(importances(design, 50, luck=8).argsort()[-2:]) == {3, 8}
    assert not importances(design_of(x * 0, design.y), 5).any()


@pytest.mark.parametrize("forest", [RandomForest(trees=15), RandomForest(trees=15, min_leaf=8)])
def test_the_error_and_spread_of_amounts_are_sklearns(forest):
    figures = []
    for seed in range(6):
        design = amounts_of(*make_friedman1(400, 12, noise=1, random_state=seed))
        splits, mask = folds(design, 2), everything(design)
        scorers = forest.scorer(design, splits, seed), Twinned.scorer(forest, design, splits, seed)
        found = np.array([scorer(mask).ravel() for scorer in scorers])
        figures.append([(found - truth(design, splits)).std(axis=1), found.std(axis=1)])
    ours, theirs = np.mean(figures, axis=0).T
    np.testing.assert_allclose(ours, theirs, rtol=0.04)


@pytest.mark.parametrize("design", [amounts(300, 5), times(300, 5, competing=0.3)])
def test_stored_trees_give_the_means_that_the_growing_ones_did(design):
    rows, forest = np.arange(300), RandomForest(trees=20, min_leaf=3)
    [scored] = forest.scorer(design, [Split(rows, rows)], 0)(everything(design))
    [seed] = np.random.default_rng(0).integers(2**63, size=1)
    np.testing.assert_allclose(forest.fit(design, seed).predict(design.x), scored, rtol=1e-4)


def test_importances_for_an_amount_are_sklearns():
    plain, forest = amounts(400, 9), RandomForest(trees=60, max_depth=64)
    design = replace(plain, y=plain.y + 2 * plain.x[:, 0])
    expected = forest.regressor(0, 400).fit(design.x, design.y).feature_importances_
    np.testing.assert_allclose(importances(design, 60), expected, atol=0.04)


def test_importances_for_a_time_find_its_columns():
    shares = importances(times(600, 12), 30, luck=8)
    assert set(shares.argsort()[-3:]) == {0, 1, 2}
    assert 0.1 < shares.sum() < 1


def test_the_sums_of_very_many_large_amounts_do_not_overflow():
    x = np.random.default_rng(0).random((100_000, 1))
    design = amounts_of(x, x[:, 0] > 0.125)
    found = RandomForest(trees=1, max_depth=1).fit(design, 0).predict(np.array([[0.1], [0.15]]))
    np.testing.assert_allclose(found[:, 0], [0, 1], atol=0.02)
