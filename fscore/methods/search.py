"""One search: a method on one set of training rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fscore.arrays import Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.panel_limits import panel_constraints
from fscore.cohort.splits import cross_splits, sample
from fscore.methods.base import SearchContext, Step
from fscore.methods.registry import METHODS
from fscore.result import OnIteration, Point, Stop
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent, Found
from fscore.spec import Search


@dataclass(frozen=True)
class Selection:
    chosen: Found
    classifier: UsedLearner
    front: list[Found]
    """By size, each with a lower error than all before it."""
    evaluations: int
    scored: int
    stopped_by: Stop
    rows: Ints
    """The cohort's rows that were searched, in the design's order."""
    design: Design


def search(
    cohort: Cohort,
    settings: Search,
    train: Ints,
    rng: Generator,
    report: OnIteration = lambda point: None,
    threads: int = 1,
    judge: Ints | None = None,
) -> Selection:
    """Choose a panel from the `train` rows of `cohort.training`.

    Fitness comes from inner folds of those rows, or, only to reproduce papers that do so,
    from the `judge` rows.
    """
    strata, groups = cohort.training.strata, cohort.training.groups
    rows = sample(train, strata, settings.search_rows or settings.classifier.search_rows, rng)
    design = cohort.design(rows, judge)
    if judge is None:
        splits = cross_splits(strata[rows], groups[rows], settings.inner_folds, rng)
    else:
        splits = [Split(np.arange(len(rows)), len(rows) + np.arange(len(judge)))]
        rows = np.concatenate([rows, judge])
    names = cohort.features.names
    constraints = panel_constraints(settings, cohort.header, names, cohort.required)
    context = SearchContext(design, groups[rows], splits, settings, constraints, rng, threads)

    steps = METHODS[type(settings.algorithm)](context, settings.algorithm, settings.classifier)
    step, stop = _follow(context, steps, report)

    front: list[Found] = []
    for _, found in sorted(step.by_size.items()):
        if not front or found.error < front[-1].error:
            front.append(found)
    return Selection(
        step.chosen, step.classifier, front, context.evaluations, context.scored, stop, rows, design
    )


def _follow(
    context: SearchContext, steps: Iterator[Step], report: OnIteration
) -> tuple[Step, Stop]:
    best, size, improved = np.inf, 0, 0
    try:
        for iteration, step in enumerate(steps):
            if step.chosen.fitness < best:
                best, size = step.chosen.fitness, int(np.count_nonzero(step.chosen.mask))
                improved = iteration
            report(
                Point(
                    iteration=iteration,
                    best_fitness=best,
                    mean_fitness=step.population.sum() / len(step.population),
                    n_features=size,
                    evaluations=context.evaluations,
                )
            )
            if iteration - improved == context.settings.patience:
                return step, "patience"
    except BudgetSpent:
        return step, "max_evaluations"
    return step, "completed"
