"""The compiled logistic regression against a fully converged scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Split
from fscore.scoring.learners import Logistic
from tests.scoring.designs import blobs, design_of, everything, folds, truth


def gap_to_sklearn(design, splits, c=1.0):
    x, expected = design.x.astype(float), []
    for train, test in splits:
        model = LogisticRegression(alpha=1 / c, tol=1e-9, max_iter=20_000).fit(
            x[train], design.y[train]
        )
        expected.append(model.predict_proba(x[test]) @ np.eye(design.outputs)[model.classes_])
    [risks] = Logistic(c=c).scorer(design, splits, 0)(everything(design))
    return np.abs(risks - np.concatenate(expected)).max()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    rows=st.integers(30, 300),
    columns=st.sampled_from([1, 3, 4, 15, 60]),
    classes=st.integers(2, 6),
    shift=st.sampled_from([0, 1, 8]),
    c=st.sampled_from([1e-4, 0.05, 1, 30]),
)
def test_probabilities_are_sklearns(rows, columns, classes, shift, c):
    design = blobs(rows, columns, classes, seed=rows, shift=shift)
    assert gap_to_sklearn(design, folds(design, 3), c) < 0.02


@pytest.mark.parametrize("shape", [(40, 3_000, 2), (50, 400, 4), (300, 280, 2), (280, 600, 2)])
def test_wide_tables_match_sklearn(shape):
    design = blobs(*shape)
    assert gap_to_sklearn(design, folds(design, 3)) < 0.02


def test_repeated_columns_rare_levels_and_a_rare_class_match_sklearn():
    rng = np.random.default_rng(0)
    level, lab = np.minimum(rng.geometric(0.4, 2_000), 12), rng.lognormal(0, 1, 2_000)
    y = rng.random(2_000) < 0.004 * lab + 0.3 * (level == 7)
    design = design_of(np.column_stack([np.eye(13)[level], lab, lab, lab * 3 + 50]), y.astype(int))
    assert gap_to_sklearn(design, folds(design)) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_table_of_repeated_rows_matches_sklearn(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=300)
    design = design_of(rng.standard_normal((2, 700))[y], y)
    assert gap_to_sklearn(design, folds(design, 2)) < 0.01


def test_two_of_three_classes_match_sklearns_binary_fit():
    design = blobs(45, 4, 3)
    splits = [Split(np.flatnonzero(design.y != left_out), np.arange(45)) for left_out in range(3)]
    assert gap_to_sklearn(design, splits) < 0.01


@pytest.mark.parametrize("columns", [40, 100, 1_000])
@pytest.mark.parametrize("c", [1, 1e4])
def test_starting_from_another_folds_fit_leaks_nothing(columns, c):
    aucs = []
    for seed in range(10):
        design = blobs(60, columns, seed=seed, shift=0)
        splits = folds(design)
        risks = Logistic(c=c).scorer(design, splits, 0)(everything(design))
        aucs.append(1 - METRICS["roc_auc"].errors(risks, truth(design, splits), design.priors))
    assert np.mean(aucs) < 0.56


@pytest.mark.parametrize("columns", [6, 40, 200])
def test_a_flag_that_one_patient_has_does_not_give_away_that_patients_class(columns):
    plain = blobs(1_500, columns)
    flags = np.eye(1_500, 5, k=-20) * 1_500**0.5
    design = design_of(np.column_stack([plain.x, flags]), plain.y)
    assert gap_to_sklearn(design, folds(design)) < 0.03
