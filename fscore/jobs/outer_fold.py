"""Score what one outer fold's search found, and the baselines, on the fold's test rows."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import sample
from fscore.methods.search import Selection, search
from fscore.models.fitting import fit_model
from fscore.models.unseen import Unseen
from fscore.scoring.design import Split
from fscore.scoring.learners import Ensemble, Learner
from fscore.spec import AutoClassifier, Filter, Spec
from fscore.validation.folds import EQUATION, FoldOutput, PanelPredictions

SEARCH, MODEL, FRONT = range(1, 4)
"""Each use of the seed has a stream of its own."""


def score_fold(
    cohort: Cohort, spec: Spec, split: Split, found: Selection, rng: Callable[[int], Generator]
) -> FoldOutput:
    """`rng` starts a stream afresh."""
    learner, panel = found.classifier, found.chosen.mask

    def predict(mask: Bools, learner: Learner, unseen: Unseen | None) -> PanelPredictions:
        model = fit_model(cohort, split.train, mask, learner, rng(MODEL), unseen=unseen)
        risks = model.predict(cohort.training.values[np.ix_(split.test, mask)])
        return PanelPredictions.of(
            mask, cohort.outcome.shift_priors(risks, model.priors, cohort.priors)
        )

    chosen = predict(panel, learner, found.unseen(learner))
    baselines = {"all_features": predict(np.ones_like(panel), learner, None), "filter": chosen}
    if not isinstance(spec.algorithm, Filter):
        simpler = {"algorithm": Filter(), "classifier": learner.stand_in(cohort.outcome.task)}
        settings = spec.model_copy(update=simpler | {"max_evaluations": None, "patience": None})
        ranked = search(cohort, settings, split.train, rng(SEARCH))
        baselines["filter"] = predict(ranked.chosen.mask, learner, ranked.unseen(learner))
    if isinstance(learner, Ensemble):
        baselines[EQUATION] = predict(panel, learner.additive, found.unseen(learner.additive))
    elif isinstance(spec.classifier, AutoClassifier):
        baselines[EQUATION] = chosen
    front = _front_errors(cohort, spec, found, split.test, rng(FRONT))
    return FoldOutput(chosen=chosen, baselines=baselines, front=front)


def _front_errors(
    cohort: Cohort, spec: Spec, found: Selection, test: Ints, rng: Generator
) -> dict[int, float]:
    """A front has dozens of panels, so the search's own scorer fits them."""
    train = found.rows[: spec.search_rows or found.classifier.search_rows]
    test = sample(test, cohort.training.strata, found.classifier.search_rows, rng)
    masks = np.array([panel.mask for panel in found.front])
    used = np.logical_or.reduce(masks)
    design = cohort.design(train, test, used)
    split = Split(np.arange(len(train)), len(train) + np.arange(len(test)))
    risks = found.classifier.scorer(design, [split], int(rng.integers(2**32)))(masks[:, used])
    outer = design.outcome.metric(spec.metric).errors(
        risks, design.y[split.test], found.design.priors
    )
    return dict(zip(masks.sum(axis=1).tolist(), outer.tolist(), strict=True))
