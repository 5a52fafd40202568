"""95% intervals that treat patients, not rows, as the independent units."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from fscore.arrays import Floats
from fscore.cohort.splits import deal
from fscore.outcomes.classification.metrics import score_of
from fscore.outcomes.classification.performance import Predicted
from fscore.result import Interval
from fscore.spec import Metric

BLOCKS = 50
ROWS_PER_UNIT = 20
"""A group with more rows than this is a site rather than a patient, and counts as several."""


def score_interval(predicted: Predicted, metric: Metric) -> Interval:
    """A Wilson interval, which stays wide at a perfect score, on the jackknife's variance."""
    error = predicted.error(metric)
    variance, quantile = _jackknife(_left_out_errors(predicted, metric))
    variance *= _inflation(predicted, metric, variance)
    units = _units(predicted, metric)
    size = (error * (1 - error) + 1 / units) / (variance + 1 / units**2)
    pull = quantile**2 / size
    centre = (error + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * error * (1 - error) + pull**2 / 4) / (1 + pull)
    ends = (max(0, min(centre - reach, error)), min(1, max(centre + reach, error)))
    low, high = sorted(score_of(metric, float(end)) for end in ends)
    return low, high


def difference_interval(ours: Predicted, theirs: Predicted, metric: Metric) -> Interval:
    """For our score less theirs, on the same rows."""
    our_errors = _left_out_errors(ours, metric)
    variance, quantile = _jackknife(_left_out_errors(theirs, metric) - our_errors)
    own, _ = _jackknife(our_errors)
    reach = quantile * np.sqrt(variance + own * (_inflation(ours, metric, own) - 1))
    difference = theirs.error(metric) - ours.error(metric)
    return max(-1, difference - reach), min(1, difference + reach)


def chance_error(predicted: Predicted, metric: Metric) -> float:
    """The better of always giving the priors, and of giving these risks to random rows."""
    rng = np.random.default_rng(0)
    constant = replace(predicted, risks=np.tile(predicted.priors, (1, len(predicted.y), 1)))
    if metric not in ("f1", "average_precision"):
        return constant.error(metric)
    shuffled = [replace(predicted, y=rng.permutation(predicted.y)).error(metric) for _ in range(20)]
    return min(constant.error(metric), float(np.mean(shuffled)))


def _inflation(predicted: Predicted, metric: Metric, variance: float) -> float:
    """How much more a cross-validated score varies than its rows' risks show.

    Each fold's rows train the other folds' models, which ties the folds' errors together. That
    more than doubles the variance when the models follow the sample's noise, as they do near
    chance or on few patients, and adds little otherwise. The constants come from simulation.
    """
    if not predicted.crossed:
        return 1
    lead = max(0, chance_error(predicted, metric) - predicted.error(metric))
    near_chance = 1 / (1 + lead**2 / (25 * variance + 1e-12))
    few_patients = 1 / (1 + (predicted.crossed / 160) ** 2)
    return 1.15 + 1.4 * max(near_chance, few_patients)


def _left_out_errors(predicted: Predicted, metric: Metric) -> Floats:
    """The error without each block of patients in turn. The same rows give the same blocks."""
    block = deal(predicted.y, predicted.groups, BLOCKS, np.random.default_rng(0))
    if not block.any():
        return np.empty(0)
    return np.array([predicted.take(block != n).error(metric) for n in range(block.max() + 1)])


def _jackknife(values: Floats) -> tuple[float, float]:
    """The variance that leave-one-block-out values show, and Student's 97.5% point."""
    if len(values) < 2:
        return 0.25, float(stdtrit(1, 0.975))
    return float((len(values) - 1) * np.var(values)), float(stdtrit(len(values) - 1, 0.975))


def _units(predicted: Predicted, metric: Metric) -> float:
    """How many independent trials a perfect score stands on."""
    pooled = metric in ("accuracy", "brier")
    parts = [predicted.groups[pooled | (predicted.y == c)] for c in np.unique(predicted.y)]
    counts = [max(len(np.unique(part)), len(part) / ROWS_PER_UNIT) for part in parts]
    return counts[0] if pooled else len(counts) ** 2 / sum(1 / count for count in counts)
