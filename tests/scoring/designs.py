"""Generated designs, splits and objectives for the scoring tests."""

import numpy as np

from fscore.outcomes.classification.outcome import Classification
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
