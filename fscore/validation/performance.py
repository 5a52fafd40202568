"""Describe how well some rows were assessment: overall, by subgroup, and beside other scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fscore.arrays import Floats, Ints
from fscore.cohort.cohort import Cohort, Patients
from fscore.outcomes.assessment import Assessment
from fscore.result import Comparison, Estimate, Performance, Subgroup
from fscore.spec import Spec
from fscore.validation.intervals import difference_interval, score_interval

MAX_NUMERIC_LEVELS = 10
"""A subgroup column of measurements with more values than this is cut at its quartiles."""
MISSING_LEVEL = "(missing)"


def estimate(assessment: Assessment) -> Estimate:
    metrics = assessment.measures()
    score = metrics[assessment.metric.name]
    interval = None if score is None else score_interval(assessment, assessment.metric)
    return Estimate(rows=len(assessment.y), score=score, interval=interval, metrics=metrics)


def performance(
    assessment: Assessment, patients: Patients, cohort: Cohort, spec: Spec
) -> Performance:
    return Performance(
        **dict(estimate(assessment)),
        **assessment.details(),
        subgroups=[
            subgroup
            for name in spec.subgroups
            for subgroup in _subgroups(assessment, patients, cohort, name)
        ],
        compare=[
            c for name in spec.compare if (c := _comparison(assessment, patients, cohort, name))
        ],
    )


def _subgroups(
    assessment: Assessment, patients: Patients, cohort: Cohort, name: str
) -> Iterator[Subgroup]:
    column = cohort.header.find(name, "subgroups")
    if column.distinct > MAX_NUMERIC_LEVELS and cohort.is_measured(column.name):
        codes, levels = _quartiles(cohort.read(patients, name, "numeric")[0])
    else:
        values, levels = cohort.read(patients, name, "categorical")
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    for code in np.unique(codes):
        part = estimate(assessment.take(codes == code))
        yield Subgroup(column=column.name, level=[*levels, MISSING_LEVEL][code], **dict(part))


def _quartiles(values: Floats) -> tuple[Ints, list[str]]:
    series = pd.Series(values)
    cuts = series.quantile([0.25, 0.5, 0.75], interpolation="lower").dropna().unique()
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    spans = series.groupby(codes).agg(["min", "max"]).reindex(range(len(cuts) + 1))
    return codes, [f"{low:g} to {high:g}" for low, high in spans.to_numpy()]


def _comparison(
    assessment: Assessment, patients: Patients, cohort: Cohort, name: str
) -> Comparison | None:
    """None unless the score has values in more than one stratum."""
    training = cohort.training
    learned, values = (cohort.read(side, name, "numeric")[0] for side in (training, patients))
    known, scored = ~np.isnan(learned), ~np.isnan(values)
    ours = assessment.take(scored)
    if not ours.mixed or len(np.unique(strata := training.strata[known])) < 2:
        return None
    ranks = rankdata(learned[known])
    rising = bool(ranks[strata == strata.max()].mean() >= ranks.mean())
    theirs = ours.of_marker(values[scored] if rising else -values[scored])
    metric = assessment.discrimination
    our_area, their_area = (metric.score(side.error(metric)) for side in (ours, theirs))
    return Comparison(
        column=name,
        rows=len(ours.y),
        higher_means_positive=rising,
        roc_auc=their_area,
        interval=score_interval(theirs, metric),
        panel_roc_auc=our_area,
        difference=our_area - their_area,
        difference_interval=difference_interval(ours, theirs, metric),
    )
