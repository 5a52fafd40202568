"""Each learner's plain-data predictor against the scikit-learn twin that it came from."""

from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter

from fscore.outcomes.classification.outcome import Classification
from fscore.scoring.design import Design
from fscore.scoring.learners import AnyLearner, Bagging, DecisionTree, Knn, RandomForest, Svm
from fscore.scoring.learners.twinned import Twinned
from fscore.scoring.predictors import AnyPredictor, trees
from tests.scoring.designs import amounts, times

LEARNERS = [kind() for kind in get_args(AnyLearner) if issubclass(kind, Twinned)]
LEARNERS.append(Svm(kernel="linear"))


def rows(count, classes, seed=0):
    rng = np.random.default_rng(seed)
    y = np.array(classes)[rng.permutation(count) % len(classes)]
    x = rng.normal(size=(count, 5))
    x[np.arange(count), y] += 1
    x[:, 4] = x[:, 4] > 0
    return x, y


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
@pytest.mark.parametrize(("classes", "outputs"), [([0, 1], 2), ([0, 1, 2], 3), ([1, 3], 4)])
def test_a_stored_predictor_gives_the_twins_probabilities(learner, classes, outputs):
    (x, y), new = rows(90, classes), rows(200, classes, seed=1)[0]
    twin = learner.estimator(3, len(y)).fit(x, y)
    stored = learner.export(twin, x, y, outputs).model_dump_json()
    predictor = TypeAdapter(AnyPredictor).validate_json(stored)
    predictor.check(x.shape[1], outputs)
    found = predictor.predict(new)
    np.testing.assert_allclose(found[:, classes], twin.predict_proba(new), atol=1e-5)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-5)
    alone = np.concatenate([predictor.predict(row[None]) for row in new[:20]])
    np.testing.assert_allclose(alone, found[:20], rtol=0, atol=1e-12 * isinstance(learner, Svm))


@pytest.mark.parametrize("learner", [Knn(), DecisionTree(), Bagging()], ids=lambda one: one.name)
def test_a_stored_predictor_gives_the_twins_amounts(learner):
    design, new = amounts(), amounts(seed=1).x.astype(float)
    predictor = TypeAdapter(AnyPredictor).validate_json(learner.fit(design, 3).model_dump_json())
    expected = learner.regressor(3, len(design.y)).fit(design.x, design.y).predict(new)
    np.testing.assert_allclose(predictor.predict(new)[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize("learner", [Knn(), RandomForest(trees=2)], ids=lambda one: one.name)
def test_tallies_that_do_not_fit_their_link_are_refused(learner):
    with pytest.raises(ValueError, match="do not fit"):
        learner.fit(times(), 0).updated(link="identity").check(8, 1)
    with pytest.raises(ValueError, match="do not fit"):
        learner.fit(amounts(), 0).updated(link="hazard").check(8, 1)


def test_deep_trees_are_followed_to_their_leaves():
    x, y = rows(1500, [0, 1])[0], np.random.default_rng(5).integers(2, size=1500)
    twin = Bagging(trees=2).estimator(0, len(y)).fit(x, y)
    assert max(tree.get_depth() for tree in twin.estimators_) > 20
    found = Bagging().export(twin, x, y, 2).predict(x)
    np.testing.assert_allclose(found, twin.predict_proba(x), atol=1e-6)


def test_values_at_a_threshold_and_both_zeros_go_left():
    least = float(np.finfo(np.float32).smallest_subnormal)
    edges = np.array([-3e8, -1.5, -least, -0.0, 0.0, least, 1.5, 3e8], np.float32)
    x = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
    for edge in edges:
        found = stump(0, edge).predict(x[:, None].astype(float))
        np.testing.assert_array_equal(found[:, 1], x > edge)


def test_trees_too_large_for_one_word_give_the_same(monkeypatch):
    x, y = rows(200, [0, 1])
    twin = Bagging().estimator(0, len(y)).fit(x, y)
    packed = Bagging().export(twin, x, y, 2).predict(x)
    monkeypatch.setattr(trees, "_INDEX_BITS", 0)
    np.testing.assert_array_equal(Bagging().export(twin, x, y, 2).predict(x), packed)


def stump(column, threshold):
    nodes = {"column": [column, -1, -1], "left": [1, -1, -1], "right": [2, -1, -1], "roots": [0]}
    parts = {name: np.array(part) for name, part in nodes.items()}
    return trees.Trees(
        offsets=np.zeros(2), threshold=np.full(3, threshold), leaves=np.eye(2), **parts
    )


@pytest.mark.parametrize("k", [1, 5, 40])
def test_of_equally_near_rows_the_earlier_vote(k):
    rng = np.random.default_rng(k)
    x, y = rng.integers(3, size=(700, 2)) / 7, rng.integers(2, size=700)
    new = rng.integers(6, size=(50, 2)) / 14
    nearest = np.square(new[:, None] - x).sum(axis=2).argsort(axis=1, kind="stable")[:, :k]
    found = Knn(k=k).fit(Design(x, np.arange(3), y, Classification.numbered(2)), 0).predict(new)
    np.testing.assert_array_equal(found[:, 1], y[nearest].mean(axis=1))
