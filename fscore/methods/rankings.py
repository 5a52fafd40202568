"""Ways to order features, best first, from one set of training rows."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.methods.stepwise import (
    Merit,
    Moments,
    boosting_gains,
    forward_order,
    standard_responses,
)
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design
from fscore.scoring.solvers.forest import BinnedDesign
from fscore.scoring.solvers.growth import Growth
from fscore.scoring.solvers.splines import Splines
from fscore.scoring.warmup import tiny_design

BOOSTED_FEATURES = 200
"""Boosting sees the features that explain most alone."""
FORWARD_FEATURES, FORWARD_STEPS = 60, 30
"""Forward selection sees the features with the most evidence."""
FOREST_DRAWS, FOREST_TREES = 2_000, 30
SPLIT_LUCK = 8
"""About the chi-squared statistic that the best of a node's many cuts reaches by luck."""
MANY_FEATURES = 100
FEW_FEATURES, WORTH_A_ROUND = 12, 1.1
"""Below this many features, the rounds go on only while each explains this much more."""
FOREST_WEIGHTS = 1, 6
"""The more a forest explains beside the curves, the more the signal lies in interactions."""
GAIN_WEIGHT, ALONE_WEIGHT = 5.0, 0.25
"""With many more rows than features, what a feature adds to the others counts most. With many
more features, much of the best such gain is luck, and what it explains alone is a better guide."""


def f_scores(design: Design) -> Floats:
    """Per feature, the share of its best design column's variance that the responses explain.

    For classes this orders features as the ANOVA F score does.
    """
    x = design.x - design.x.mean(axis=0)
    y = design.responses.astype(x.dtype)
    between = ((y.T @ x) ** 2 / np.maximum(np.square(y).sum(axis=0), 1)[:, None]).sum(axis=0)
    share = between / np.maximum(np.einsum("ij,ij->j", x, x), 1e-6)
    return np.maximum.reduceat(share, design.starts[:-1])


def descending(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


class FusedRanking:
    """Ranks by boosted curves and by a forest at once, from any of a design's rows."""

    def __init__(self, design: Design, constraints: Constraints, rng: Generator) -> None:
        self._curved, self._binned = Splines(design.x).expand(design), BinnedDesign(design)
        self._squares = self._curved.x.var(axis=0)
        self._constraints, self._rng = constraints, rng
        self._tallness = len(design.y) / (len(design.y) + design.features)
        self.luck = 2 * float(np.log(design.features))
        """About the largest gain, in residual variances, that so many useless features give."""

    def evidence(self, rows: Ints) -> Floats:
        """About how much of the outcome each feature explains, in rows' worth of its variance."""
        alone = self.alone(rows)
        boosted, kept = np.zeros(len(alone)), descending(alone)[:BOOSTED_FEATURES]
        offered = 0.7 if len(alone) <= MANY_FEATURES else 0.3
        moments = Moments.of(self._curved.take(rows, kept))
        boosted[kept] = boosting_gains(moments, offered, self._rng)
        singly = ALONE_WEIGHT * (1 - self._tallness) * np.maximum(alone, 0)
        forest = len(rows) * self._forest(rows, boosted)
        weight = np.clip(1.5 * forest.sum() / (boosted.sum() + 1e-9), *FOREST_WEIGHTS)
        evidence: Floats = boosted + weight * forest + singly
        return evidence

    def order(self, rows: Ints, evidence: Floats) -> tuple[Ints, Floats]:
        """Every feature: the strongest so that each adds to those before it, and then the rest.

        Also returns what each adds, in residual variances, or 0 if it is among the rest.
        """
        limits, ranked = replace(self._constraints, min_features=1), descending(evidence)
        if limits.required.sum() > MANY_FEATURES:  # The regression's cost is cubic in them.
            return ranked, np.zeros(len(ranked))
        kept = limits.screen(FORWARD_FEATURES, ranked)
        moments = Moments.of(self._curved.take(rows, kept))
        weight = GAIN_WEIGHT * self._tallness**2
        merit = Merit(evidence[kept], weight, 0.7 * self.luck, GAIN_WEIGHT - weight)
        steps = int(limits.required.sum()) + FORWARD_STEPS
        places, gains = forward_order(moments, merit, limits.take(kept), steps)
        rest = ranked[~np.isin(ranked, kept[places])]
        return np.concatenate([kept[places], rest]), np.concatenate([gains, np.zeros(len(rest))])

    def alone(self, rows: Ints) -> Floats:
        """What each feature explains by itself, beyond luck."""
        curved = self._curved
        y = np.zeros((len(curved.y), curved.outputs), np.float32)
        y[rows] = standard_responses(curved.take(rows, np.arange(0)))
        gains = ((y.T @ curved.x) ** 2).sum(axis=0) / (len(rows) * self._squares + 5)
        return np.add.reduceat(gains - 1, curved.starts[:-1])

    def _forest(self, rows: Ints, boosted: Floats) -> Floats:
        """Each round drops the weakest features, so that the next can find their interactions."""
        draws = min(len(rows), FOREST_DRAWS)
        growth = Growth(FOREST_TREES, 10, max(2, draws // 300), draws)
        kept, before = np.ones(len(boosted), bool), 0 * boosted
        while True:
            seed, count = int(self._rng.integers(2**63)), int(kept.sum())
            shares = self._binned.importances(growth, kept, rows, seed, SPLIT_LUCK)
            if count < FEW_FEATURES and shares.sum() <= WORTH_A_ROUND * before.sum():
                return np.maximum(before, shares)
            if count <= 2:
                return shares
            # Among very many features, a forest has hardly tried each one.
            guide = shares + boosted / len(rows) * (count > MANY_FEATURES)
            count = min(MANY_FEATURES, int(count * (0.5 if count > 2 * FEW_FEATURES else 0.7)))
            kept[descending(np.where(kept, guide, -1))[count:]] = False
            before = shares


def warm() -> None:
    """Compile the ranking's kernels, or load them from the cache."""
    design = tiny_design()
    ranking = FusedRanking(design, Constraints.free(design.features), np.random.default_rng(0))
    rows = np.arange(len(design.y))
    ranking.order(rows, ranking.evidence(rows))
