"""What `auto` and `filter` share: cut a ranking at many sizes, and validate each size.

Every inner split ranks the features again from its own training rows. So the validated error of
a size is not flattered by the ranking, as the fitness of a searched mask is.
"""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.methods.base import SearchContext, Step
from fscore.models.unseen import Rehearsal
from fscore.outcomes.metric import Metric
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Split
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import Found

ENOUGH_TESTED = 2_000
"""Further splits are skipped once this many informative rows have been tested."""


class SizeTrials:
    """The predictions of some learners at each size, for the rows of the splits tried so far."""

    def __init__(self, context: SearchContext, learners: Sequence[UsedLearner], most: int) -> None:
        self._context, self._learners = context, learners
        sizes = _sizes(context.constraints, most)
        afforded = min(len(sizes), context.settings.max_evaluations or len(sizes))
        self.sizes = sizes[(2 * np.arange(afforded) + 1) * len(sizes) // (2 * afforded)]
        """Spread over the whole range, even if the budget allows only a few."""
        self._tried: list[tuple[Split, Bools]] = []
        shape = len(learners), len(self.sizes), 0, context.design.outputs
        self.predictions: Floats = np.empty(shape, np.float32)
        """Learners by sizes by rows by outputs."""
        self._rows = np.empty(0, np.intp)

    @property
    def y(self) -> Targets:
        return self._context.design.y[self._rows]

    @property
    def enough(self) -> bool:
        return self._context.design.outcome.informative_rows(self.y) >= ENOUGH_TESTED

    def add(self, split: Split, order: Ints) -> None:
        """`order` comes from the split's training rows alone."""
        context = self._context
        context.spend(len(self.sizes))
        panels = self.panels(order)
        used = np.flatnonzero(panels.any(axis=0))
        design = context.design.take(slice(None), used)
        fresh = [context.scorer(one, design, [split])(panels[:, used]) for one in self._learners]
        self.predictions = np.concatenate([self.predictions, fresh], axis=2)
        self._rows = np.concatenate([self._rows, split.test])
        self._tried.append((split, panels))

    def errors(self, predictions: Floats, metric: Metric) -> Floats:
        return metric.errors(predictions, self.y, self._context.design.priors)

    def panels(self, order: Ints) -> Bools:
        """For each size: the required features, then the first of `order` within the budget."""
        limits, sizes = self._context.constraints, self.sizes
        place = np.where(limits.required, 0, len(order))
        taken, room = int(limits.required.sum()), limits.allowance - limits.costs @ limits.required
        for feature in order[~limits.required[order]]:
            if taken == sizes[-1]:
                break
            if limits.costs[feature] <= room:
                place[feature], taken, room = taken, taken + 1, room - limits.costs[feature]
        return limits.repair(place < sizes[:, None], place < taken, self._context.rng)

    def answer(self, panels: Bools, predictions: Floats, place: int, learner: UsedLearner) -> Step:
        """Each panel's error is the validated one of its size."""
        errors, alpha = self.errors(predictions, self._context.metric), self._context.settings.alpha
        fitness = alpha * errors + (1 - alpha) * panels.mean(axis=1)
        found = [*map(Found, panels, fitness.tolist(), errors.tolist(), strict=True)]
        by_size = {int(one.mask.sum()): one for one in reversed(found)}
        rehearsals = [Rehearsal(split, tried[place]) for split, tried in self._tried]
        return Step(fitness, found[place], learner, by_size, lambda: rehearsals)


def _sizes(constraints: Constraints, most: int) -> Ints:
    """Every allowed size up to 8, then steps of about a quarter."""
    sizes = [max(constraints.min_features, int(constraints.required.sum()))]
    largest = min(constraints.max_features, sizes[0] + most - 1)
    while sizes[-1] < largest:
        sizes.append(min(largest, sizes[-1] + max(1, (sizes[-1] - sizes[0] + 1) // 4)))
    return np.array(sizes)
