"""Any optimizer as a method, on all candidates or on the best of a ranking."""

from collections.abc import Iterator

import numpy as np

from fscore.arrays import Ints
from fscore.methods.base import SearchContext, Step
from fscore.methods.rankings import descending, f_scores
from fscore.optimizers.base import Optimizer
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent, Found, Objective


def optimize(
    context: SearchContext, optimizer: Optimizer, classifier: UsedLearner
) -> Iterator[Step]:
    """The answer is the objective's best mask."""
    screen, constraints = context.settings.screen, context.constraints
    if screen is None or constraints.screened_width(screen) == constraints.features:
        return _steps(context, optimizer, classifier, context.objective(classifier))
    kept = constraints.screen(screen, _ranking(context))
    steps = _steps(context, optimizer, classifier, context.objective(classifier, kept))
    return _widened(steps, kept, constraints.features)


def _ranking(context: SearchContext) -> Ints:
    """From training rows alone, even where a paper's protocol lets fitness see the test rows."""
    rows = np.unique(np.concatenate([split.train for split in context.splits]))
    return descending(f_scores(context.design.take(rows)))


def _steps(
    context: SearchContext, optimizer: Optimizer, classifier: UsedLearner, objective: Objective
) -> Iterator[Step]:
    population, reported = None, 0
    try:
        for population in optimizer.search(objective, context.rng):
            reported = objective.evaluations
            yield Step(population, objective.best, classifier, objective.by_size)
    except BudgetSpent:
        if objective.evaluations > reported:
            last = np.array([objective.best.fitness]) if population is None else population
            yield Step(last, objective.best, classifier, objective.by_size)
        raise


def _widened(steps: Iterator[Step], kept: Ints, features: int) -> Iterator[Step]:
    """Steps over the kept features, as steps over all of them."""
    by_size: dict[int, Found] = {}
    for step in steps:
        for size, found in step.by_size.items():
            if size not in by_size or found.fitness < by_size[size].fitness:
                mask = np.zeros(features, bool)
                mask[kept] = found.mask
                by_size[size] = found._replace(mask=mask)
        yield step._replace(chosen=by_size[int(step.chosen.mask.sum())], by_size=by_size)
