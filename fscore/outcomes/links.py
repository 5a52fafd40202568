"""How the sums that a predictor computes become predictions."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from fscore.arrays import Floats

Link = Literal["softmax", "identity", "cloglog", "hazard"]

_LARGEST_LOG_HAZARD = 50


def softmax(log_odds: Floats) -> Floats:
    """Of each row. Classes are few, so the loops run along the rows, which is much faster."""
    by_class = np.array(log_odds.T, order="C")
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.cumsum(axis=0)[-1]  # `sum` would add a single row in another order.
    return by_class.T


def risk_of(log_hazard: Floats) -> Floats:
    """From the log of a cumulative hazard."""
    risk: Floats = -np.expm1(-np.exp(np.minimum(log_hazard, _LARGEST_LOG_HAZARD)))
    return risk


def log_hazard_of(risk: Floats) -> Floats:
    """The inverse of `risk_of`, kept finite."""
    closest = np.finfo(risk.dtype)
    log_hazard: Floats = np.log(-np.log1p(-risk.clip(closest.tiny, 1 - closest.eps).astype(float)))
    return log_hazard


def _risk_of_ratio(tallies: Floats) -> Floats:
    """The first tally over the second is a cumulative hazard."""
    risk: Floats = -np.expm1(-tallies[..., :1] / tallies[..., 1:])
    return risk


LINKS: dict[Link, Callable[[Floats], Floats]] = {
    "softmax": softmax,
    "identity": lambda sums: sums,
    "cloglog": risk_of,
    "hazard": _risk_of_ratio,
}
