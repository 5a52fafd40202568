"""Fitness, counting, the memo, the budget and threads."""

import numpy as np
import pytest

from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring import objective as module
from fscore.scoring.learners import Knn, Logistic, RandomForest
from fscore.scoring.objective import BudgetSpent
from tests.scoring.designs import blobs, design_of, folds, objective_of, truth

DESIGN = blobs(80, 10)
MASKS = np.random.default_rng(0).random((300, 10)) < 0.3


def test_fitness_weighs_the_error_and_the_kept_share_of_repaired_masks():
    given, splits = MASKS.copy(), folds(DESIGN)
    masks, fitness = objective_of(DESIGN, alpha=0.9)(given)
    risks = Knn().scorer(DESIGN, splits, 0)(masks)
    error = METRICS["balanced_accuracy"].errors(risks, truth(DESIGN, splits), DESIGN.priors)
    np.testing.assert_allclose(fitness, 0.9 * error + 0.1 * masks.mean(axis=1))
    np.testing.assert_array_equal(given, MASKS)
    assert not given.any(axis=1).all()
    assert masks.any(axis=1).all()


def test_the_best_masks_are_kept_overall_and_by_size():
    objective = objective_of(DESIGN)
    masks, fitness = objective(MASKS)
    sizes = masks.sum(axis=1)
    assert {size: found.fitness for size, found in objective.by_size.items()} == {
        size: fitness[sizes == size].min() for size in set(sizes)
    }
    winner = masks[fitness.argmin()].copy()
    masks[:] = False
    np.testing.assert_array_equal(objective.best.mask, winner)


def test_an_equal_mask_does_not_replace_the_best():
    objective = objective_of(design_of(DESIGN.x[:, [0, 0]], DESIGN.y))
    fitness = objective(np.array([[False, True], [True, False]])).fitness
    assert fitness[0] == fitness[1]
    assert objective.best.mask.tolist() == [False, True]


def test_repeats_are_counted_but_not_scored_again():
    objective = objective_of(DESIGN)
    masks, fitness = objective(MASKS)
    np.testing.assert_array_equal(objective(np.asfortranarray(masks)).fitness, fitness)
    assert objective(MASKS[:0]).masks.shape == (0, 10)
    assert (objective.evaluations, objective.scored) == (600, len(np.unique(masks, axis=0)))


def test_the_memo_and_the_scorers_batches_are_bounded(monkeypatch):
    expected = objective_of(DESIGN)(MASKS)
    monkeypatch.setattr(module, "_MEMO_BYTES", 2_000)
    monkeypatch.setattr(module, "_CHUNK_CELLS", 7 * 80 * 2)
    scorer, batches = Knn().scorer(DESIGN, folds(DESIGN), 0), []
    objective = objective_of(
        DESIGN, scorer=lambda masks: batches.append(len(masks)) or scorer(masks)
    )
    for _ in range(2):
        np.testing.assert_array_equal(objective(expected.masks).fitness, expected.fitness)
    assert max(batches) == 7
    assert objective.scored == 2 * len(np.unique(expected.masks, axis=0))


def test_the_budget_is_spent_to_the_last_mask():
    objective, unbounded = objective_of(DESIGN, max_evaluations=25), objective_of(DESIGN)
    masks = MASKS[MASKS.any(axis=1)]
    objective(masks[:10])
    for _ in range(2):
        with pytest.raises(BudgetSpent):
            objective(masks[10:])
    assert objective.evaluations == 25
    assert objective.best.fitness == unbounded(masks[:25]).fitness.min()


@pytest.mark.parametrize("classifier", [Knn(), Logistic(), RandomForest(trees=5)], ids=repr)
@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "brier"])
def test_threads_change_nothing(classifier, metric, monkeypatch):
    monkeypatch.setattr(module, "_WORTH_SHARING", 0)
    one, three = (
        objective_of(DESIGN, classifier, metric=DESIGN.outcome.metrics[metric], threads=n)
        for n in (1, 3)
    )
    for batch in np.array_split(MASKS, [1, 3, 100]):
        np.testing.assert_array_equal(one(batch).fitness, three(batch).fitness)
    np.testing.assert_array_equal(one.best.mask, three.best.mask)
