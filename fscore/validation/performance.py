"""Describe how well some rows were predicted: overall, by subgroup, and beside other scores."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Ints
from fscore.cohort.cohort import Cohort, Patients
from fscore.cohort.rules import CohortRules
from fscore.outcomes.assessment import Assessment
from fscore.result import Comparison, Estimate, Performance, Subgroup
from fscore.spec import Spec
from fscore.tables.table import Table
from fscore.validation.intervals import difference_interval, score_interval

MISSING_LEVEL = "(missing)"


def estimate(assessment: Assessment) -> Estimate:
    metrics = assessment.measures()
    score = metrics[assessment.metric.name]
    interval = None if score is None else score_interval(assessment, assessment.metric)
    return Estimate(rows=len(assessment.y), score=score, interval=interval, metrics=metrics)


def performance(
    assessment: Assessment, patients: Patients, cohort: Cohort, spec: Spec
) -> Performance:
    return performance_in(patients.table, patients.rows, assessment, cohort.rules(spec))


def performance_in(
    table: Table, rows: Ints, assessment: Assessment, rules: CohortRules
) -> Performance:
    """`assessment` is of these rows of the table."""
    subgroups = (
        _subgroups(assessment, name, *_levels(table, rows, name, rules)) for name in rules.subgroups
    )
    comparisons = (
        _comparison(assessment, name, rules.read(table, rows, name, "numeric")[0], rising)
        for name, rising in rules.compare.items()
    )
    return Performance(
        **dict(estimate(assessment)),
        **assessment.details(),
        subgroups=list(chain.from_iterable(subgroups)),
        compare=list(filter(None, comparisons)),
    )


def _levels(table: Table, rows: Ints, name: str, rules: CohortRules) -> tuple[Ints, list[str]]:
    if rules.subgroups[name]:
        return _quartiles(rules.read(table, rows, name, "numeric")[0])
    values, levels = rules.read(table, rows, name, "categorical")
    return np.nan_to_num(values, nan=-1).astype(np.intp), levels


def _subgroups(
    assessment: Assessment, name: str, codes: Ints, levels: list[str]
) -> Iterator[Subgroup]:
    for code in np.unique(codes):
        part = estimate(assessment.take(codes == code))
        yield Subgroup(column=name, level=[*levels, MISSING_LEVEL][code], **dict(part))


def _quartiles(values: Floats) -> tuple[Ints, list[str]]:
    series = pd.Series(values)
    cuts = series.quantile([0.25, 0.5, 0.75], interpolation="lower").dropna().unique()
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    spans = series.groupby(codes).agg(["min", "max"]).reindex(range(len(cuts) + 1))
    return codes, [f"{low:g} to {high:g}" for low, high in spans.to_numpy()]


def _comparison(
    assessment: Assessment, name: str, values: Floats, rising: bool
) -> Comparison | None:
    """None unless the score has values in more than one stratum."""
    ours = assessment.take(scored := ~np.isnan(values))
    if not ours.mixed:
        return None
    theirs = ours.of_marker(values[scored] if rising else -values[scored])
    metric = assessment.discrimination
    our_area, their_area = (metric.score(side.error(metric)) for side in (ours, theirs))
    return Comparison(
        column=name,
        rows=len(ours.y),
        higher_means_positive=rising,
        metric=metric.name,
        **({"roc_auc": their_area, "panel_roc_auc": our_area} if metric.name == "roc_auc" else {}),
        score=their_area,
        interval=score_interval(theirs, metric),
        panel_score=our_area,
        difference=our_area - their_area,
        difference_interval=difference_interval(ours, theirs, metric),
    )
