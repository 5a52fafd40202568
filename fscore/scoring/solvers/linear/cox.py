"""Compiled Cox regression, or Fine and Gray's if events compete: a scorer, and a fit."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.lanes import LANES
from fscore.outcomes.links import risk_of
from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import COMPETING, EVENT, RiskSets
from fscore.scoring.design import Design, Split
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.solvers.linear.likelihood import LikelihoodScorer
from fscore.scoring.solvers.linear.partial_likelihood import (
    EVENTS,
    STAYING,
    TIED_EVENTS,
    UNCENSORED,
)

_FIT_TOLERANCE = 2e-5
"""About what single precision can resolve. People read a model's hazard ratios."""


class CoxScorer(LikelihoodScorer):
    """Its penalty is scikit-survival's `alpha`. Ties are treated as by Breslow."""

    def __init__(self, design: Design, splits: Sequence[Split]) -> None:
        super().__init__(design, splits)
        horizon, status = cast(Survival, design.outcome).horizon, design.y["status"][self._rows]
        times, tiles = np.sort(design.y["time"]), len(self._rows) // LANES
        parts = np.zeros((len(splits), 4, len(self._rows)), np.float32)
        last_events = np.full(len(splits), -1)
        for split, (train, _) in enumerate(splits):
            sets, weights = RiskSets(design.y[train]), self._problem.weights[split].ravel()
            firsts, own = np.searchsorted(times, sets.times), parts[split]
            last_events[split] = firsts[(sets.events > 0) & (sets.times <= horizon)].max(initial=-1)
            own[EVENTS] = weights * (status == EVENT)
            own[TIED_EVENTS, _slot(firsts, tiles)] = sets.events
            own[UNCENSORED] = 1
            own[UNCENSORED, _slot(firsts, tiles)] = sets.uncensored[:-1]
            own[UNCENSORED, self._slots[train]] = sets.uncensored[sets.place]
            own[STAYING] = weights * (status == COMPETING) / own[UNCENSORED]
        if not parts[:, STAYING].any():
            parts = parts[:, :STAYING].copy()
        risk_sets = parts.reshape(len(splits), -1, tiles, LANES)
        self._problem = self._problem._replace(risk_sets=risk_sets, last_events=last_events)

    def __call__(self, masks: Bools, penalties: Floats) -> Floats:
        return risk_of(super().__call__(masks, penalties))

    @classmethod
    def fit(cls, design: Design, penalty: float) -> Linear:
        weights, intercepts = cls.on_all_rows(design)._coefficients(penalty, _FIT_TOLERANCE)
        return Linear(link="cloglog", weights=weights, intercepts=intercepts)

    def _slots_of(self, design: Design) -> Ints:
        slots, count = np.empty(len(design.y), np.int64), len(design.y)
        order = np.argsort(design.y["time"], kind="stable")
        slots[order] = _slot(np.arange(count), -(-count // LANES))
        return slots


def _slot(places: Ints, tiles: int) -> Ints:
    """The order of time runs down each lane in turn."""
    return places % tiles * LANES + places // tiles
