"""Platt scaling, on risks that were distorted in a known way."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.classification.scaling import fit_calibration

TWO = Classification.numbered(2)


def both(risk):
    return np.column_stack([1 - risk, risk])


def true_risks(rows=20_000):
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-1, 1.2, rows))
    return risk, (rng.random(rows) < risk).astype(int)


def test_without_stiffness_it_is_logistic_regression_on_the_log_odds():
    risk, y = true_risks(500)
    slope, offsets = fit_calibration(np.log(both(risk)), y, (-20, 20))
    oracle = LogisticRegression(alpha=1e-9, tol=1e-10).fit(logit(risk)[:, None], y)
    expected = oracle.coef_[0, 0], oracle.intercept_[0]
    assert (slope, offsets[1] - offsets[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("slope", "shift"), [(2.5, 0), (0.5, 1), (1, -2)])
def test_it_undoes_a_distortion(slope, shift):
    risk, y = true_risks()
    distorted, priors = both(expit(slope * logit(risk) + shift)), TWO.priors(y)
    calibrated = TWO.calibrate(distorted, y, priors, votes=False).apply(distorted, priors)
    assert np.abs(calibrated[:, 1] - risk).mean() < 0.01


def test_it_never_turns_a_model_round():
    risk, y = true_risks(2000)
    backwards, priors = both(1 - risk), TWO.priors(y)
    calibrated = TWO.calibrate(backwards, y, priors, votes=False).apply(backwards, priors)[:, 1]
    assert (np.diff(calibrated[np.argsort(-risk)]) >= 0).all()
    assert calibrated.std() < 0.05


def test_no_vote_is_not_no_risk_but_a_class_without_rows_is():
    outcome, y = Classification.numbered(3), np.arange(60) % 2 * 2
    votes, priors = np.eye(3)[y], outcome.priors(y)
    calibrated = outcome.calibrate(votes, y, priors, votes=True).apply(votes, priors)
    assert (calibrated[:, [0, 2]] > 0).all()
    assert not calibrated[:, 1].any()


def test_shifting_the_priors_multiplies_the_odds():
    shifted = TWO.shift_priors(
        both(np.array([0.5, 0.8])), np.array([0.5, 0.5]), np.array([0.8, 0.2])
    )
    assert shifted[:, 1] == pytest.approx([0.2, 0.5])
