"""Which of a wide table's many terms the chains could come to take."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.methods.discovery.gibbs import FURTHER_TERM, entry_odds
from fscore.methods.discovery.terms import Terms
from fscore.methods.discovery.units import Units


def promise(terms: Terms, units: Units, held: Sequence[Ints], z: Floats, ridge: float) -> Floats:
    """Each term's best log odds, in any chain, of joining its `held` terms or of replacing one.

    `z` is responses by units, with noise of variance 1.
    """
    taken = np.unique(np.concatenate(held))
    known = np.concatenate([units.adjusted(terms.take(taken)), units.residual(z)], dtype=np.float32)
    parts = [(known @ x.T, np.vecdot(x, x)) for x in map(units.adjusted, terms.chunks())]
    products, squares = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    overlaps, covariance = np.split(products, [len(taken)])
    odds: Floats = np.full(len(terms), -np.inf)
    for own in {frozenset(own.tolist()): own for own in held}.values():
        overlap = overlaps[taken.searchsorted(own)]
        np.maximum(odds, _odds(terms, own, overlap, covariance, squares, ridge), out=odds)
    return odds


def _odds(
    terms: Terms, held: Ints, overlap: Floats, covariance: Floats, squares: Floats, ridge: float
) -> Floats:
    """From the products of every term with the held ones, with the responses, and with itself."""
    inverse = np.linalg.inv(overlap[:, held] + ridge * np.eye(len(held))).astype(np.float32)
    slopes, weights = inverse @ overlap, inverse @ covariance[:, held].T
    variance = squares + ridge - np.einsum("ij,ij->j", overlap, slopes)
    covariance = covariance - weights.T @ overlap

    def log_factor(covariance: Floats, variance: Floats) -> Floats:
        variance = np.maximum(variance, ridge)
        gain = np.square(covariance).sum(axis=0) / variance
        return np.asarray((gain + len(covariance) * np.log(ridge / variance)) / 2)

    features = np.unique(terms.feature[held])
    entry = entry_odds(len(features), terms.features)
    best = log_factor(covariance, variance)
    for term, own, weight, pivot in zip(held, slopes, weights, 1 / inverse.diagonal(), strict=True):
        rivals = log_factor(covariance + pivot * np.outer(weight, own), variance + pivot * own**2)
        kept = log_factor(pivot * weight, pivot) + np.log(entry * terms.prior[term])
        np.maximum(best, rivals - max(float(kept), 0), out=best)
    prior = terms.prior * np.where(np.isin(terms.feature, features), FURTHER_TERM, entry)
    odds: Floats = best + np.log(prior)
    return odds
