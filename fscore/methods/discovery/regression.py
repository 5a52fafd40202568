"""A ridge regression whose terms come and go, each in time linear in the number of candidates."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import called, inlined, kernel

EMPTY = -1


class Fit(NamedTuple):
    """Each slot is empty or holds a term. An empty slot's entries mean nothing."""

    slots: Ints
    inverse: Floats
    """Of the Gram matrix with its ridge: slots by slots."""
    weights: Floats
    """Slots by responses."""
    slopes: Floats
    """Of each candidate on the terms in the slots: slots by candidates."""
    variance: Floats
    """What those terms leave of each candidate."""
    covariance: Floats
    """Of what they leave of each response, with each candidate."""


@kernel
def new_fit(slots: Ints, gram: Floats, ridge: float, covariance: Floats) -> Fit:
    room, (responses, terms) = len(slots), covariance.shape
    fit = Fit(
        np.full(room, EMPTY),
        np.empty((room, room)),
        np.empty((room, responses)),
        np.empty((room, terms)),
        np.empty(terms),
        np.empty((responses, terms)),
    )
    for term in range(terms):
        fit.variance[term] = gram[term, term] + ridge
        for response in range(responses):
            fit.covariance[response, term] = covariance[response, term]
    for slot, term in enumerate(slots):
        if term != EMPTY:
            add(fit, gram, ridge, slot, term)
    return fit


@called
def add(fit: Fit, gram: Floats, ridge: float, slot: int, term: int) -> None:
    own, left = fit.slopes[slot], max(fit.variance[term], ridge)
    own.fill(0)
    own[term] = ridge / left
    _shift(own, gram[term], 1 / left)
    for other, known in enumerate(fit.slots):
        if known != EMPTY:
            _shift(own, fit.slopes[other], -gram[term, known] / left)
            fit.inverse[slot, other] = fit.inverse[other, slot] = -fit.slopes[other, term] / left
    fit.inverse[slot, slot] = 1 / left
    for response in range(len(fit.covariance)):
        fit.weights[slot, response] = fit.covariance[response, term] / left
    _exchange(fit, slot, left)
    fit.slots[slot] = term


@called
def remove(fit: Fit, slot: int) -> None:
    fit.slots[slot] = EMPTY
    _exchange(fit, slot, -1 / fit.inverse[slot, slot])


@kernel
def draw_weights(fit: Fit, x: Floats, noise: float, fitted: Floats, rng: Generator) -> float:
    """Draw each weight given those before it, and add its term to the `fitted` values.

    Returns the weights' sum of squares, and leaves the fit empty.
    """
    squares, errors = 0.0, np.empty(len(fitted))
    for slot, term in enumerate(fit.slots):
        if term != EMPTY:
            variance = max(fit.inverse[slot, slot], 1e-12)
            for response in range(len(fitted)):
                errors[response] = rng.standard_normal() * np.sqrt(noise * variance)
                weight = fit.weights[slot, response] - errors[response]
                _shift(fitted[response], x[term], np.float32(weight))
                squares += weight**2
            fit.slots[slot] = EMPTY
            _update_weights(fit, slot, -1 / variance, errors)
    return squares


@called
def _exchange(fit: Fit, slot: int, pivot: float) -> None:
    """Bring all else up to date as a slot's term comes or, with a negative pivot, goes."""
    own = fit.slopes[slot]
    for term in range(len(own)):
        fit.variance[term] -= pivot * own[term] * own[term]
    for response in range(len(fit.covariance)):
        _shift(fit.covariance[response], own, -pivot * fit.weights[slot, response])
    for other, known in enumerate(fit.slots):
        if known != EMPTY:
            _shift(fit.slopes[other], own, pivot * fit.inverse[other, slot])
    _update_weights(fit, slot, pivot, fit.weights[slot])


@called
def _update_weights(fit: Fit, slot: int, pivot: float, change: Floats) -> None:
    for other, known in enumerate(fit.slots):
        if known != EMPTY:
            share = pivot * fit.inverse[other, slot]
            _shift(fit.weights[other], change, share)
            for third, term in enumerate(fit.slots):
                if term != EMPTY:
                    fit.inverse[other, third] += share * fit.inverse[slot, third]


@inlined
def _shift(values: Floats, by: Floats, times: float | np.float32) -> None:
    for place in range(len(values)):
        values[place] += times * by[place]
