"""What every learner's scorer and fit promise, for each of its tasks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from fscore.errors import InputError
from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Split
from fscore.scoring.learners import AdaBoost, AnyLearner, Custom, Svm
from fscore.scoring.predictors import AnyPredictor
from tests.scoring.designs import (
    amounts,
    amounts_of,
    blobs,
    design_of,
    everything,
    folds,
    planted,
    times,
    times_of,
    truth,
)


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


CASES = {
    f"{name}-{task}": (learner, task)
    for name, learner in NAMED.items()
    for task in sorted(learner.tasks)
}
CASES |= {f"{name}-classification": (model, "classification") for name, model in OBJECTS.items()}
CASES["unseeded-regression"] = Custom(model=ExtraTreeRegressor()), "regression"


def learners_of(task):
    chosen = {name: learner for name, (learner, its) in CASES.items() if its == task}
    return pytest.fixture(params=chosen.values(), ids=list(chosen))(lambda request: request.param)


classifier, regressor = learners_of("classification"), learners_of("regression")
survivor = learners_of("survival")
for_every_task = pytest.mark.parametrize(("learner", "task"), CASES.values(), ids=list(CASES))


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


@for_every_task
def test_a_score_depends_on_neither_batch_nor_history_nor_threads(learner, task):
    design = planted(task, 50, 100)
    masks = np.random.default_rng(0).random((4, 100)) < np.array([[0.9], [0.05], [0.7], [0.3]])
    scorer = learner.scorer(design, folds(design, 2), 2**40)
    together = scorer(masks)
    with ThreadPoolExecutor(2) as pool:
        alone = np.concatenate(list(pool.map(scorer, masks[::-1, None])))
    np.testing.assert_array_equal(alone[::-1], together)
    afresh = learner.scorer(design, folds(design, 2), 2**40)
    np.testing.assert_array_equal(afresh(masks[2:3]), together[2:3])
    assert scorer(masks[:0]).shape == (0, 50, design.outputs)
    assert together.dtype == np.float32


@for_every_task
def test_a_feature_is_its_whole_block_of_columns(learner, task):
    design = planted(task, 60, 6)
    in_blocks = learner
    if hasattr(learner, "variance"):  # Features share it, and here two stand for five.
        in_blocks = learner.updated(variance=learner.variance * 2 / 5)
    blocked = replace(design, starts=np.array([0, 3, 4, 6]))
    mask, splits = np.array([[True, False, True]]), folds(design, 2)
    np.testing.assert_allclose(
        in_blocks.scorer(blocked, splits, 0)(mask),
        learner.scorer(design, splits, 0)(blocked.columns(mask)),
        atol=1e-6,
    )


@for_every_task
def test_test_outcomes_do_not_reach_the_predictions(learner, task):
    design, split = planted(task, 60, 4), Split(np.arange(40), np.arange(40, 60))
    changed = replace(design, y=design.y[np.r_[:40, :20]])
    first, second = (learner.scorer(d, [split], 0)(everything(d)) for d in (design, changed))
    # Cox's sums run in the order of everyone's times, so they round differently.
    np.testing.assert_allclose(first, second, rtol=0, atol=1e-5 * (task == "survival"))


@for_every_task
def test_a_folds_own_outcomes_hardly_reach_it_through_the_other_folds(learner, task):
    design = planted(task, 60, 4)
    splits = folds(design, 2)
    rows = np.arange(60)
    rows[splits[1].test] = splits[1].test[::-1]
    changed = replace(design, y=design.y[rows])
    first, second = (learner.scorer(d, splits, 0)(everything(d))[0, 30:] for d in (design, changed))
    np.testing.assert_allclose(first, second, rtol=0, atol=0.01)


@for_every_task
def test_the_scorer_and_the_stored_fit_tell_signal_from_noise(learner, task):
    design, split = planted(task, 300, 6), Split(np.arange(150), np.arange(150, 300))
    signal, training = np.arange(6) < 3, design.take(split.train, np.arange(3))
    fitted = learner.fit(replace(training, x=training.x.astype(float)), 0)
    if not isinstance(learner, Custom):
        fitted = TypeAdapter(AnyPredictor).validate_json(fitted.model_dump_json())
    fitted.check(3, design.outputs)
    new = design.x[split.test, :3].astype(float)
    predictions = [*learner.scorer(design, [split], 0)(np.array([signal, ~signal]))]
    predictions.append(fitted.predict(new))
    informed, blind, stored = design.outcome.discrimination.errors(
        np.array(predictions), design.y[split.test], design.priors
    )
    assert max(informed, stored) < 0.65 * blind
    alone = np.concatenate([fitted.predict(row[None]) for row in new[:5]])
    np.testing.assert_allclose(alone, predictions[2][:5], rtol=0, atol=1e-12)


@pytest.mark.parametrize(("scale", "offset"), [(2.0**30, 0), (2.0**-30, 0), (1, 2.0**19)])
@pytest.mark.parametrize(
    "name", [name for name, learner in NAMED.items() if "regression" in learner.tasks]
)
def test_an_amounts_units_do_not_matter(name, scale, offset):
    # These changes of unit are exact. Otherwise rounding would decide between equally good splits.
    learner, plain = NAMED[name], amounts(64, 3)
    design = replace(plain, y=np.round(plain.y * 64) / 64)
    splits, moved = folds(design, 2), replace(design, y=design.y * scale + offset)
    first, second = (learner.scorer(d, splits, 0)(everything(d)) for d in (design, moved))
    np.testing.assert_allclose(second, first * scale + offset, rtol=3e-7)
    first, second = (learner.fit(d, 0).predict(design.x) for d in (design, moved))
    np.testing.assert_allclose((second - offset) / scale, first, atol=1e-5)


@pytest.mark.parametrize("constant", ["amounts", "columns"])
def test_with_nothing_to_learn_every_row_gets_one_amount(regressor, constant):
    x, y = amounts(30, 2).x, np.arange(30) % 3
    design = amounts_of(x, 0 * y + 1) if constant == "amounts" else amounts_of(0 * x, y)
    splits = [Split(np.arange(24), np.arange(24, 30)), Split(np.arange(3), np.arange(0))]
    [found] = regressor.scorer(design, splits, 0)(everything(design))
    assert (found == found[0]).all()
    assert found[0, 0] == pytest.approx(1, abs=1e-6 if constant == "amounts" else 0.7)


ROWS = np.arange(40)


@pytest.mark.parametrize(
    ("time", "status"),
    [
        pytest.param(ROWS, 0 * ROWS, id="no events"),
        pytest.param(ROWS, 2 * (ROWS % 2), id="only competing events"),
        pytest.param(ROWS / 20, ROWS >= 0, id="no censoring"),
        pytest.param(0 * ROWS, ROWS % 3, id="all at time 0"),
        pytest.param(ROWS + 5, ROWS % 2, id="no event by the horizon"),
        pytest.param(ROWS / 20, ROWS == 39, id="one event, and last"),
    ],
)
def test_any_follow_up_gives_risks_above_zero(survivor, time, status):
    design = times_of(amounts(40, 3).x, time, status)
    splits = [*folds(design, 2), Split(ROWS[:1], ROWS[1:3]), Split(ROWS, ROWS[:0])]
    scored = survivor.scorer(design, splits, 0)(everything(design))
    for risks in (scored, survivor.fit(design, 0).predict(design.x)):
        assert ((risks > 0) & (risks <= 1)).all()


def test_the_mean_risk_is_near_the_incidence(survivor):
    design = times(600, 3, effect=0.4, competing=0.3)
    risks = survivor.scorer(design, folds(design), 0)(everything(design))
    assert risks.mean() == pytest.approx(design.priors[0], abs=0.03)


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


def test_a_classifier_object_is_refused_for_an_amount():
    with pytest.raises(InputError, match="RidgeClassifier predicts classes"):
        OBJECTS["margins"].fit(amounts(), 0)
