"""A tiny search that reaches every compiled kernel."""

from dataclasses import replace

import numpy as np

from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.regression.outcome import Regression
from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import follow_up
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Ensemble, Knn


def tiny_design() -> Design:
    x = np.random.default_rng(0).standard_normal((12, 3), np.float32)
    return Design(x, np.arange(4), np.arange(12) % 2, Classification.numbered(2))


def exercise() -> None:
    classes, rows, masks = tiny_design(), np.arange(12), np.eye(3, dtype=bool)
    amounts = replace(classes, y=rows.astype(float), outcome=Regression.plain())
    times = replace(classes, y=follow_up(rows, rows % 3), outcome=Survival.plain(6))
    for design in (classes, amounts, times):
        for learner in (Knn(), Ensemble()):
            predictions = learner.scorer(design, [Split(rows, rows)], 0)(masks)
        for typed in (predictions.astype(np.float32), predictions.astype(np.float64)):
            for metric in design.outcome.metrics.values():
                metric.errors(typed, design.y, design.priors)
    Constraints.free(3).repair(masks & False, masks[0], np.random.default_rng(0))
