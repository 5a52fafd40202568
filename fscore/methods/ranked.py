"""The `auto` and `filter` methods: cut a ranking at the size that inner validation prefers.

Every inner split ranks the features again from its own training rows. So the validated error of
a size is not flattered by the ranking, as the fitness of a searched mask is.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.splits import cross_splits
from fscore.methods.base import SearchContext, Step
from fscore.methods.forward import curved
from fscore.methods.rankings import Rankings
from fscore.outcomes.metric import Metric
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Split
from fscore.scoring.learners import Knn, Logistic, RandomForest, UsedLearner
from fscore.scoring.objective import Found, Objective
from fscore.spec import Auto, AutoClassifier, ClassifierField, Filter

AUTO_MAX_SIZE = 50
FILTER_MAX_SIZE = 100
PRICE = 0.026
"""The ROC AUC that `auto` asks for each unit of log(5 + size): 0.01 to go from 5 columns to 10."""
FEW_ROWS = 500
"""Below this, `auto` validates on a second set of folds as well."""
TRIAL_TREES, FINAL_TREES = 30, 150


class Route(NamedTuple):
    """A ranking, and the classifier that its panels are for."""

    order: Callable[[Rankings], Ints]
    classifier: UsedLearner
    final: UsedLearner | None = None
    """A larger form of the classifier, for the model itself."""
    handicap: float = 0
    """The lead that it must show over a plainer route, times the square root of the rows."""


def filter_search(
    context: SearchContext, algorithm: Filter, classifier: UsedLearner
) -> Iterator[Step]:
    sizes, alpha = _sizes(context.constraints, FILTER_MAX_SIZE), context.settings.alpha
    prices = (1 - alpha) / alpha * sizes / context.design.features
    routes = [Route(lambda by: by.univariate, classifier)]
    return _validate(context, routes, context.splits, context.metric, sizes, prices)


def auto_search(
    context: SearchContext, algorithm: Auto, classifier: ClassifierField
) -> Iterator[Step]:
    """Compares by ROC AUC, which small folds measure with less noise than any count of errors."""
    named = None if isinstance(classifier, AutoClassifier) else classifier
    y, splits = context.design.y, list(context.splits)
    forest = RandomForest(trees=TRIAL_TREES, max_depth=12, min_leaf=min(20, max(3, len(y) // 600)))
    final = None if named else forest.model_copy(update={"trees": FINAL_TREES})
    routes = [
        Route(lambda by: by.linear, named or Logistic(c=0.1)),
        Route(lambda by: by.univariate, named or Logistic(c=0.1)),
        Route(lambda by: by.nonlinear, named or forest, final, handicap=0.1),
        Route(lambda by: by.forest, named or forest, final, handicap=0.1),
        Route(lambda by: by.neighbours, named or Knn(k=11), handicap=0.2),
    ]
    if context.constraints.max_cost < np.inf:
        routes.append(Route(lambda by: by.cost_effective, routes[0].classifier))
    if len(y) < FEW_ROWS and len(splits) > 1:
        splits += cross_splits(context.design.strata, context.groups, len(splits), context.rng)
    sizes = _sizes(context.constraints, AUTO_MAX_SIZE)
    own = context.metric
    metric = own if own.guides_search else context.design.outcome.discrimination
    return _validate(context, routes, splits, metric, sizes, PRICE * np.log(5 + sizes))


def _validate(
    context: SearchContext,
    routes: Sequence[Route],
    splits: Sequence[Split],
    metric: Metric,
    sizes: Ints,
    prices: Floats,
) -> Iterator[Step]:
    """An iteration per split, each answering with the route and size that lead so far."""
    nonlinear = cache(lambda: curved(context.design))
    overall = Rankings(context, np.arange(len(context.design.y)), nonlinear)

    @cache
    def settled(leader: int) -> tuple[Objective, Bools]:
        route = routes[leader]
        return context.objective(route.classifier), _panels(context, route.order(overall), sizes)

    def answer(leader: int, place: int, whole_front: bool) -> Step:
        route, (objective, panels) = routes[leader], settled(leader)
        asked = panels if whole_front else panels[place : place + 1]
        context.afford(len(asked))
        fitness = objective(asked).fitness
        own, alpha = fitness[place if whole_front else 0], context.settings.alpha
        error = (own - (1 - alpha) * panels[place].mean()) / alpha
        chosen = Found(panels[place], float(own), float(np.clip(error, 0, 1)))
        return Step(fitness, chosen, route.final or route.classifier, objective.by_size)

    yield answer(0, 0, whole_front=False)
    handicaps = np.array([[route.handicap] for route in routes]) / np.sqrt(len(context.design.y))
    total = np.zeros((len(routes), len(sizes)))
    for done, split in enumerate(splits, 1):
        rankings = Rankings(context, split.train, nonlinear)
        for row, route in zip(total, routes, strict=True):
            panels = _panels(context, route.order(rankings), sizes)
            used = np.flatnonzero(panels.any(axis=0))
            design = context.design.take(slice(None), used)
            row += context.try_masks(route.classifier, design, [split], panels[:, used], metric)
        loss = total / done + prices + handicaps
        # One size can lead by luck, so a route is judged by its four best.
        leader = int(np.sort(loss)[:, :4].sum(axis=1).argmin())
        yield answer(leader, int(loss[leader].argmin()), whole_front=done == len(splits))


def _sizes(constraints: Constraints, most: int) -> Ints:
    """Every allowed size up to 8, then steps of about a quarter."""
    sizes = [max(constraints.min_features, int(constraints.required.sum()))]
    largest = min(constraints.max_features, sizes[0] + most - 1)
    while sizes[-1] < largest:
        sizes.append(min(largest, sizes[-1] + max(1, (sizes[-1] - sizes[0] + 1) // 4)))
    return np.array(sizes)


def _panels(context: SearchContext, order: Ints, sizes: Ints) -> Bools:
    """For each size, the required features and then the first of `order` that fit the budget."""
    limits = context.constraints
    place = np.where(limits.required, 0, len(order))
    taken, room = int(limits.required.sum()), limits.allowance - limits.costs @ limits.required
    for feature in order[~limits.required[order]]:
        if taken == sizes[-1]:
            break
        if limits.costs[feature] <= room:
            place[feature], taken, room = taken, taken + 1, room - limits.costs[feature]
    return limits.repair(place < sizes[:, None], place < taken, context.rng)
