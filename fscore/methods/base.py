"""The seam between a run and its way of searching."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.methods.discovery.findings import Findings
from fscore.models.unseen import Rehearsal
from fscore.outcomes.metric import Metric
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent, Found, Objective
from fscore.spec import Search


@dataclass
class SearchContext:
    """What a method gets: a run's training design, and ways to score masks on one budget."""

    cohort: Cohort
    rows: Ints
    """Those of `cohort.training` that the design holds."""
    design: Design
    sites: Ints | None
    """Of every row of `cohort.training`."""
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
        return self.design.outcome.metric(self.settings.metric)

    @property
    def groups(self) -> Ints:
        return self.cohort.training.groups[self.rows]

    @property
    def training_rows(self) -> Ints:
        """All rows, unless a paper's protocol lets fitness see the test rows."""
        return np.unique(np.concatenate([split.train for split in self.splits]))

    def take(self, rows: Ints) -> SearchContext:
        """Of some rows, which have no splits yet."""
        return replace(self, rows=self.rows[rows], design=self.design.take(rows), splits=[])

    def objective(self, classifier: UsedLearner, features: Ints | None = None) -> Objective:
        """The job's own objective for this classifier, on masks over some or all features."""
        design, constraints = self.design, self.constraints
        if features is not None:
            design, constraints = design.take(slice(None), features), constraints.take(features)
        objective = Objective(
            design,
            self.splits,
            self.scorer(classifier, design, self.splits),
            metric=self.metric,
            alpha=self.settings.alpha,
            constraints=constraints,
            rng=self.rng,
            max_evaluations=self.settings.max_evaluations,
            threads=self.threads,
            candidates=self.design.features,
        )
        self._objectives.append(objective)
        return objective

    def scorer(self, classifier: UsedLearner, design: Design, splits: Sequence[Split]) -> Scorer:
        # `auto` samples more rows than some classifiers train on.
        most = self.settings.search_rows or classifier.search_rows
        splits = [Split(train[:most], test) for train, test in splits]
        return classifier.scorer(design, splits, int(self.rng.integers(2**32)))

    def spend(self, masks: int) -> None:
        """Count masks that a method scores without an objective."""
        self.afford(masks)
        self._tried += masks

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


class Step(NamedTuple):
    """One iteration of a method, and what it would answer if stopped now."""

    population: Floats
    """The fitness of the masks that this iteration holds."""
    chosen: Found
    classifier: UsedLearner
    by_size: dict[int, Found]
    rehearse: Callable[[], list[Rehearsal]] = list
    """The same choice made without the rows of each inner split, by which the model is calibrated.
    None are needed if the choice cannot have been fitted to the rows' luck."""
    findings: Findings | None = None
    """The evidence for each feature, if the method weighs it."""


Method = Callable[[SearchContext, Any, Any], Iterator[Step]]
"""Given the spec's `algorithm` and `classifier`, yields at least one step."""
