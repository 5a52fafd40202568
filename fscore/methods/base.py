"""The seam between a run and its way of searching."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.outcomes.metric import Metric
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent, Found, Objective
from fscore.spec import Search


@dataclass
class SearchContext:
    """What a method gets: a run's training design, and ways to score masks on one budget."""

    design: Design
    groups: Ints
    splits: Sequence[Split]
    """The inner folds that define fitness."""
    settings: Search
    constraints: Constraints
    rng: Generator
    threads: int
    _objectives: list[Objective] = field(init=False, default_factory=list)
    _tried: int = field(init=False, default=0)

    @property
    def metric(self) -> Metric:
        return self.design.outcome.metrics[self.settings.metric]

    def objective(self, classifier: UsedLearner, features: Ints | None = None) -> Objective:
        """The job's own objective for this classifier, on masks over some or all features."""
        design, constraints = self.design, self.constraints
        if features is not None:
            design, constraints = design.take(slice(None), features), constraints.take(features)
        objective = self._make(classifier, design, self.splits, constraints)
        self._objectives.append(objective)
        return objective

    def try_masks(
        self,
        classifier: UsedLearner,
        design: Design,
        splits: Sequence[Split],
        masks: Bools,
        metric: Metric,
    ) -> Floats:
        """The errors of masks on a part of the design. They guide a method, and answer nothing."""
        self.afford(len(masks))
        self._tried += len(masks)
        objective = self._make(
            classifier, design, splits, Constraints.free(design.features), metric
        )
        return objective(masks).fitness

    def afford(self, masks: int) -> None:
        """Raise `BudgetSpent` unless this many more masks may be scored."""
        if self.evaluations + masks > (self.settings.max_evaluations or np.inf):
            raise BudgetSpent

    @property
    def evaluations(self) -> int:
        return self._tried + sum(objective.evaluations for objective in self._objectives)

    @property
    def scored(self) -> int:
        return self._tried + sum(objective.scored for objective in self._objectives)

    def _make(
        self,
        classifier: UsedLearner,
        design: Design,
        splits: Sequence[Split],
        constraints: Constraints,
        metric: Metric | None = None,
    ) -> Objective:
        # `auto` samples for its quickest classifier, and the others train on a part of that.
        most = self.settings.search_rows or classifier.search_rows
        splits = [Split(train[:most], test) for train, test in splits]
        return Objective(
            design,
            splits,
            classifier.scorer(design, splits, int(self.rng.integers(2**32))),
            metric=metric or self.metric,
            alpha=1 if metric else self.settings.alpha,
            constraints=constraints,
            rng=self.rng,
            max_evaluations=self.settings.max_evaluations,
            threads=self.threads,
            candidates=self.design.features,
        )


class Step(NamedTuple):
    """One iteration of a method, and what it would answer if stopped now."""

    population: Floats
    """The fitness of the masks that this iteration holds."""
    chosen: Found
    classifier: UsedLearner
    by_size: dict[int, Found]


Method = Callable[[SearchContext, Any, Any], Iterator[Step]]
"""Given the spec's `algorithm` and `classifier`, yields at least one step."""
