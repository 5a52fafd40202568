"""The logistic regression of what happened on the log-odds that were predicted."""

import numpy as np

from fscore.arrays import Bools, Floats

MOST_STEPS = 50
_RIDGE = 1e-6


def log_odds(risk: Floats) -> Floats:
    kept = risk.clip(1e-12, 1 - 1e-12)
    logits: Floats = np.log(kept / (1 - kept))
    return logits


def probability(logits: Floats) -> Floats:
    risk: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return risk


def departure(
    terms: Floats, logits: Floats, cases: Bools, weights: Floats, ridge: float = _RIDGE
) -> tuple[Floats, Floats]:
    """The coefficients of `terms` (terms by rows) to add to the log-odds, and their information.

    The jackknife asks for this a hundred times, and from good risks Newton needs three steps.
    """
    coefficients, penalty = np.zeros(len(terms)), ridge * np.eye(len(terms))
    step: Floats = np.zeros(len(terms))
    for _ in range(MOST_STEPS):
        risk = probability(logits + coefficients @ terms)
        gradient = terms @ (weights * (cases - risk)) - ridge * coefficients
        information = (terms * (weights * risk * (1 - risk))) @ terms.T + penalty
        # Far from the answer a full step can overshoot it, so one that turns back is halved.
        longest = np.abs(step).max() / 2 if gradient @ step < 0 else 2.0
        step = np.linalg.solve(information, gradient)
        length = np.abs(step).max()
        step *= min(1, longest / (length or 1))
        coefficients += step
        if length < 1e-3 and longest > length:
            break
    return coefficients, information
