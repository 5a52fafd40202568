"""Any optimizer as a method."""

from collections.abc import Iterator

import numpy as np

from fscore.methods.base import SearchContext, Step
from fscore.optimizers.base import Optimizer
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent


def optimize(
    context: SearchContext, optimizer: Optimizer, classifier: UsedLearner
) -> Iterator[Step]:
    """The answer is the objective's best mask."""
    objective = context.objective(classifier)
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
