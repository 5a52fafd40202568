"""A tiny search that reaches every compiled kernel."""

import numpy as np

from fscore.outcomes.classification.metrics import decide, errors
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.forest import importances
from fscore.scoring.learners import Knn, Logistic, RandomForest


def exercise() -> None:
    rows, masks = np.arange(12), np.eye(3, dtype=bool)
    rng = np.random.default_rng(0)
    design = Design(rng.standard_normal((12, 3), np.float32), np.arange(4), rows % 2, 2)
    for classifier in (Knn(), Logistic(), RandomForest()):
        risks = classifier.scorer(design, [Split(rows, rows)], 0)(masks)
    importances(design, RandomForest(), 0)
    for typed in (risks.astype(np.float32), risks.astype(np.float64)):
        decide("accuracy", typed, design.priors)
        for metric in ("accuracy", "roc_auc", "brier"):
            errors(metric, typed, design.y, design.priors)
    Constraints.free(3).repair(masks & False, masks[0], rng)
