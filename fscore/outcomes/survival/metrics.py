"""The metrics that a survival job can aim at."""

from functools import lru_cache, partial

import numpy as np

from fscore.arrays import Floats, Targets
from fscore.outcomes.metric import Judge, Metric, MetricName
from fscore.outcomes.survival.concordance import cases_and_controls, discordance, ordered_in_time
from fscore.outcomes.survival.times import RiskSets


@lru_cache(maxsize=64)
def metrics_at(horizon: float) -> dict[MetricName, Metric]:
    """The first is the default."""
    metrics = (
        Metric(
            name="c_index",
            title="C-index",
            meaning="Chance that, of two patients, the one whose event comes first has the "
            "higher risk",
            judge=_harrell,
            steady=True,
            suspect=0.95,
        ),
        Metric(
            name="uno_c",
            title="Uno's C",
            meaning="The C-index up to the horizon, weighted for censoring",
            judge=partial(_uno, horizon),
        ),
        Metric(
            name="roc_auc",
            title="ROC AUC",
            meaning="Chance that a case by the horizon gets a higher risk than a non-case",
            judge=partial(_area, horizon),
        ),
        Metric(
            name="brier",
            title="Brier score",
            meaning="Mean squared error of the risks at the horizon; lower is better",
            judge=partial(_brier, horizon),
            best=0,
            worst=1,
            pooled=True,
        ),
    )
    return {metric.name: metric for metric in metrics}


def _harrell(y: Targets, priors: Floats) -> Judge:
    return discordance(ordered_in_time(RiskSets(y), np.ones(len(y)), np.inf))


def _uno(horizon: float, y: Targets, priors: Floats) -> Judge:
    sets = RiskSets(y)
    return discordance(ordered_in_time(sets, 1 / sets.uncensored[sets.place], horizon))


def _area(horizon: float, y: Targets, priors: Floats) -> Judge:
    return discordance(cases_and_controls(*RiskSets(y).cases(horizon)))


def _brier(horizon: float, y: Targets, priors: Floats) -> Judge:
    cases, weights = RiskSets(y).cases(horizon)
    return lambda batch: (np.square(batch[..., 0] - cases) * weights).mean(axis=1)
