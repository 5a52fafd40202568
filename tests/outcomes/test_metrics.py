"""Metrics against scikit-learn, and the decision rule."""

import numpy as np
import pytest
from sklearn import metrics as oracle

from fscore.outcomes.classification.metrics import METRICS


def expected(metric, risks, y, priors):
    labels, classes = METRICS[metric].rule.decide(risks, priors), len(priors)
    judged = [1] if classes == 2 else np.unique(y)
    if metric in ("roc_auc", "average_precision"):
        area = getattr(oracle, f"{metric}_score")
        return np.mean([area(y == c, risks[:, c]) for c in judged])
    if metric == "brier":
        return oracle.brier_score_loss(y, risks, labels=range(classes), scale_by_half=True)
    if metric == "f1":
        return oracle.f1_score(y, labels, labels=judged, average="macro")
    if metric == "balanced_accuracy":
        return oracle.recall_score(y, labels, labels=np.unique(y), average="macro")
    return (oracle.matthews_corrcoef if metric == "mcc" else oracle.accuracy_score)(y, labels)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("classes", "present"), [(2, 2), (3, 3), (12, 10)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scores_are_sklearns(metric, classes, present, dtype):
    rng = np.random.default_rng(0)
    priors = rng.dirichlet(np.full(classes, 3))
    y = rng.integers(present, size=200)
    smooth = rng.dirichlet(np.ones(classes), 200) * 0.8 + 0.2 * np.eye(classes)[y]
    tied = rng.multinomial(5, smooth) / 5
    risks = np.array([smooth, tied, np.eye(classes)[y], np.eye(classes)[y * 0]], dtype)
    found = METRICS[metric].errors(risks, y, priors)
    assert found[2] == 0
    for table, error in zip(risks, found, strict=True):
        assert METRICS[metric].score(error) == pytest.approx(
            expected(metric, table, y, priors), abs=1e-6
        )
        assert METRICS[metric].errors(table[None], y, priors) == error


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("label", [0, 1])
def test_rows_of_one_class_still_give_an_error(metric, label):
    risks = np.array([[[0.2, 0.8], [0.9, 0.1]]])
    assert 0 <= METRICS[metric].errors(risks, np.full(2, label), np.array([0.5, 0.5])) <= 1


@pytest.mark.parametrize("metric", METRICS)
def test_the_threshold_is_where_the_label_changes(metric):
    priors, risk = np.array([0.94, 0.06]), np.linspace(0.001, 0.999, 400)
    labels = METRICS[metric].rule.decide(np.column_stack([1 - risk, risk]), priors)
    np.testing.assert_array_equal(labels, risk > METRICS[metric].rule.threshold(priors))
    assert METRICS[metric].rule.threshold(priors) == (0.5 if metric == "accuracy" else 0.06)


def test_a_tie_goes_to_the_commoner_class_and_never_to_an_absent_one():
    votes = np.array([[0.4, 0.4, 0.2, 0.0]])
    assert METRICS["accuracy"].rule.decide(votes, np.array([0.3, 0.5, 0.2, 0])) == 1
    assert METRICS["accuracy"].rule.decide(votes, np.array([0.5, 0.3, 0.2, 0])) == 0
    assert METRICS["f1"].rule.decide(votes + 1e-9, np.array([0.5, 0.3, 0.2, 0])) == 1
