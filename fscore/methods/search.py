"""One search: a method on one set of training rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fscore.arrays import Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.panel_limits import panel_constraints
from fscore.cohort.splits import cross_splits, sample
from fscore.methods.base import SearchContext, Step
from fscore.methods.discovery.findings import Findings
from fscore.methods.registry import METHODS
from fscore.models.unseen import Rehearsal, Unseen, rehearsed
from fscore.result import BestPanel, OnIteration, Point, Stop
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Learner, UsedLearner
from fscore.scoring.objective import BudgetSpent, Found
from fscore.spec import Search


@dataclass(frozen=True)
class Selection:
    chosen: Found
    classifier: UsedLearner
    front: list[Found]
    """By size: the chosen panel, and each that has a lower error than all before it."""
    evaluations: int
    scored: int
    stopped_by: Stop
    rows: Ints
    """The cohort's rows that were searched, in the design's order."""
    design: Design
    groups: Ints
    rehearse: Callable[[], list[Rehearsal]]
    """As in `Step`."""
    seed: int
    findings: Findings | None

    def unseen(self, learner: Learner) -> Unseen | None:
        """What calibrates this learner's model of the panel, if new folds of the panel will not."""
        if not (rehearsals := self.rehearse()):
            return None
        return rehearsed(self.design, self.groups, rehearsals, learner, self.seed)


def search(
    cohort: Cohort,
    settings: Search,
    train: Ints,
    rng: Generator,
    report: OnIteration = lambda point, panel: None,
    threads: int = 1,
    judge: Ints | None = None,
    sites: Ints | None = None,
) -> Selection:
    """Choose a panel from the `train` rows of `cohort.training`.

    Fitness comes from inner folds of those rows, or, only to reproduce papers that do so,
    from the `judge` rows. `sites` has the site of every training row.
    """
    strata, groups = cohort.training.strata, cohort.training.groups
    rows = sample(train, strata, settings.most_rows, rng)
    design = cohort.design(rows, judge)
    if judge is None:
        splits = cross_splits(strata[rows], groups[rows], settings.inner_folds, rng)
    else:
        splits = [Split(np.arange(len(rows)), len(rows) + np.arange(len(judge)))]
        rows = np.concatenate([rows, judge])
    names = cohort.features.names
    constraints = panel_constraints(settings, cohort.header, names, cohort.required)
    context = SearchContext(
        cohort, rows, design, sites, splits, settings, constraints, rng, threads
    )

    steps = METHODS[type(settings.algorithm)](context, settings.algorithm, settings.classifier)
    step, stop = _follow(context, steps, np.array(names, dtype=object), report)
    return Selection(
        chosen=step.chosen,
        classifier=step.classifier,
        front=_front(step),
        evaluations=context.evaluations,
        scored=context.scored,
        stopped_by=stop,
        rows=rows,
        design=design,
        groups=context.groups,
        rehearse=cache(step.rehearse),
        seed=int(rng.spawn(1)[0].integers(2**32)),
        findings=step.findings,
    )


def _follow(
    context: SearchContext, steps: Iterator[Step], names: NDArray[np.object_], report: OnIteration
) -> tuple[Step, Stop]:
    """Report each step as it stands, so that the last point describes the answer."""
    lowest, improved, leader = np.inf, 0, None
    try:
        for iteration, step in enumerate(steps):
            if step.chosen is not leader:  # a panel may have thousands of names
                leader = step.chosen
                panel = BestPanel(features=names[leader.mask].tolist(), fitness=leader.fitness)
            point = Point(
                iteration=iteration,
                best_fitness=panel.fitness,
                mean_fitness=step.population.sum() / len(step.population),
                n_features=len(panel.features),
                evaluations=context.evaluations,
            )
            report(point, panel)
            if panel.fitness < lowest:
                lowest, improved = panel.fitness, iteration
            if iteration - improved == context.settings.patience:
                return step, "patience"
    except BudgetSpent:
        if context.evaluations > point.evaluations:
            report(point.updated(iteration=iteration + 1, evaluations=context.evaluations), panel)
        return step, "max_evaluations"
    return step, "completed"


def _front(step: Step) -> list[Found]:
    front, lowest = [], np.inf
    by_size = step.by_size | {int(np.count_nonzero(step.chosen.mask)): step.chosen}
    for _, found in sorted(by_size.items()):
        if found.error < lowest or found is step.chosen:
            front.append(found)
            lowest = min(lowest, found.error)
    return front
