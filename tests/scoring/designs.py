"""Generated designs, splits and objectives for the scoring tests."""

from dataclasses import replace

import numpy as np

from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.regression.outcome import Regression
from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import follow_up
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Knn
from fscore.scoring.objective import Objective


def design_of(x, y, classes=None, starts=None):
    x, y = np.array(x, np.float32, order="C"), np.asarray(y)
    starts = np.arange(x.shape[1] + 1) if starts is None else np.array(starts)
    return Design(x, starts, y, Classification.numbered(classes or int(y.max()) + 1))


def blobs(rows=120, columns=8, classes=2, seed=0, shift=1.5):
    """Gaussian columns. Class `c` is shifted along column `c`, wrapping round."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    x = rng.standard_normal((rows, columns))
    x[np.arange(rows), y % columns] += shift
    return design_of(x, y, classes)


def amounts_of(x, y):
    return replace(design_of(x, [0, 1]), y=np.asarray(y, float), outcome=Regression.plain())


def times_of(x, time, status, horizon=1.0):
    return replace(design_of(x, [0, 1]), y=follow_up(time, status), outcome=Survival.plain(horizon))


def amounts(rows=120, columns=8, seed=0, effect=1.0):
    """Gaussian columns, of which the first three add to the amount."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    return amounts_of(x, 10 + effect * x[:, :3].sum(axis=1) + rng.standard_normal(rows))


def times(rows=120, columns=8, seed=0, effect=0.7, competing=0.0, grid=1e-9):
    """The first three columns add to the log hazard. Times are multiples of `grid`."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    rates = [np.full(rows, 0.4), np.exp(effect * x[:, :3].sum(axis=1)), np.full(rows, competing)]
    clocks = rng.exponential(size=(3, rows)) / (np.array(rates) + 1e-30)
    return times_of(x, clocks.min(axis=0) // grid * grid, clocks.argmin(axis=0))


def planted(task, rows, columns):
    """With a strong signal in the first three columns."""
    if task == "classification":
        return blobs(rows, columns, 3, shift=4)
    if task == "regression":
        return amounts(rows, columns, effect=2)
    return times(rows, columns, effect=1.5, competing=0.1)


def folds(design, count=5):
    fold = np.arange(len(design.y)) % count
    return [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(count)]


def truth(design, splits):
    return design.y[np.concatenate([split.test for split in splits])]


def everything(design):
    return np.ones((1, design.features), bool)


def objective_of(design, classifier=None, scorer=None, seed=0, **options):
    splits = folds(design)
    defaults = {
        "metric": design.outcome.metrics["balanced_accuracy"],
        "alpha": 0.99,
        "constraints": Constraints.free(design.features),
        "rng": np.random.default_rng(seed),
    }
    scorer = scorer or (classifier or Knn()).scorer(design, splits, 0)
    return Objective(design, splits, scorer, **defaults | options)
