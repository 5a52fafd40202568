"""The metrics that a regression job can aim at. The mean alone has an error of about 1."""

from functools import lru_cache, partial

import numpy as np

from fscore.arrays import Floats
from fscore.compiled.kernel import inlined, kernel
from fscore.outcomes.metric import Judge, Metric, MetricName


@lru_cache(maxsize=64)
def metrics_for(spread: float) -> dict[MetricName, Metric]:
    """For amounts of this standard deviation. The first is the default."""
    amount = partial(Metric, pooled=True, bounded=False)
    metrics = (
        amount(
            name="r2",
            title="R²",
            meaning="Share of the outcome's variance that is explained; 0 is chance",
            judge=_unexplained,
        ),
        amount(
            name="rmse",
            title="RMSE",
            meaning="Root of the mean squared error, in the outcome's unit; lower is better",
            judge=lambda y, priors: lambda batch: np.sqrt(_misses(batch, y, 2)) / spread,
            best=0,
            worst=spread,
        ),
        amount(
            name="mae",
            title="MAE",
            meaning="Mean absolute error, in the outcome's unit; lower is better",
            judge=lambda y, priors: lambda batch: _misses(batch, y, 1) / spread,
            best=0,
            worst=spread,
        ),
    )
    return {metric.name: metric for metric in metrics}


def _unexplained(y: Floats, priors: Floats) -> Judge:
    variance = y.var()
    return lambda batch: _misses(batch, y, 2) / variance if variance else np.ones(len(batch))


def _misses(batch: Floats, y: Floats, power: int) -> Floats:
    """The mean of the errors' sizes, or of their squares."""
    return _mean_misses(np.ascontiguousarray(batch[..., 0]), np.ascontiguousarray(y), power == 2)


@kernel
def _mean_misses(batch: Floats, y: Floats, squared: bool) -> Floats:
    means = np.empty(len(batch))
    for table, predictions in enumerate(batch):
        means[table] = _total_miss(predictions, y, squared) / len(y)
    return means


@inlined
def _total_miss(predictions: Floats, y: Floats, squared: bool) -> float:
    total = 0.0
    for row in range(len(y)):
        miss = abs(predictions[row] - y[row])
        total += miss * miss if squared else miss
    return total
