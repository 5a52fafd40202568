"""The rankings and the check for redundancy, on designs whose answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from fscore.methods.rankings import FusedRanking, descending, f_scores
from fscore.methods.redundancy import without_redundant
from fscore.scoring.constraints import Constraints
from tests.scoring.designs import blobs, design_of


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def fused(x, y, **limits):
    design, rows = design_of(x, y.astype(int)), np.arange(len(y))
    limits = replace(Constraints.free(design.features), **limits)
    ranking = FusedRanking(design, limits, np.random.default_rng(0))
    return ranking.order(rows, ranking.evidence(rows))[0].tolist()


@pytest.mark.parametrize("classes", [2, 4])
def test_f_scores_order_as_sklearns(classes):
    design = blobs(200, 30, classes, shift=0.5)
    expected = descending(f_classif(design.x, design.y)[0])
    np.testing.assert_array_equal(descending(f_scores(design)), expected)


@pytest.mark.parametrize("columns", [10, 400])
def test_a_line_and_a_u_shape_come_first_and_every_feature_has_a_place(columns):
    x = normal(300, columns)
    order = fused(x, x[:, 7] + x[:, 2] ** 2 > 1)
    assert set(order[:2]) == {2, 7}
    assert sorted(order) == list(range(columns))


def test_a_pure_interaction_comes_first():
    x = normal(800, 20)
    assert set(fused(x, x[:, 3] * x[:, 11] > 0)[:2]) == {3, 11}


def test_a_near_copy_comes_after_a_weaker_feature_that_adds_something():
    x = normal(1000, 8)
    x[:, 1] = x[:, 0] + 0.05 * x[:, 1]
    assert fused(x, 3 * x[:, 0] + x[:, 5] + normal(1000, 1, 1)[:, 0] > 0)[1] == 5


def test_a_required_feature_comes_first_and_its_copy_adds_nothing():
    x = normal(500, 6)
    x[:, 4] = x[:, 0]
    assert fused(x, 2 * x[:, 0] + x[:, 1] > 0, required=np.arange(6) == 4)[:2] == [4, 1]


def pruned(x, y, starts=None, **limits):
    design = design_of(x, y.astype(int), starts=starts)
    limits, order = replace(Constraints.free(design.features), **limits), np.arange(design.features)
    return np.flatnonzero(without_redundant(design, order >= 0, order, limits)).tolist()


def test_a_coarse_category_goes_even_if_it_was_ranked_before_the_fine_one():
    fine = np.random.default_rng(0).integers(6, size=400)
    x = np.hstack([np.eye(3)[fine // 2], np.eye(6)[fine], normal(400, 1)])
    assert pruned(x, fine + x[:, -1] > 3, starts=[0, 3, 9, 10]) == [1, 2]


def test_the_last_part_of_a_sum_goes_unless_the_limits_keep_it():
    x = normal(400, 3)
    x[:, 2] = x[:, 0] + x[:, 1]
    assert pruned(x, x[:, 0] > 0) == [0, 1]
    assert pruned(x, x[:, 0] > 0, required=np.arange(3) == 2) == [0, 2]
    assert pruned(x, x[:, 0] > 0, min_features=3) == [0, 1, 2]


def test_near_copies_stay_if_their_difference_is_the_signal():
    x = normal(400, 2)
    assert pruned(np.c_[x[:, 0], x[:, 0] + 0.05 * x[:, 1]], x[:, 1] > 0) == [0, 1]
