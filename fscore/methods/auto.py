"""The `auto` method: the fused ranking, cut where more columns stop paying, and a model to suit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.methods.base import SearchContext, Step
from fscore.methods.ranked import SizeTrials
from fscore.methods.rankings import FusedRanking
from fscore.methods.redundancy import without_redundant
from fscore.methods.tuning import Tuning
from fscore.spec import Auto, ClassifierField

USUAL_SIZES, MOST_SIZES = 27, 100
"""How far the sizes reach above the smallest; and how far at most, if the spec allows more."""
USUAL_LEAD = 0.3
"""Of ROC AUC over chance."""
NEAR_TIE, TIE_QUANTILE = 0.002, 0.35
PRIOR_ROWS = 300
"""With this many informative rows, validation counts as much as the prior."""


class Price(NamedTuple):
    """What a larger panel has to gain. Gains are on the scale of ROC AUC, where 0.5 is chance."""

    gain: float
    """For each unit of log(3 + size), among ten candidates. From 5 columns to 10 is half a unit."""
    relief: float = 0
    """It falls as this power of the candidates, since a signal is spread thinner among many."""
    scale: float = 1
    """From the outcome's error of discrimination to that scale."""


PRICES = {
    "classification": Price(0.0095),
    "regression": Price(0.016, relief=0.2, scale=0.5),
    "survival": Price(0.042, relief=0.4),
}


def auto_search(
    context: SearchContext, algorithm: Auto, classifier: ClassifierField
) -> Iterator[Step]:
    """An iteration for each split, answering from the evidence of all splits so far."""
    design, everyone = context.design, np.arange(len(context.design.y))
    tuning = Tuning(classifier, design)
    ranking = FusedRanking(design, context.constraints, context.rng)
    reach = int(np.clip(context.settings.max_features or 0, USUAL_SIZES, MOST_SIZES))
    trials = SizeTrials(context, tuning.parts, reach)
    alone, by_split = ranking.alone(everyone), []
    for split in context.splits:
        context.afford(len(trials.sizes))
        by_split.append(ranking.evidence(split.train))
        trials.add(split, ranking.order(split.train, by_split[-1])[0])
        evidence = np.mean(by_split, axis=0)
        order, gains = ranking.order(everyone, evidence)

        predictions, learner_at = tuning.blended(trials)
        # `alone` counts a number's value and its rank as two effects, and a gain as one.
        explained = np.maximum(alone[order], 1.5 * gains)
        promise = _promise(explained, max(alone.max(), evidence.max()), ranking.luck)
        place = _best_size(context, trials, predictions, promise)

        panels = trials.panels(order)
        panels[place] = without_redundant(design, panels[place], order, context.constraints)
        yield trials.answer(panels, predictions, place, learner_at(place))
        if trials.enough:
            return


def _promise(explained: Floats, strongest: float | np.floating, luck: float) -> Floats:
    """For each place in the ranking, from 0 to 1: whether the features from there on may help.

    They do not if each explains both no more than luck and far less than the strongest.
    """
    best_left = np.maximum.accumulate(explained[::-1])[::-1]
    over_luck = best_left / (2 + luck) - 1
    beside_strongest = 3 * best_left / max(strongest, 1) - 1.2
    promise: Floats = np.maximum(over_luck, beside_strongest).clip(0, 1)
    return promise


def _best_size(
    context: SearchContext, trials: SizeTrials, predictions: Floats, promise: Floats
) -> int:
    """By discrimination, which small folds measure with less noise than any count of errors."""
    design, own, sizes = context.design, context.metric, trials.sizes
    price = PRICES[design.outcome.task]
    ranking_errors = price.scale * trials.errors(predictions, design.outcome.discrimination)
    errors = trials.errors(predictions, own) if own.guides_search else ranking_errors
    least_error = float(np.sort(ranking_errors)[:4].mean())
    expected = _expected_gains(sizes, least_error, promise)
    rows = design.outcome.informative_rows(design.y)
    trust = rows / (rows + PRIOR_ROWS)
    # Where many rows show that there is little to predict, a small gain is a large part of it.
    scale = 1 - trust * np.clip(1 - (0.5 - least_error) / USUAL_LEAD, 0, 0.6)
    asked = price.gain * (design.features / 10) ** -price.relief * np.log(3 + sizes)
    loss = (trust * errors - (1 - trust) * expected) / scale + asked
    # Among near ties, the lowest loss jumps about with the noise. A low quantile of them does not.
    weights = np.cumsum(np.exp((loss.min() - loss) / NEAR_TIE))
    return int(np.searchsorted(weights, TIE_QUANTILE * weights[-1]))


def _expected_gains(sizes: Ints, least_error: float, promise: Floats) -> Floats:
    """The prior: the ROC AUC that each size gains over the smallest, in tables like this one.

    What is left to gain halves as the size doubles. It is more among more candidates, and where
    there is both something to predict and room to do better.
    """
    room = np.sqrt(max(0.5 - least_error, 0.1) * (least_error + 0.02))
    left_to_gain = 0.2 * room * len(promise) ** 0.2 / sizes
    expected: Floats = np.cumsum([0, *(-np.diff(left_to_gain) * promise[sizes[:-1]])])
    return expected
