"""95% intervals that treat patients, not rows, as the independent units."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.splits import assign_folds, pool_sites
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric
from fscore.result import Difference, Interval

BLOCKS, FEW_BLOCKS = 50, 20
MANY_ROWS = 20_000
"""Past this, and for a subgroup, the fewer blocks do."""
MIN_SITES = 4
"""Fewer say too little about how sites differ."""
LEAST_INFLATION, MOST_INFLATION = 1.15, 2.55
PESSIMISM = 0.4
"""A fold's model has fewer patients than the final one, which then does better if they are few.
The better end of a cross-validated interval reaches up to this much further."""
WIDEST_LOG = 10
ROWS_PER_UNIT = 20
"""A group with more rows than this is a site rather than a patient, and counts as several."""
_OBSERVED = ("observed_rate", "observed_mean")
"""No model has a part in these."""
_LEARNED_FROM = {
    "mean_risk": "observed_rate",
    "mean_prediction": "observed_mean",
    "interval_width": "rmse",
}
"""In cross-validation the models learn the first from the second, and so share its luck."""


class Jackknife:
    """An assessment's figures, and the same without each block of patients in turn.

    One pass gives all figures, or `only` some metrics. The same rows give the same blocks, so two
    assessments of them can be paired. Sites are left out in turn too, and the wider answer holds.
    """

    def __init__(
        self, assessment: Assessment, only: Collection[Metric] = (), blocks: int = BLOCKS
    ) -> None:
        def figures(part: Assessment) -> dict[str, float | None]:
            return {m.name: part.score(m) for m in only} if only else part.measures()

        self.assessment, self.figures = assessment, figures(assessment)
        self._left_out: list[dict[str, Floats]] = []
        for block in _blocks(assessment, blocks):
            parts = [figures(assessment.take(block != n)) for n in range(block.max() + 1)]
            self._left_out.append(
                {name: np.array([part.get(name) for part in parts], float) for name in self.figures}
            )

    def intervals(self) -> dict[str, Interval]:
        found = {n: self._interval(n, v) for n, v in self.figures.items() if v is not None}
        return {name: ends for name, ends in found.items() if ends}

    def difference(self, other: Jackknife, metric: Metric) -> Difference | None:
        """Our score less the other's."""
        name = metric.name
        if (ours := self.figures[name]) is None or (theirs := other.figures[name]) is None:
            return None
        span, pairs = (
            abs(metric.worst - metric.best),
            zip(self._left_out, other._left_out, strict=True),
        )
        spread = _widest([own[name] - their[name] for own, their in pairs])
        variance, quantile = spread or _unknown(span)
        if other.assessment.crossed:
            # Models of the same folds share most of their luck, and what is left is like noise.
            variance *= MOST_INFLATION
        else:
            variance += (self._spread(name) or _unknown(span))[0] * (self._inflation(metric) - 1)
        reach = quantile * np.sqrt(variance)
        gap, limit = ours - theirs, span if metric.bounded else np.inf
        return Difference(
            difference=gap, interval=(max(-limit, gap - reach), min(limit, gap + reach))
        )

    def _interval(self, name: str, value: float) -> Interval | None:
        assessment = self.assessment
        if metric := next((m for m in assessment.metrics.values() if m.name == name), None):
            return self._metric_interval(metric, value)
        if not (spread := self._spread(name)):
            return None
        variance, quantile = spread
        variance *= 1 if name in _OBSERVED else self._inflation(assessment.discrimination)
        if assessment.crossed and (source := _LEARNED_FROM.get(name)):
            scale = 1 if source in _OBSERVED else value / (self.figures[source] or 1)
            variance += scale**2 * (self._spread(source) or (0, 0))[0]
        if name in self._bases:
            return _wilson(min(value, 1), variance, quantile, self._units([self._bases[name]]))
        reach = quantile * variance**0.5
        return value - reach, value + reach

    def _metric_interval(self, metric: Metric, score: float) -> Interval:
        assessment, span = self.assessment, metric.worst - metric.best
        error = max(0, (score - metric.best) / span)
        variance, quantile = self._spread(metric.name) or _unknown(span)
        variance *= self._inflation(metric) / span**2
        everyone = [np.ones(len(assessment.y), dtype=bool)]
        units = self._units(everyone if metric.pooled else assessment.sides(metric))
        if metric.bounded:
            ends = _wilson(min(error, 1), variance, quantile, units)
        else:
            # Johnson's correction of Student's point, on the side to which a long tail skews.
            skews = [_skew(values[metric.name] / -span) for values in self._left_out]
            shifts = np.array([min([0, *skews]), max([0, *skews])]) * (2 * quantile**2 + 1) / 6
            # A flat model shows no variance, but each parameter moves an error by 1/n by luck.
            relative = np.hypot(variance**0.5 / (error or 1), 2 / units)
            logs = (shifts + np.array([-quantile, quantile])) * relative
            ends = tuple(error * np.exp(logs.clip(-WIDEST_LOG, WIDEST_LOG)))
        best = max(0, error - (error - ends[0]) * (1 + PESSIMISM * self._few_patients))
        low, high = sorted(metric.score(float(end)) for end in (best, ends[1]))
        return min(low, score), max(high, score)

    def _spread(self, name: str) -> tuple[float, float] | None:
        return _widest([values[name] for values in self._left_out])

    def _inflation(self, metric: Metric) -> float:
        """How much more a cross-validated score varies than its rows' risks show.

        Each fold's rows train the other folds' models, which ties the folds' errors together. That
        more than doubles the variance when the models follow the sample's noise, as they do near
        chance or on few patients, and adds little otherwise. The constants come from simulation.
        """
        if not self.assessment.crossed:
            return 1
        own = metric == self.assessment.metric
        near_chance = self._own_doubt if own else self._doubt
        return LEAST_INFLATION + (MOST_INFLATION - LEAST_INFLATION) * max(
            near_chance, self._few_patients
        )

    @property
    def _few_patients(self) -> float:
        """From 0, for many patients or for a fixed model, to 1."""
        crossed = self.assessment.crossed
        return 1 / (1 + (crossed / 160) ** 2) if crossed else 0

    @cached_property
    def _own_doubt(self) -> float:
        return self._near_chance(self.assessment.metric)

    @cached_property
    def _doubt(self) -> float:
        return self._near_chance(self.assessment.discrimination)

    def _near_chance(self, metric: Metric) -> float:
        """From 0, for a score many standard errors better than chance, to 1."""
        span = metric.worst - metric.best
        variance = (self._spread(metric.name) or _unknown(span))[0] / span**2
        lead = max(0, self.assessment.chance_error(metric) - self.assessment.error(metric))
        return 1 / (1 + lead**2 / (25 * variance + 1e-12))

    @cached_property
    def _bases(self) -> dict[str, Bools]:
        return self.assessment.bases()

    def _units(self, sides: list[Bools]) -> float:
        """How many independent trials a perfect score stands on."""
        parts = [self.assessment.groups[side] for side in sides]
        counts = [
            max(int(np.count_nonzero(np.bincount(p))), len(p) / ROWS_PER_UNIT, 1) for p in parts
        ]
        return len(counts) ** 2 / sum(1 / count for count in counts)


def score_interval(assessment: Assessment, metric: Metric) -> Interval:
    """Of one metric, which these rows must define."""
    return Jackknife(assessment, {metric, assessment.discrimination}).intervals()[metric.name]


def _blocks(assessment: Assessment, blocks: int) -> Iterator[Ints]:
    """They are not stratified, which would hide how much the prevalence or a long tail varies."""
    sites, rows = assessment.sites, len(assessment.y)
    # Kish's effective number, to which a tiny site adds next to nothing.
    count = 0 if sites is None else round(rows**2 / np.square(np.bincount(sites)).sum())
    if sites is not None and count >= MIN_SITES:
        yield pool_sites(sites, min(count, FEW_BLOCKS))
    if count < FEW_BLOCKS:
        blocks = FEW_BLOCKS if rows > MANY_ROWS or count else blocks
        everyone = np.zeros(rows, np.intp)
        block = assign_folds(everyone, assessment.groups, blocks, np.random.default_rng(0))
        if block.any():
            yield block


def _widest(samples: list[Floats]) -> tuple[float, float] | None:
    """The variance that leave-one-block-out values show, and Student's 97.5% point.

    None if a figure hangs on one block, without which it is undefined.
    """
    spreads = [
        (float((len(values) - 1) * np.var(values)), float(stdtrit(len(values) - 1, 0.975)))
        for values in samples
        if np.isfinite(values).all()
    ]
    return max(spreads, key=lambda spread: spread[0] * spread[1] ** 2, default=None)


def _skew(values: Floats) -> float:
    """The skewness of their mean."""
    away = values - values.mean()
    squares = float(away @ away)
    return float(np.sum(away**3)) / squares**1.5 if squares > 1e-100 else 0


def _unknown(span: float) -> tuple[float, float]:
    """A spread that leaves every score possible."""
    return span**2 / 4, float(stdtrit(1, 0.975))


def _wilson(share: float, variance: float, quantile: float, units: float) -> Interval:
    """It stays wide at a perfect score."""
    size = (share * (1 - share) + 1 / units) / (variance + 1 / units**2)
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0, min(centre - reach, share)), min(1, max(centre + reach, share))
