"""The `discover` method: the findings as a panel, and a model to suit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fscore.methods.base import SearchContext, Step
from fscore.methods.discovery.findings import findings_of
from fscore.methods.discovery.posterior import draw_posterior
from fscore.methods.discovery.sample import Sample
from fscore.methods.ranked import SizeTrials
from fscore.methods.tuning import Tuning
from fscore.scoring.learners import Additive
from fscore.scoring.objective import Found
from fscore.spec import ClassifierField, Discover


def discover(
    context: SearchContext, algorithm: Discover, classifier: ClassifierField
) -> Iterator[Step]:
    """The panel is settled first. Each iteration then tries it on one more split."""
    sample = _sample(context.take(context.training_rows))
    findings = findings_of(sample, draw_posterior(sample, context.rng), algorithm.fdr)
    tuning, panel = Tuning(classifier, context.design), findings.mask
    if not panel.any():
        y, priors = context.design.y, context.design.priors
        context.spend(1)
        error = float(context.metric.errors(np.tile(priors, (1, len(y), 1)), y, priors)[0])
        found = Found(panel, context.settings.alpha * error, error)
        yield Step(
            np.array([found.fitness]), found, tuning.named or Additive(), {}, findings=findings
        )
        return
    context.constraints = replace(context.constraints, required=panel)
    trials = SizeTrials(context, tuning.parts, most=1)
    for split in context.splits:
        trials.add(split, np.flatnonzero(panel))
        predictions, learner_at = tuning.blended(trials)
        step = trials.answer(panel[None], predictions, 0, learner_at(0))
        yield step._replace(rehearse=list, findings=findings)
        if trials.enough:
            return


def _sample(context: SearchContext) -> Sample:
    cohort, rows = context.cohort, context.rows
    values, names = cohort.training.values, cohort.features.names
    patients, sites = cohort.flow.training_patients[rows], 0 * rows
    if context.sites is not None:
        sites = context.sites[rows]
    elif (patients != context.groups).any():  # The groups are centres.
        sites = np.where(cohort.flow.ungrouped[rows], -1, context.groups)
    return Sample(
        context.design,
        np.isnan(values)[rows],
        patients,
        sites,
        values=lambda feature: values[rows, feature],
        is_code=lambda feature: cohort.is_code(names[feature]),
    )
