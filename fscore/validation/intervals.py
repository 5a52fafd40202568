"""95% intervals that treat patients, not rows, as the independent units."""

import numpy as np
from scipy.special import stdtrit

from fscore.arrays import Floats
from fscore.cohort.splits import assign_folds
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric
from fscore.result import Interval

BLOCKS = 50
WIDEST_LOG = 10
ROWS_PER_UNIT = 20
"""A group with more rows than this is a site rather than a patient, and counts as several."""


def score_interval(assessment: Assessment, metric: Metric) -> Interval:
    """From the jackknife's variance."""
    error = assessment.error(metric)
    variance, quantile = _jackknife(_left_out_errors(assessment, metric))
    variance *= _inflation(assessment, metric, variance)
    if metric.bounded:
        ends = _wilson(error, variance, quantile, _units(assessment, metric))
    else:
        factor = np.exp(min(quantile * np.sqrt(variance) / (error or 1), WIDEST_LOG))
        ends = error / factor, error * factor
    low, high = sorted(metric.score(float(end)) for end in ends)
    return low, high


def _wilson(error: float, variance: float, quantile: float, units: float) -> Interval:
    """It stays wide at a perfect score."""
    size = (error * (1 - error) + 1 / units) / (variance + 1 / units**2)
    pull = quantile**2 / size
    centre = (error + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * error * (1 - error) + pull**2 / 4) / (1 + pull)
    return max(0, min(centre - reach, error)), min(1, max(centre + reach, error))


def difference_interval(ours: Assessment, theirs: Assessment, metric: Metric) -> Interval:
    """For our score less theirs, on the same rows."""
    our_errors = _left_out_errors(ours, metric)
    variance, quantile = _jackknife(_left_out_errors(theirs, metric) - our_errors)
    own, _ = _jackknife(our_errors)
    reach = quantile * np.sqrt(variance + own * (_inflation(ours, metric, own) - 1))
    difference = theirs.error(metric) - ours.error(metric)
    limit = 1 if metric.bounded else np.inf
    return max(-limit, difference - reach), min(limit, difference + reach)


def _inflation(assessment: Assessment, metric: Metric, variance: float) -> float:
    """How much more a cross-validated score varies than its rows' risks show.

    Each fold's rows train the other folds' models, which ties the folds' errors together. That
    more than doubles the variance when the models follow the sample's noise, as they do near
    chance or on few patients, and adds little otherwise. The constants come from simulation.
    """
    if not assessment.crossed:
        return 1
    lead = max(0, assessment.chance_error(metric) - assessment.error(metric))
    near_chance = 1 / (1 + lead**2 / (25 * variance + 1e-12))
    few_patients = 1 / (1 + (assessment.crossed / 160) ** 2)
    return 1.15 + 1.4 * max(near_chance, few_patients)


def _left_out_errors(assessment: Assessment, metric: Metric) -> Floats:
    """The error without each block of patients in turn. The same rows give the same blocks."""
    # Blocks that each had their share of the long tail would hide how much it varies.
    strata = assessment.strata * metric.bounded
    block = assign_folds(strata, assessment.groups, BLOCKS, np.random.default_rng(0))
    if not block.any():
        return np.empty(0)
    return np.array([assessment.take(block != n).error(metric) for n in range(block.max() + 1)])


def _jackknife(values: Floats) -> tuple[float, float]:
    """The variance that leave-one-block-out values show, and Student's 97.5% point."""
    if len(values) < 2:
        return 0.25, float(stdtrit(1, 0.975))
    return float((len(values) - 1) * np.var(values)), float(stdtrit(len(values) - 1, 0.975))


def _units(assessment: Assessment, metric: Metric) -> float:
    """How many independent trials a perfect score stands on."""
    groups = assessment.groups
    parts = [groups] if metric.pooled else [groups[side] for side in assessment.sides(metric)]
    counts = [max(len(np.unique(part)), len(part) / ROWS_PER_UNIT) for part in parts]
    return len(counts) ** 2 / sum(1 / max(count, 1) for count in counts)
