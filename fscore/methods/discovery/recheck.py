"""Test each likely feature again, without three assumptions of the sampler.

The sampler takes only some levels of a category, takes a patient's rows to be equally alike, and
reads tied times in one way. A feature that owes its evidence to any of these loses it here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from fscore.arrays import Floats, Ints
from fscore.methods.discovery.gibbs import EFFECT_SCALE, entry_odds
from fscore.methods.discovery.posterior import Draws
from fscore.methods.discovery.sample import Sample

LIKELY, USUAL = 0.5, 0.3
"""Others are adjusted for a feature this likely, by its terms that are in this share of draws."""
FEW_LEVELS, MOST_LEVELS, ROWS_PER_LEVEL = 3, 200, 5
CODE_TERMS = 4
"""A number with few values that needs so many terms is no curve, but a code."""
LUCK = 0.01
DOUBTFUL = 1.5
"""The sampler's probability stands unless the test statistic falls by this factor."""


class _Test(NamedTuple):
    scores: Floats
    """A z score for each response."""
    information: float


def ceilings(sample: Sample, draws: Draws, probabilities: Floats, tested: Ints) -> Floats:
    """The highest probability that the feature of each `tested` term may keep."""
    outcome, units, shares = sample.design.outcome, draws.units, draws.held.mean(axis=0)
    readings = [outcome.responses(y[units.rows]).T for y in outcome.readings(sample.design.y)]
    likely = probabilities[draws.feature] > LIKELY
    usual = np.flatnonzero(likely & ((shares > USUAL) | np.isin(np.arange(len(shares)), tested)))
    terms = np.bincount(draws.feature, shares * likely, len(probabilities))
    main, centred = draws.x[tested[likely[tested]]].T, readings[0].T - readings[0].mean(axis=1)
    left = (centred - main @ np.linalg.lstsq(main, centred)[0]).T
    blocks, found = _categories(sample, terms, left, units.rows), np.ones(len(tested))
    if not (blocks or readings[1:]) and units.patients is None:
        return found

    columns = np.concatenate([draws.x[usual], *map(units.adjusted, blocks.values())], dtype=float)
    gram, readings = columns @ columns.T, [units.residual(y.astype(float)) for y in readings]
    ends = dict(zip(blocks, len(usual) + np.cumsum([0, *map(len, blocks.values())]), strict=False))
    freedom = max(len(readings[0]) - 1, 1)  # The indicators of classes add up to 1.
    entry = entry_odds(int((probabilities > LIKELY).sum()), len(probabilities))
    for place, term in enumerate(tested):
        feature, x = draws.feature[term], draws.x[term].astype(float)
        others = np.flatnonzero(draws.feature[usual] != feature)
        # A category is adjusted only for those before it, so that of two equal ones one stays.
        levels = np.arange(len(usual), ends.get(feature, len(columns)))
        [plain] = _tests(x, readings[:1], columns, gram, others, None)
        strict = _tests(x, readings, columns, gram, np.r_[others, levels], units.patients)
        scores = np.array([test.scores for test in strict])
        least = np.square(scores).min(axis=0) * (scores.min(axis=0) * scores.max(axis=0) > 0)
        if DOUBTFUL * least.sum() < np.square(plain.scores).sum():
            log_factor = (least.mean() - np.log1p(EFFECT_SCALE * strict[0].information)) / 2
            found[place] = expit(np.log(entry * draws.prior[term]) + freedom * log_factor)
    return found


def _categories(sample: Sample, terms: Floats, left: Floats, rows: Ints) -> dict[int, Floats]:
    """The indicators of each telling category's levels, with the most telling category first.

    `terms` counts those of each likely feature. An unlikely category is telling if its levels
    differ in the responses that the likely features have `left`, in these `rows`.
    """
    room, blocks = len(sample.groups) // ROWS_PER_LEVEL, {}
    named = np.array([*map(sample.is_code, range(len(terms)))])
    coded = np.flatnonzero(named | (terms >= CODE_TERMS)).tolist()
    for feature in sorted(coded, key=lambda feature: (not named[feature], -terms[feature])):
        level = np.unique(sample.values(feature), return_inverse=True)[1]
        counts = np.bincount(level)
        if min(room, len(counts)) <= FEW_LEVELS or (len(counts) > room and not named[feature]):
            continue
        if terms[feature] or _differ(level[rows], left) < LUCK / named.sum():
            common = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, room)]
            indicators = level == common[:, None]
            blocks[feature] = (indicators - indicators.mean(axis=1, keepdims=True)).astype("f4")
            room -= len(common)
    return blocks


def _differ(level: Ints, responses: Floats) -> float:
    """The p-value of an analysis of variance."""
    counts = np.bincount(level)
    between = [np.square(np.bincount(level, y)) @ (1 / counts.clip(1)) for y in responses]
    statistic = np.max(between / (responses.var(axis=1) + 1e-12))
    return float(chdtrc(max(np.count_nonzero(counts) - 1, 1), statistic))


def _tests(
    x: Floats,
    readings: Sequence[Floats],
    columns: Floats,
    gram: Floats,
    given: Ints,
    patients: Ints | None,
) -> list[_Test]:
    """Least squares beside the `given` columns. With `patients`, the errors are a sandwich's."""
    both = np.concatenate([x[None], *readings])
    weights = np.zeros((len(columns), len(both)))
    ridged = gram[np.ix_(given, given)] + 1e-3 * np.eye(len(given))
    weights[given] = np.linalg.solve(ridged, (columns @ both.T)[given])
    x, *responses = both - weights.T @ columns
    squares, tests = float(x @ x) + 1e-3, []
    for y in np.split(np.array(responses), len(readings)):
        errors = y - np.outer(y @ x / squares, x)
        variance = squares * np.square(errors).sum(axis=1) / max(len(x) - len(given), 1) + 1e-12
        inflation = 1.0
        if patients is not None and (count := patients.max()):
            totals = np.array([np.bincount(patients, x * own) for own in errors])
            inflation = max(1, (count + 1) / count * np.square(totals).sum() / variance.sum())
        tests.append(_Test(y @ x / np.sqrt(inflation * variance), squares / inflation))
    return tests
