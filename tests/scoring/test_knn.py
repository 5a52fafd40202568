"""The compiled k-NN against scikit-learn, and its rule for ties."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fscore.scoring.design import Split
from fscore.scoring.learners import Knn
from tests.scoring.designs import amounts, blobs, design_of, everything, folds, times


def compare_with_sklearn(design, splits, k):
    """Assert agreement wherever there is no near-tie, and return the share of such rows."""
    [risks] = Knn(k=k).scorer(design, splits, 0)(everything(design))
    x, expected, clear = design.x.astype(float), [], []
    for train, test in splits:
        if design.has_classes:
            twin = Knn(k=k).estimator(0, len(train)).fit(x[train], design.y[train])
            expected.append(twin.predict_proba(x[test]) @ np.eye(design.outputs)[twin.classes_])
        else:
            twin = Knn(k=k).regressor(0, len(train)).fit(x[train], design.y[train, None])
            expected.append(twin.predict(x[test]))
        gaps = np.sort(cdist(x[test], x[train], "sqeuclidean"))
        gaps = np.pad(gaps, ((0, 0), (0, k)), constant_values=np.inf)
        clear.append((gaps[:, k] > gaps[:, k - 1] * 1.001) | (len(train) <= k))
    clear = np.concatenate(clear)
    np.testing.assert_allclose(risks[clear], np.concatenate(expected)[clear], rtol=1e-6, atol=1e-6)
    return clear.mean()


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    rows=st.integers(30, 200),
    columns=st.sampled_from([1, 2, 7, 64, 65, 66, 301]),
    classes=st.none() | st.integers(2, 9),
    k=st.integers(1, 40),
    count=st.integers(2, 7),
    partition=st.booleans(),
)
def test_probabilities_and_amounts_are_sklearns(rows, columns, classes, k, count, partition):
    design = blobs(rows, columns, classes, seed=rows) if classes else amounts(rows, columns, rows)
    splits = folds(design, count)
    if not partition:
        splits = [Split(train[2:], np.append(test, train[:3])) for train, test in splits]
    assert compare_with_sklearn(design, splits, k) > 0.2


@pytest.mark.parametrize("k", [1, 5, 100])
@pytest.mark.parametrize("design", [blobs(2_500, 4, 3), amounts(1_000, 4)])
def test_tall_tables_match_sklearn(design, k):
    assert compare_with_sklearn(design, folds(design), k) > 0.5


@pytest.mark.parametrize("columns", [3, 99])
@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e3)])
def test_units_and_outliers_do_not_matter(columns, scale, offset):
    design = blobs(80, columns)
    design.x[:2] = [[5], [-5]]
    moved = design_of(design.x * scale + offset, design.y)
    assert compare_with_sklearn(moved, folds(moved), 5) > 0.7


def test_ties_favour_neither_class_nor_file_order():
    design = design_of(np.zeros((700, 1)), np.arange(700) >= 350)
    design = design_of(design.x, design.y.astype(int))
    scorers = (Knn().scorer(design, folds(design), seed) for seed in range(100))
    risks = np.array([scorer(everything(design))[0, 0, 1] for scorer in scorers])
    # Five fair draws.
    assert risks.mean() == pytest.approx(0.5, abs=0.07)
    assert risks.std() == pytest.approx(0.5 / 5**0.5, abs=0.05)


def test_memory_is_far_below_a_table_of_distances():
    design = blobs(20_000, 2)
    Knn().scorer(blobs(), folds(blobs()), 0)(everything(blobs()))
    tracemalloc.start()
    Knn().scorer(design, folds(design), 0)(everything(design))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 500


@pytest.mark.parametrize("design", [amounts(), times(competing=0.3)])
def test_each_fold_averages_what_a_model_of_its_training_rows_does(design):
    splits, x = folds(design, 3), design.x.astype(float)
    expected = [Knn().fit(design.take(train), 0).predict(x[test]) for train, test in splits]
    [found] = Knn().scorer(design, splits, 0)(everything(design))
    np.testing.assert_allclose(found, np.concatenate(expected), rtol=1e-4)
