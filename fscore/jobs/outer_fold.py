"""Score what one outer fold's search found, and the baselines, on the fold's test rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import sample
from fscore.description.patients import MOST_COLUMNS
from fscore.methods.search import Selection, search
from fscore.models.fitted import FittedModel
from fscore.models.fitting import fit_model
from fscore.models.unseen import Unseen
from fscore.outcomes.metric import Metric
from fscore.outcomes.risks.threshold import Aim
from fscore.scoring.design import Split
from fscore.scoring.learners import Ensemble, Learner
from fscore.spec import AutoClassifier, Filter, Spec
from fscore.validation.folds import EQUATION, FoldOutput, PanelPredictions

SEARCH, MODEL, FRONT = range(1, 4)
"""Each use of the seed has a stream of its own."""


def score_fold(
    cohort: Cohort,
    spec: Spec,
    split: Split,
    found: Selection,
    rng: Callable[[int], Generator],
    sites: Ints | None,
) -> FoldOutput:
    """`rng` starts a stream afresh."""
    learner, panel = found.classifier, found.chosen.mask

    def predict(mask: Bools, learner: Learner, unseen: Unseen | None) -> PanelPredictions:
        model = fit_model(
            cohort, split.train, mask, learner, rng(MODEL), unseen=unseen, threshold=spec.threshold
        )
        risks = model.predict(cohort.training.values[np.ix_(split.test, np.flatnonzero(mask))])
        return PanelPredictions.of(mask, *_poolable(cohort, spec, model, risks))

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
    front, losses = _other_panels(cohort, spec, found, split.test, rng(FRONT), sites)
    empty = predict(np.zeros_like(panel), learner, None) if found.findings else None
    return FoldOutput(chosen=chosen, baselines=baselines, front=front, losses=losses, empty=empty)


def _poolable(
    cohort: Cohort, spec: Spec, model: FittedModel, predictions: Floats
) -> tuple[Floats, float | None]:
    """The predictions and their threshold, at the prevalence of the whole table.

    A site that is left out must not lend its own prevalence, so with sites nothing is shifted.
    """
    outcome, threshold = cohort.outcome, model.threshold
    if threshold is None and (spec.site or spec.threshold):
        threshold = outcome.threshold(model.priors, outcome.metric(spec.metric).name)
    if spec.site:
        return predictions, threshold
    shift = partial(outcome.shift_priors, trained_at=model.priors, priors=cohort.priors)
    if threshold is not None and isinstance(spec.threshold, Aim):
        # The prediction of a patient who is just at the threshold.
        threshold = shift(np.array([[1 - threshold, threshold]])[:, -outcome.outputs :])[0, -1]
    return shift(predictions), threshold


def _other_panels(
    cohort: Cohort, spec: Spec, found: Selection, test: Ints, rng: Generator, sites: Ints | None
) -> tuple[dict[int, float], dict[int, float]]:
    """The errors of the front, and what the panel loses without each feature.

    These are dozens of panels, so the search's own scorer fits them.
    """
    train = found.rows[: spec.search_rows or found.classifier.search_rows]
    test = sample(test, cohort.training.strata, found.classifier.search_rows, rng)
    front, panel = np.array([each.mask for each in found.front]), found.chosen.mask
    used = np.logical_or.reduce(front)
    design = cohort.design(train, test, used)
    split = Split(np.arange(len(train)), len(train) + np.arange(len(test)))
    y, priors = design.y[split.test], found.design.priors
    risks = no_columns = np.tile(priors[: design.outputs], (1, len(y), 1))
    if panel.any():
        score = found.classifier.scorer(design, [split], int(rng.integers(2**32)))
        risks = score(front[:, used])

    def judge(metric: Metric, batch: Floats) -> list[float]:
        if sites is None:
            return [*metric.errors(batch, y, priors).tolist()]
        each = (design.outcome.assess(own[None], y, test, priors, metric.name) for own in batch)
        return [replace(assessment, sites=sites[test]).error(metric) for assessment in each]

    outer = judge(design.outcome.metric(spec.metric), risks)
    errors = dict(zip(front.sum(axis=1).tolist(), outer, strict=True))

    features = np.flatnonzero(panel)
    if not 0 < len(features) <= MOST_COLUMNS:
        return errors, {}
    whole = risks[(front == panel).all(axis=1)]
    if len(features) == 1:
        without = no_columns.astype(whole.dtype)
    else:
        without = score(panel[used] & (np.flatnonzero(used) != features[:, None]))
    own, *others = judge(design.outcome.discrimination, np.r_[whole, without])
    return errors, {f: other - own for f, other in zip(features.tolist(), others, strict=True)}
