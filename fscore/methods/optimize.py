"""Any optimizer as a method, on all candidates or on the best of a ranking."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from fscore.arrays import Bools, Ints
from fscore.cohort.splits import cross_splits
from fscore.methods.base import SearchContext, Step
from fscore.methods.rankings import FusedRanking
from fscore.models.unseen import Rehearsal
from fscore.optimizers.base import Optimizer
from fscore.scoring.learners import UsedLearner
from fscore.scoring.objective import BudgetSpent, Found, Objective

ROWS_PER_CANDIDATE = 5
"""With this many informative rows, a search cannot fit a panel to their luck."""
REHEARSAL_SHARE = 0.1
"""Of the search's own evaluations, for each rehearsal."""
RANKING_ROUNDS = 3


def optimize(
    context: SearchContext, optimizer: Optimizer, classifier: UsedLearner
) -> Iterator[Step]:
    """The answer is the objective's best mask."""
    screen, constraints = context.settings.screen, context.constraints
    if screen is None or constraints.screened_width(screen) == constraints.features:
        steps = _steps(context, optimizer, classifier, context.objective(classifier))
    else:
        kept = constraints.screen(screen, _ranking(context))
        steps = _steps(context, optimizer, classifier, context.objective(classifier, kept))
        steps = _widened(steps, kept, constraints.features)
    for step in steps:
        rehearse = partial(_rehearsals, context, optimizer, classifier, step.chosen.mask)
        yield step._replace(rehearse=rehearse)


def _ranking(context: SearchContext) -> Ints:
    design = context.design.take(context.training_rows)
    ranking, rows = FusedRanking(design, context.constraints, context.rng), np.arange(len(design.y))
    evidence = np.mean([ranking.evidence(rows) for _ in range(RANKING_ROUNDS)], axis=0)
    return ranking.order(rows, evidence)[0]


def _rehearsals(
    context: SearchContext, optimizer: Optimizer, classifier: UsedLearner, answer: Bools
) -> list[Rehearsal]:
    """Short searches for a panel of the answer's size, each without the rows of one split."""
    design, size = context.design, int(answer.sum())
    if design.outcome.informative_rows(design.y) >= ROWS_PER_CANDIDATE * design.features:
        return []
    budget = max(1, round(REHEARSAL_SHARE * context.evaluations))
    shorter = optimizer.spending(budget, design.features)
    same_size = replace(context.constraints, min_features=size, max_features=size)
    rehearsals = []
    for split in context.splits:
        part = context.take(split.train)
        splits = cross_splits(part.design.strata, part.groups, len(context.splits), context.rng)
        if len(splits) < 2:
            return []
        own = replace(part, splits=splits, constraints=same_size)
        last: deque[Step] = deque(maxlen=1)
        with suppress(BudgetSpent):
            last.extend(optimize(own, shorter, classifier))
        rehearsals.append(Rehearsal(split, last[0].chosen.mask))
    return rehearsals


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
