"""The seam between a run and its way of searching, and the adapter for optimizers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.optimizers.base import Optimizer
from fscore.result import UsedClassifier
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.objective import BudgetSpent, Found, Objective
from fscore.spec import Metric, Search


@dataclass
class Task:
    """What a method gets: a run's training design, and a way to make objectives on it."""

    design: Design
    groups: Ints
    splits: Sequence[Split]
    """The inner folds that define fitness."""
    settings: Search
    constraints: Constraints
    rng: Generator
    threads: int
    _seed: int = field(init=False)
    _latest: Objective | None = field(init=False, default=None)
    _earlier: tuple[int, int] = field(init=False, default=(0, 0))

    def __post_init__(self) -> None:
        self._seed = int(self.rng.integers(2**32))

    def objective(
        self,
        classifier: UsedClassifier,
        splits: Sequence[Split] | None = None,
        metric: Metric | None = None,
    ) -> Objective:
        """By default the job's own objective. All share one budget, so use only the latest."""
        self._earlier = self.evaluations, self.scored
        budget = self.settings.max_evaluations
        splits = splits or self.splits
        self._latest = Objective(
            self.design,
            splits,
            classifier.scorer(self.design, splits, self._seed),
            metric=metric or self.settings.metric,
            alpha=self.settings.alpha,
            constraints=self.constraints,
            rng=self.rng,
            max_evaluations=budget and budget - self.evaluations,
            threads=self.threads,
        )
        return self._latest

    @property
    def evaluations(self) -> int:
        return self._earlier[0] + (self._latest.evaluations if self._latest else 0)

    @property
    def scored(self) -> int:
        return self._earlier[1] + (self._latest.scored if self._latest else 0)


class Step(NamedTuple):
    """One iteration of a method, and what it would answer if stopped now."""

    population: Floats
    """The fitness of the masks that this iteration holds."""
    chosen: Found
    classifier: UsedClassifier
    by_size: dict[int, Found]


def optimize(task: Task, optimizer: Optimizer, classifier: UsedClassifier) -> Iterator[Step]:
    """Any optimizer as a method: its answer is the objective's best mask."""
    objective = task.objective(classifier)
    population, reported = None, 0
    try:
        for population in optimizer.search(objective, task.rng):
            reported = objective.evaluations
            yield Step(population, objective.best, classifier, objective.by_size)
    except BudgetSpent:
        if objective.evaluations > reported:
            last = np.array([objective.best.fitness]) if population is None else population
            yield Step(last, objective.best, classifier, objective.by_size)
        raise
