"""The sampler behind `discover` draws from the posterior that the manual states."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import betaln, logsumexp

from fscore.methods.discovery import gibbs
from fscore.methods.discovery.regression import EMPTY

ROWS, FEATURES = 30, 5
FEATURE, PRIOR = np.array([0, 0, 1, 2, 3]), np.array([0.7, 0.3, 1, 1, 1])


def log_posterior(terms, x, y):
    """By quadrature over the variance of the weights, with all else integrated out exactly."""
    terms, taken = list(terms), len(set(FEATURE[list(terms)]))
    prior = (
        betaln(3 + taken, 2 * FEATURES + 3 - taken)
        + np.log(gibbs.FURTHER_TERM * PRIOR[terms]).sum()
    )
    prior -= taken * np.log(np.expm1(gibbs.FURTHER_TERM))
    effects = np.geomspace(1e-3, 1e3, 80)
    covariances = np.eye(ROWS) + effects[:, None, None] * (x[terms].T @ x[terms])
    squares = np.einsum("ri,eij,rj->e", y, np.linalg.inv(covariances), y)
    fits = -len(y) / 2 * (np.linalg.slogdet(covariances)[1] + ROWS * np.log(squares))
    return prior + logsumexp(fits - np.log(effects) - gibbs.EFFECT_SCALE / effects)


@pytest.mark.parametrize("responses", [1, 3])
def test_each_term_is_drawn_as_often_as_enumeration_says(responses):
    rng = np.random.default_rng(responses)
    x = (rng.standard_normal((5, ROWS)) + rng.standard_normal(ROWS)).astype(np.float32)
    y = 0.25 * x[0] + 0.2 * x[3] + rng.standard_normal((responses, ROWS))
    sets = [terms for size in range(6) for terms in combinations(range(5), size)]
    logs = np.array([log_posterior(terms, x, y) for terms in sets])
    exact = np.exp(logs - logsumexp(logs)) @ [np.isin(range(5), terms) for terms in sets]

    count, gram = 50, (x @ x.T).astype(float)
    candidates = gibbs.Candidates(x, gram, FEATURE, PRIOR, FEATURES, ROWS)
    chains = gibbs.Chains(np.full((count, 5), EMPTY), np.ones(count), np.ones(count))
    covariances = np.tile((y @ x.T).astype(np.float32), (count, 1, 1))
    drawn = []
    for _ in range(520):
        gibbs.sweep(candidates, chains, covariances, np.full(count, np.square(y).sum()), rng)
        drawn.append([(chains.slots == term).sum() / count for term in range(5)])
    assert ((exact > 0.1) & (exact < 0.9)).any()
    assert np.mean(drawn[20:], axis=0) == pytest.approx(exact, abs=0.02)
