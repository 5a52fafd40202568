"""The compiled Cox regression against lifelines, and against Newton's method on whole risk sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from fscore.scoring.learners import Cox
from tests.scoring.designs import everything, folds, times, times_of, truth


def log_weights(y):
    """Events by rows: how much each row is at risk at each event, by Fine and Gray's definition."""
    time, status = y["time"], y["status"]
    # A censoring comes after the events of its own time.
    exposed = (time > time[:, None]) | ((time == time[:, None]) & (status == 0))
    tied = ((time == time[:, None]) & (status == 0)).sum(axis=1)
    steps = np.where(status == 0, 1 - tied / np.maximum(exposed.sum(axis=1), 1), 1)
    kept = np.where(time < time[:, None], steps ** (1 / np.maximum(tied, 1)), 1).prod(axis=1)
    event = status == 1
    weights = np.where(time >= time[event, None], 1, (status == 2) * kept[event, None] / kept)
    return np.log(weights, out=np.full(weights.shape, -np.inf), where=weights > 0)


def newton(design, penalty):
    """The coefficients, and the baseline's log cumulative hazard at the horizon."""
    x, event, weights = design.x.astype(float), design.y["status"] == 1, log_weights(design.y)

    def loss(b):
        return logsumexp(weights + x @ b, axis=1).sum() - (x[event] @ b).sum() + penalty * b @ b / 2

    b = np.zeros(x.shape[1])
    for _ in range(200):
        shares = softmax(weights + x @ b, axis=1)
        means = shares @ x
        hessian = x.T * shares.sum(axis=0) @ x - means.T @ means + penalty * np.eye(len(b))
        step = np.linalg.solve(hessian, (means - x[event]).sum(axis=0) + penalty * b)
        while loss(b - step) > loss(b):
            step /= 2
        b -= step
        if np.abs(step).max() < 1e-7:
            break
    early = design.y["time"][event] <= design.outcome.horizon
    return b, logsumexp(-logsumexp(weights + x @ b, axis=1)[early])


def gap_to_newton(design, splits, penalty=1.0):
    expected = []
    for train, test in splits:
        b, baseline = newton(design.take(train), penalty)
        expected.append(-np.expm1(-np.exp(np.minimum(design.x[test] @ b + baseline, 9))))
    [risks] = Cox(penalty=penalty).scorer(design, splits, 0)(everything(design))
    return np.abs(risks[:, 0] - np.concatenate(expected)).max()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
def test_the_coefficients_and_the_baseline_hazard_are_those_of_lifelines():
    from lifelines import CoxPHFitter

    design = times(300, 5)
    frame = pd.DataFrame(design.x.astype(float)).assign(t=design.y["time"], e=design.y["status"])
    oracle = CoxPHFitter().fit(frame, "t", "e")
    fitted = Cox(penalty=1e-4).fit(design, 0)
    np.testing.assert_allclose(fitted.weights[0], oracle.params_, atol=1e-4)
    at_zero = oracle.predict_cumulative_hazard(0 * frame[:1]).loc[:1.0].iloc[-1]
    np.testing.assert_allclose(np.exp(fitted.intercepts), at_zero, rtol=1e-4)


@pytest.mark.parametrize("competing", [0, 0.5])
@pytest.mark.parametrize("grid", [1e-9, 0.4, 100], ids=["no ties", "heavy ties", "all tied"])
@pytest.mark.parametrize("shape", [(250, 6), (30, 70)], ids=["tall", "wide"])
def test_the_coefficients_and_the_baseline_hazard_are_newtons(shape, grid, competing):
    design = times(*shape, competing=competing, grid=grid)
    fitted, (weights, baseline) = Cox(penalty=2).fit(design, 0), newton(design, 2)
    np.testing.assert_allclose(fitted.weights[0], weights, atol=1e-4)
    assert fitted.intercepts[0] == pytest.approx(baseline, abs=1e-3)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    rows=st.integers(30, 200),
    columns=st.sampled_from([1, 3, 4, 15, 60]),
    effect=st.sampled_from([0, 0.7, 4]),
    competing=st.sampled_from([0, 0.5]),
    grid=st.sampled_from([1e-9, 0.3]),
    penalty=st.sampled_from([1e-3, 1, 1e3]),
)
def test_risks_are_newtons(rows, columns, effect, competing, grid, penalty):
    design = times(rows, columns, rows, effect, competing, grid)
    assert gap_to_newton(design, folds(design, 3), penalty) < 0.02


@pytest.mark.parametrize("penalty", [0.01, 1])
@pytest.mark.parametrize("shape", [(40, 200), (150, 140)])
def test_wide_tables_match_newton(shape, penalty):
    design = times(*shape, competing=0.1)
    assert gap_to_newton(design, folds(design, 2), penalty) < 0.02


@pytest.mark.parametrize("penalty", [1e-4, 1])
def test_a_column_that_foretells_the_order_of_events_converges(penalty):
    x = times(400, 3).x
    design = times_of(x, np.exp(-x[:, 0]), np.arange(400) % 4 > 0)
    weights, _ = newton(design, penalty)
    assert np.ptp(x @ weights) > 100
    np.testing.assert_allclose(Cox(penalty=penalty).fit(design, 0).weights[0], weights, atol=0.02)
    assert gap_to_newton(design, folds(design, 2), penalty) < 0.02


def test_repeated_columns_and_flags_that_one_patient_has_match_newton():
    plain = times(500, 4)
    x = np.column_stack([plain.x, plain.x[:, :1], np.eye(500, 5, k=-20) * 500**0.5])
    design = times_of(x, plain.y["time"], plain.y["status"])
    assert gap_to_newton(design, folds(design)) < 0.03


@pytest.mark.parametrize("columns", [40, 100, 1_000])
@pytest.mark.parametrize("penalty", [1, 1e-4])
def test_starting_from_another_folds_fit_leaks_nothing(columns, penalty):
    errors = []
    for seed in range(10):
        design = times(60, columns, seed, effect=0)
        splits = folds(design)
        risks = Cox(penalty=penalty).scorer(design, splits, 0)(everything(design))
        judge = design.outcome.discrimination.judge(truth(design, splits), design.priors)
        errors.append(judge(risks))
    assert np.mean(errors) > 0.46
