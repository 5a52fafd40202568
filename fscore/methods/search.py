"""One search: a method on one set of training rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fscore.arrays import Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.panel_limits import panel_constraints
from fscore.cohort.splits import cross_splits, sample
from fscore.jobs.plan import Report
from fscore.methods import ranked
from fscore.methods.base import Step, Task, optimize
from fscore.optimizers.base import Optimizer
from fscore.result import Point, Stop, UsedClassifier
from fscore.scoring.design import Design, Split
from fscore.scoring.objective import BudgetSpent, Found
from fscore.spec import AutoClassifier, Filter, Search


@dataclass(frozen=True)
class Selection:
    chosen: Found
    classifier: UsedClassifier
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
    report: Report = lambda point: None,
    threads: int = 1,
    judge: Ints | None = None,
) -> Selection:
    """Choose a panel from the `train` rows of `cohort.training`.

    Fitness comes from inner folds of those rows, or, only to reproduce papers that do so,
    from the `judge` rows.
    """
    named = None if isinstance(settings.classifier, AutoClassifier) else settings.classifier
    limit = settings.search_rows or (named.search_rows if named else ranked.AUTO_SEARCH_ROWS)
    y, groups = cohort.training.y, cohort.training.groups
    rows = sample(train, y, limit, rng)
    design = cohort.design(rows, judge)
    if judge is None:
        splits = cross_splits(y[rows], groups[rows], settings.inner_folds, rng)
    else:
        splits = [Split(np.arange(len(rows)), len(rows) + np.arange(len(judge)))]
        rows = np.concatenate([rows, judge])
    names = cohort.features.names
    constraints = panel_constraints(settings, cohort.header, names, cohort.required)
    task = Task(design, groups[rows], splits, settings, constraints, rng, threads)

    if named and isinstance(settings.algorithm, Optimizer):
        steps = optimize(task, settings.algorithm, named)
    elif named and isinstance(settings.algorithm, Filter):
        steps = ranked.filter_search(task, named)
    else:
        steps = ranked.auto_search(task, named)
    step, stop = _follow(task, steps, report)

    front: list[Found] = []
    for _, found in sorted(step.by_size.items()):
        if not front or found.error < front[-1].error:
            front.append(found)
    return Selection(
        step.chosen, step.classifier, front, task.evaluations, task.scored, stop, rows, design
    )


def _follow(task: Task, steps: Iterator[Step], report: Report) -> tuple[Step, Stop]:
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
                    evaluations=task.evaluations,
                )
            )
            if iteration - improved == task.settings.patience:
                return step, "patience"
    except BudgetSpent:
        return step, "max_evaluations"
    return step, "completed"
