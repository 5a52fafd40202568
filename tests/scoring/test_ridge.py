"""The compiled ridge regression against scikit-learn's."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model

from fscore.scoring.design import Split
from fscore.scoring.learners import Ridge
from tests.scoring.designs import amounts, amounts_of, everything, folds


def assert_sklearns(design, splits, mask, penalty=1.0):
    x, twin = design.x[:, mask].astype(float), linear_model.Ridge(penalty, solver="svd")
    expected = [twin.fit(x[train], design.y[train]).predict(x[test]) for train, test in splits]
    [found] = Ridge(penalty=penalty).scorer(design, splits, 0)(mask[None])
    np.testing.assert_allclose(found[:, 0], np.concatenate(expected), rtol=0, atol=1e-5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    rows=st.integers(20, 150),
    columns=st.sampled_from([12, 200, 1_000]),
    kept=st.sampled_from([1, 2, 3, 6, 11, 40, 190]),
    penalty=st.sampled_from([1e-3, 1, 1e3]),
    count=st.sampled_from([2, 5, 11]),
    resampled=st.booleans(),
)
def test_amounts_are_sklearns(rows, columns, kept, penalty, count, resampled):
    design, rng = amounts(rows, columns, seed=rows), np.random.default_rng(rows)
    splits = folds(design, count)
    if resampled:
        splits = [Split(rng.choice(train, rows), rng.permutation(rows)[:9]) for train, _ in splits]
    assert_sklearns(design, splits, rng.permutation(columns) < kept, penalty)


@pytest.mark.parametrize("shape", [(3_000, 20), (800, 760)])
def test_tall_tables_and_large_systems_match_sklearn(shape):
    design = amounts(*shape)
    assert_sklearns(design, folds(design, 2), everything(design)[0])


@pytest.mark.parametrize("rows", [60, 200])
def test_a_spectrum_of_nearly_equal_columns_matches_sklearn(rows):
    rng = np.random.default_rng(0)
    peaks = rng.standard_normal((rows, 8)) * 0.2 ** np.arange(8)
    x = 50 + peaks @ np.cos(np.outer(np.arange(8), np.linspace(0, 3, 100)))
    design = amounts_of(x, peaks[:, 4] / peaks[:, 4].std() + 0.1 * rng.standard_normal(rows))
    assert_sklearns(design, folds(design), everything(design)[0], penalty=1e-4)


@pytest.mark.parametrize("shape", [(100, 5), (20, 60)])
def test_the_coefficients_are_sklearns(shape):
    design = amounts(*shape)
    twin = linear_model.Ridge(3).fit(design.x.astype(float), design.y)
    equation = Ridge(penalty=3).fit(design, 0).equation()
    np.testing.assert_allclose(equation.weights[0], twin.coef_, atol=1e-9)
    np.testing.assert_allclose(equation.intercepts, twin.intercept_, atol=1e-9)


def test_very_many_columns_take_a_few_times_the_designs_memory():
    design = amounts(40, 50_000)
    masks = np.arange(50_000) < np.array([[10], [25_000]])
    Ridge().scorer(design, folds(design), 0)(masks)
    tracemalloc.start()
    Ridge().scorer(design, folds(design), 0)(masks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * design.x.nbytes
