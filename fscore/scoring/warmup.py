"""A tiny search that reaches every compiled kernel."""

import numpy as np

from fscore.outcomes.classification.outcome import Classification
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Ensemble, Knn, Logistic, RandomForest


def tiny_design() -> Design:
    x = np.random.default_rng(0).standard_normal((12, 3), np.float32)
    return Design(x, np.arange(4), np.arange(12) % 2, Classification.numbered(2))


def exercise() -> None:
    design, rows, masks = tiny_design(), np.arange(12), np.eye(3, dtype=bool)
    for classifier in (Knn(), Logistic(), RandomForest(), Ensemble()):
        risks = classifier.scorer(design, [Split(rows, rows)], 0)(masks)
    for typed in (risks.astype(np.float32), risks.astype(np.float64)):
        for metric in design.outcome.metrics.values():
            metric.errors(typed, design.y, design.priors)
    Constraints.free(3).repair(masks & False, masks[0], np.random.default_rng(0))
