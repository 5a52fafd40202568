"""One sweep of a Gibbs sampler over which terms are in a normal regression.

A chain has a row of slots, each empty or holding a term. Each slot in turn is drawn anew from all
terms at once, with the weights integrated out. So a term gives way to a correlated rival in one
step, however strong their common effect.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import called, inlined, kernel
from fscore.compiled.lanes import LANES, exp, load, store
from fscore.methods.discovery.regression import EMPTY, Fit, add, draw_weights, new_fit, remove

EXPECTED = 3
"""The share of features that matter is Beta(this, features + this): a few of many, as a rule."""
FURTHER_TERM = 0.5
"""The prior odds that a feature which matters does so in one more way."""
EFFECT_SCALE = 0.15
"""The variance of the weights, in noise variances, is inverse gamma with shape 1 and this scale."""


class Candidates(NamedTuple):
    """The terms that the chains may take."""

    x: Floats
    """Terms by rows."""
    gram: Floats
    feature: Ints
    prior: Floats
    features: int
    """In the whole table."""
    freedom: int
    """The rows, less the means that were taken out of them."""


class Chains(NamedTuple):
    slots: Ints
    """Chains by slots."""
    noise: Floats
    """The variance of each chain's noise."""
    effect: Floats
    """The variance of each chain's weights, as a multiple of its noise."""


class _Scratch(NamedTuple):
    held: Ints
    """How many of the slots each feature has."""
    odds: Floats
    precision: Floats
    gain: Floats
    tiles: Floats
    """Room for every term, as vectors."""


@inlined
def entry_odds(taken: int, features: int) -> float:
    """The prior odds of one more feature, with a single term whose own prior is 1."""
    odds = (taken + EXPECTED) / (2 * features + EXPECTED - taken - 1)
    return odds * FURTHER_TERM / float(np.expm1(FURTHER_TERM))


@kernel
def sweep(
    candidates: Candidates, chains: Chains, covariances: Floats, squares: Floats, rng: Generator
) -> Floats:
    """Move the chains, and return their fitted values for a draw of the weights.

    `covariances` and `squares` are of each chain's responses: with the terms, and with themselves.
    """
    count, responses, terms = covariances.shape
    fitted = np.zeros((count, responses, candidates.x.shape[1]), np.float32)
    held = np.empty(candidates.features, np.int32)
    tiles = np.zeros((terms // LANES + 1, LANES), np.float32)
    scratch = _Scratch(held, np.empty(terms), np.empty(terms), np.empty(terms), tiles)
    for chain in range(count):
        ridge = 1 / chains.effect[chain]
        fit = new_fit(chains.slots[chain], candidates.gram, ridge, covariances[chain])
        _redraw_slots(fit, candidates, ridge, chains.noise[chain], scratch, rng)

        left, weights = squares[chain], 0
        for slot, term in enumerate(fit.slots):
            chains.slots[chain, slot] = term
            if term != EMPTY:
                weights += responses
                for response in range(responses):
                    left -= fit.weights[slot, response] * covariances[chain, response, term]
        noise = max(left, 1e-6 * squares[chain]) / rng.chisquare(responses * candidates.freedom)
        size = draw_weights(fit, candidates.x, noise, fitted[chain], rng)
        chains.noise[chain] = noise
        chains.effect[chain] = (2 * EFFECT_SCALE + size / noise) / rng.chisquare(2 + weights)
    return fitted


@kernel
def _redraw_slots(
    fit: Fit, candidates: Candidates, ridge: float, noise: float, scratch: _Scratch, rng: Generator
) -> None:
    """The odds of staying empty are the number of empty slots, so that no size is favoured."""
    held, feature = scratch.held, candidates.feature
    held.fill(0)
    taken, empty = 0, len(fit.slots)
    for term in fit.slots:
        if term != EMPTY:
            taken, empty = taken + _count(held, feature[term], 1), empty - 1
    unchanged, total, unit = False, 0.0, 0.0
    for slot, old in enumerate(fit.slots):
        if old != EMPTY:
            taken, empty = taken + _count(held, feature[old], -1), empty + 1
        if old != EMPTY or not unchanged:  # All empty slots face the same odds.
            _bayes_factors(fit, slot, ridge, noise, scratch)
            total, unit = _odds(candidates, entry_odds(taken, candidates.features), scratch)
        new = _pick(scratch.odds, total, rng.random() * (total + empty * unit))
        if new != old and old != EMPTY:
            remove(fit, slot)
        if new != old and new != EMPTY:
            add(fit, candidates.gram, ridge, slot, new)
        if new != EMPTY:
            taken, empty = taken + _count(held, feature[new], 1), empty - 1
        unchanged = new == EMPTY


@inlined
def _count(held: Ints, feature: int, change: int) -> int:
    """Returns the change in the number of features that have a slot."""
    before = held[feature] > 0
    held[feature] += change
    return int(held[feature] > 0) - int(before)


@called
def _bayes_factors(fit: Fit, slot: int, ridge: float, noise: float, scratch: _Scratch) -> None:
    """Of each term in this slot against none: `odds` times the exponential of `gain`."""
    odds, precision, gain = scratch.odds, scratch.precision, scratch.gain
    full = fit.slots[slot] != EMPTY
    slopes = fit.slopes[slot] if full else fit.variance  # Any finite numbers, for a pivot of 0.
    pivot = 1 / fit.inverse[slot, slot] if full else 0.0
    for term in range(len(odds)):
        precision[term] = 1 / max(fit.variance[term] + pivot * slopes[term] * slopes[term], ridge)
    gain.fill(0)
    odds.fill(1)
    for response in range(len(fit.covariance)):
        covariance, half = fit.covariance[response], 0.5 / noise
        weight = pivot * fit.weights[slot, response] if full else 0.0
        for term in range(len(odds)):
            left = covariance[term] + weight * slopes[term]
            gain[term] += half * left * left * precision[term]
        for term in range(len(odds)):
            odds[term] *= np.sqrt(np.float32(ridge * precision[term]))
    for other, term in enumerate(fit.slots):
        if term != EMPTY and other != slot:
            gain[term] = odds[term] = 0


@kernel
def _odds(candidates: Candidates, entry: float, scratch: _Scratch) -> tuple[float, float]:
    """Turn Bayes factors into posterior odds. Returns their sum, and what stands for 1."""
    held, odds, _, gain, tiles = scratch
    flat, top = tiles.reshape(-1), 0.0
    for term in range(len(odds)):
        top = max(top, gain[term])
    for term in range(len(odds)):
        flat[term] = (gain[term] - top) / 4  # The fourth root reaches further below the top.
    for tile in range(len(tiles)):
        store(tiles, (tile,), exp(min(load(tiles, (tile,)), 0.0)))
    return _weigh(odds, flat, candidates, held, entry), np.exp(-top)


@called
def _weigh(odds: Floats, roots: Floats, candidates: Candidates, held: Ints, entry: float) -> float:
    feature, prior, total = candidates.feature, candidates.prior, 0.0
    for term in range(len(odds)):
        square = np.float64(roots[term]) * roots[term]
        odds[term] *= square * square * prior[term]
        odds[term] *= FURTHER_TERM if held[np.uint64(feature[term])] else entry
        total += odds[term]
    return total


@inlined
def _pick(odds: Floats, total: float, draw: float) -> int:
    if draw < total:
        for term in range(len(odds)):
            draw -= odds[term]
            if draw < 0:
                return term
    return EMPTY
