"""The logistic regression of outcomes on their own predicted log-probabilities."""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import log_softmax

from fscore.arrays import Floats, Ints


class Scaling(NamedTuple):
    slope: float
    offsets: Floats


def fit_calibration(
    logs: Floats,
    y: Ints,
    slopes: tuple[float, float],
    stiffness: float = 0.0,
) -> Scaling:
    """Maximum likelihood, with `stiffness` pulling towards no change.

    The slope turns about the class priors, so that a flat slope gives those and not even odds.
    """
    truth = np.eye(logs.shape[1])[y]
    priors = np.log(np.maximum(truth.sum(axis=0), 0.5) / len(y))
    logs = logs - priors
    identity = np.r_[1.0, np.zeros(logs.shape[1])]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        fitted = log_softmax(priors + parameters[0] * logs + parameters[1:], axis=1)
        residual, away = np.exp(fitted) - truth, parameters - identity
        gradient = np.r_[np.vdot(residual, logs), residual.sum(axis=0)] + stiffness * away
        return (stiffness * away @ away / 2 - np.vdot(truth, fitted)) / len(y), gradient / len(y)

    bounds = [slopes, *[(-np.inf, np.inf)] * logs.shape[1]]
    best = minimize(loss, identity, jac=True, bounds=bounds, tol=1e-10).x
    return Scaling(float(best[0]), (1 - best[0]) * priors + best[1:])
