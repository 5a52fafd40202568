"""The metrics of an amount beside scikit-learn's, and the promises of its calibration."""

import numpy as np
import pytest
from sklearn import metrics

from fscore.outcomes.regression.outcome import Regression

TWINS = {
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}
AMOUNTS = {
    "even": lambda mean, rng: mean + rng.normal(size=len(mean)) - 3,
    "counts": lambda mean, rng: rng.poisson(mean).astype(float),
    "costs": lambda mean, rng: mean * rng.lognormal(size=len(mean)) * (rng.random(len(mean)) > 0.4),
    "rare costs": lambda mean, rng: (
        mean * rng.gamma(0.5, 2, len(mean)) * (rng.random(len(mean)) > 0.8)
    ),
}


@pytest.mark.parametrize("name", TWINS)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_a_metric_is_scikit_learns(name, scale):
    y, predictions = scale * np.random.default_rng(0).normal(size=(2, 50))
    outcome = Regression(name="cost", spread=3 * scale, floor=None)
    metric = outcome.metrics[name]
    error = metric.errors(predictions[None, :, None], y, outcome.priors(y))[0]
    assert metric.score(error) == pytest.approx(TWINS[name](y, predictions), rel=1e-10)


@pytest.mark.parametrize("kind", AMOUNTS)
def test_predictions_have_the_mean_and_their_intervals_hold_nine_in_ten(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 4000))
    y, new = (AMOUNTS[kind](np.exp(0.7 * part), rng) for part in x)
    outcome = Regression(name="cost", spread=1, floor=0 if y.min() >= 0 else None)
    priors, (raw, raw_new) = outcome.priors(y), 2 * x[..., None]
    calibration = outcome.calibrate(raw, y, priors, votes=False)
    assert calibration.apply(raw, priors)[:, 0].mean() == pytest.approx(y.mean(), rel=1e-6)
    predictions = calibration.apply(raw_new, priors)
    prediction, lower, upper = predictions.T
    assert ((lower <= new) & (new <= upper)).mean() == pytest.approx(0.9, abs=0.02)
    assert (lower <= prediction).all()
    assert (prediction <= upper).all()
    assert (predictions.min() >= 0) == (kind != "even")
