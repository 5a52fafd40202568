"""The `filter` method: the F-score ranking, cut at the size with the best validated fitness."""

from collections.abc import Iterator

from fscore.methods.base import SearchContext, Step
from fscore.methods.ranked import SizeTrials
from fscore.methods.rankings import descending, f_scores
from fscore.scoring.learners import UsedLearner
from fscore.spec import Filter

MAX_SIZE = 100


def filter_search(
    context: SearchContext, algorithm: Filter, classifier: UsedLearner
) -> Iterator[Step]:
    """An iteration for each split."""
    design, alpha = context.design, context.settings.alpha
    trials = SizeTrials(context, [classifier], MAX_SIZE)
    panels = trials.panels(descending(f_scores(design)))
    prices = (1 - alpha) / alpha * trials.sizes / design.features
    for split in context.splits:
        trials.add(split, descending(f_scores(design.take(split.train))))
        predictions = trials.predictions[0]
        place = int((trials.errors(predictions, context.metric) + prices).argmin())
        yield trials.answer(panels, predictions, place, classifier)
        if trials.enough:
            return
