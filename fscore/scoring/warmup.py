"""A tiny search that reaches every compiled kernel."""

import numpy as np

from fscore.outcomes.classification.outcome import Classification
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.forest import importances
from fscore.scoring.learners import Knn, Logistic, RandomForest


def exercise() -> None:
    rows, masks = np.arange(12), np.eye(3, dtype=bool)
    rng = np.random.default_rng(0)
    outcome = Classification.numbered(2)
    design = Design(rng.standard_normal((12, 3), np.float32), np.arange(4), rows % 2, outcome)
    for classifier in (Knn(), Logistic(), RandomForest()):
        risks = classifier.scorer(design, [Split(rows, rows)], 0)(masks)
    importances(design, RandomForest(), 0)
    for typed in (risks.astype(np.float32), risks.astype(np.float64)):
        for metric in outcome.metrics.values():
            metric.errors(typed, design.y, design.priors)
    Constraints.free(3).repair(masks & False, masks[0], rng)
