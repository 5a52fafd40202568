"""What every classifier's scorer and fit promise."""

from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import ExtraTreeClassifier

from fscore.errors import InputError
from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Split
from fscore.scoring.learners import AdaBoost, AnyLearner, Custom, Svm
from tests.scoring.designs import blobs, design_of, everything, folds, truth


class NearestMean:
    """Knows nothing of scikit-learn, and gives labels only."""

    def fit(self, x, y):
        self.labels = np.unique(y)
        self.means = np.array([x[y == label].mean(axis=0) for label in self.labels])

    def predict(self, x):
        return self.labels[np.linalg.norm(x[:, None] - self.means, axis=2).argmin(axis=1)]


NAMED = {
    kind().name: kind(trees=5) if "trees" in kind.model_fields else kind()
    for kind in get_args(AnyLearner)
}
OBJECTS = {
    "margins": Custom(model=RidgeClassifier()),
    "labels": Custom(model=NearestMean()),
    "unseeded": Custom(model=ExtraTreeClassifier()),
}


@pytest.fixture(params=[*NAMED, *OBJECTS])
def classifier(request):
    return (NAMED | OBJECTS)[request.param]


def assert_probabilities(risks):
    assert risks.min() >= 0
    assert risks.max() <= 1
    np.testing.assert_allclose(risks.sum(axis=-1), 1, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_informative_columns_score_well_and_noise_does_not(classifier, classes):
    design = blobs(150, 6, classes, shift=4)
    splits, signal = folds(design, 3), np.arange(6) < 3
    risks = classifier.scorer(design, splits, 0)(np.array([signal, ~signal]))
    assert_probabilities(risks)
    informed, blind = METRICS["accuracy"].errors(risks, truth(design, splits), design.priors)
    assert informed < 0.2
    assert blind > 0.35


def test_a_score_depends_on_neither_batch_nor_history_nor_threads(classifier):
    design = blobs(50, 100, 3)
    masks = np.random.default_rng(0).random((4, 100)) < np.array([[0.9], [0.05], [0.7], [0.3]])
    scorer = classifier.scorer(design, folds(design, 2), 2**40)
    together = scorer(masks)
    with ThreadPoolExecutor(2) as pool:
        alone = np.concatenate(list(pool.map(scorer, masks[::-1, None])))
    np.testing.assert_array_equal(alone[::-1], together)
    afresh = classifier.scorer(design, folds(design, 2), 2**40)
    np.testing.assert_array_equal(afresh(masks[2:3]), together[2:3])
    assert scorer(masks[:0]).shape == (0, 50, 3)


def test_a_feature_is_its_whole_block_of_columns(classifier):
    design = blobs(60, 6)
    in_blocks = classifier
    if hasattr(classifier, "variance"):  # Features share it, and here two stand for five.
        in_blocks = classifier.updated(variance=classifier.variance * 2 / 5)
    blocked = design_of(design.x, design.y, starts=[0, 3, 4, 6])
    mask, splits = np.array([[True, False, True]]), folds(design, 2)
    np.testing.assert_allclose(
        in_blocks.scorer(blocked, splits, 0)(mask),
        classifier.scorer(design, splits, 0)(blocked.columns(mask)),
        atol=1e-6,
    )


def test_test_labels_do_not_reach_the_predictions(classifier):
    design = blobs(60, 4)
    split = Split(np.arange(40), np.arange(40, 60))
    flipped = design_of(design.x, np.concatenate([design.y[:40], 1 - design.y[40:]]))
    np.testing.assert_array_equal(
        *(classifier.scorer(d, [split], 0)(everything(d)) for d in (design, flipped))
    )


def test_classes_missing_from_a_split_get_no_probability(classifier):
    design = blobs(60, 4, 3, shift=4)
    design = design_of(design.x, design.y, classes=4)
    test = np.arange(10)
    splits = [
        Split(np.flatnonzero(np.isin(design.y, kept)), test) for kept in ([0, 2], [1], [1, 2])
    ]
    [risks] = classifier.scorer(design, splits, 0)(everything(design))
    assert_probabilities(risks)
    present = risks.reshape(3, 10, 4).max(axis=1) > 1e-9
    assert present.astype(int).tolist() == [[1, 0, 1, 0], [0, 1, 0, 0], [0, 1, 1, 0]]


def test_three_training_rows_and_an_empty_test_fold_work(classifier):
    design = design_of([[0], [1], [5], [0.5], [6]], [0, 0, 1, 0, 1])
    splits = [Split(np.arange(3), np.arange(3, 5)), Split(np.arange(5), np.arange(0))]
    [risks] = classifier.scorer(design, splits, 0)(everything(design))
    assert_probabilities(risks)
    assert risks[0, 1] <= risks[1, 1]


def test_constant_columns_give_one_answer_for_all_rows(classifier):
    design = design_of(np.zeros((40, 2)), np.arange(40) % 4 == 0)
    design = design_of(design.x, design.y.astype(int))
    [risks] = classifier.scorer(design, [Split(np.arange(32), np.arange(32, 40))], 0)(
        everything(design)
    )
    assert_probabilities(risks)
    assert (risks == risks[0]).all()


def test_a_column_that_says_exactly_nothing_is_scored(classifier):
    design, rows = design_of(np.arange(16)[:, None] // 8, np.arange(16) % 2), np.arange(16)
    assert_probabilities(classifier.scorer(design, [Split(rows, rows)], 0)(everything(design)))


def test_a_fit_on_four_rows_gives_probabilities(classifier):
    design = blobs(4, 3)
    assert_probabilities(classifier.fit(design, 2**40).predict(design.x).round(5))


@pytest.mark.parametrize("margins", [Svm(), AdaBoost()], ids=lambda c: c.name)
def test_margins_become_risks_that_find_a_rare_class(margins):
    rng = np.random.default_rng(0)
    y = (rng.random(600) < 0.06).astype(int)
    design = design_of(rng.standard_normal((600, 2)) + 2.5 * y[:, None], y)
    splits = folds(design, 2)
    risks = margins.scorer(design, splits, 0)(everything(design))
    assert risks[0, :, 1].mean() == pytest.approx(y.mean(), abs=0.02)
    assert METRICS["balanced_accuracy"].errors(risks, truth(design, splits), design.priors) < 0.15


def test_a_custom_object_is_never_fitted_stored_or_made_from_json():
    model, design = NearestMean(), blobs()
    custom = Custom(model=model)
    custom.scorer(design, folds(design), 0)(everything(design))
    assert vars(model) == {}
    assert custom.model_dump_json() == '{"name":"custom"}'
    with pytest.raises(InputError, match="only Python"):
        Custom.model_validate_json(custom.model_dump_json()).estimator(0, 10)
    with pytest.raises(ValidationError, match="fit and predict"):
        Custom.model_validate_json('{"model": "sklearn.svm.SVC"}')
    with pytest.raises(ValidationError):
        TypeAdapter(AnyLearner).validate_json('{"name": "custom"}')
