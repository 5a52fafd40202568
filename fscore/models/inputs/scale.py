"""Where a column's numbers stop being extremes, and can only be on another scale."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fscore.arrays import Floats

TAIL_CHANCE = 1e-4
"""The limits aim to refuse an honest value this rarely."""
MIN_VALUES = 10
STRAYS = 0.002
"""This share of the values at each end may be mistyped, and does not widen the limits by much."""
STRAY_FACTOR = 1.5
MIN_FACTOR, USUAL_FACTOR = 2.0, 3.0
"""How far the limits lie beyond the other values at least: for narrow columns, and the rest."""
SPARSE_FACTOR = 10.0
"""The same for a column that is often zero or negative, whose range says less about its scale."""
STRAY_ZEROS = 0.05
"""Up to this share, zeros far below the other values are taken for missing values."""
LOW_END = 0.2
"""The share of the values that shows how near to zero a column comes."""

_NORMAL = NormalDist()


class ScaleLimits(NamedTuple):
    """As the fields of `InputColumn`."""

    lowest: float | None = None
    smallest: float | None = None
    largest: float | None = None


def scale_limits(values: Floats) -> ScaleLimits:
    """Each limit lies beyond the training range, and further where that end has a long tail."""
    known = values[~np.isnan(values)]
    logs = np.sort(np.log(np.abs(known[known != 0])))
    if len(known) < MIN_VALUES or not len(logs):
        return ScaleLimits()
    if known.min() < 0 or len(logs) < (1 - STRAY_ZEROS) * len(known):
        return ScaleLimits(largest=_rounded(_limit(logs, SPARSE_FACTOR)))
    factor = math.exp(np.clip(logs[-1] - logs[0], math.log(MIN_FACTOR), math.log(USUAL_FACTOR)))
    largest = _rounded(_limit(logs, factor))
    if known.min() == 0 and logs[len(logs) // 50] <= logs[len(logs) // 2] - math.log(10):
        return ScaleLimits(largest=largest)
    # A ratio says little near zero: 0.05 is a tenth of 0.5, but only a step from it.
    curve = _low_end(np.exp(logs))
    lowest = min(0, curve.inv_cdf(TAIL_CHANCE / 20))
    by_steps = math.log(max(curve.inv_cdf(curve.cdf(0) + 2 * TAIL_CHANCE), 1e-300))
    smallest = _rounded(min(by_steps, -_limit(-logs[::-1], factor)))
    return ScaleLimits(float(f"{lowest:.2g}"), smallest, largest)


def _low_end(ordered: Floats) -> NormalDist:
    """The normal curve that fits the lowest values best, as a line on their quantile plot."""
    ranks = np.linspace(0, max(MIN_VALUES, int(LOW_END * len(ordered))) - 1, 50).astype(np.intp)
    scores = [_NORMAL.inv_cdf((rank + 0.5) / len(ordered)) for rank in ranks.tolist()]
    spread, centre = np.polyfit(scores, ordered[ranks], 1).tolist()
    return NormalDist(centre, max(spread, 1e-9 * ordered[0], 1e-300))


def _limit(logs: Floats, factor: float) -> float:
    """The value beyond these sorted logarithms that a new one passes with `TAIL_CHANCE`.

    A new value passes the k-th from the top of n with chance k/n, and passes it by d with
    exp(-d/s) of that, where s is Hill's estimate of the tail: the mean excess of the top values.
    """
    strays = int(STRAYS * len(logs))
    top = logs[: len(logs) - strays][-max(MIN_VALUES, math.isqrt(len(logs))) - 1 :]
    excess = float((top - top[0]).sum()) / max(1, len(top) - 1)
    reach = excess * math.log((strays + 1) / len(logs) / TAIL_CHANCE)
    return float(max(top[-1] + max(reach, math.log(factor)), logs[-1] + math.log(STRAY_FACTOR)))


def _rounded(log: float) -> float:
    return float(f"{math.exp(np.clip(log, -700, 700)):.2g}")
