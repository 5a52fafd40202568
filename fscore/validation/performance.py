"""Describe how well some rows were predicted: overall, by subgroup, and beside other scores."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Ints
from fscore.cohort.rules import CohortRules
from fscore.outcomes.assessment import Assessment
from fscore.result import MISSING_LEVEL, Comparison, Estimate, Performance, Subgroup
from fscore.tables.table import Table
from fscore.validation.intervals import FEW_BLOCKS, Jackknife


def estimate(jackknife: Jackknife) -> Estimate:
    assessment, intervals = jackknife.assessment, jackknife.intervals()
    metrics = assessment.measures()
    return Estimate(
        rows=len(assessment.y),
        score=metrics[assessment.metric.name],
        interval=intervals.get(assessment.metric.name),
        metrics=metrics,
        intervals=intervals,
        events=int(assessment.risks.cases.sum()) if assessment.risks else None,
    )


def performance_of(
    table: Table, rows: Ints, jackknife: Jackknife, rules: CohortRules
) -> Performance:
    """The jackknife is of these rows of the table."""
    assessment = jackknife.assessment
    subgroups = (
        subgroups_of(assessment, name, *levels_of(table, rows, name, rules))
        for name in rules.subgroups
    )
    comparisons = (
        _comparison(assessment, name, rules.read(table, rows, name, "numeric")[0], rising)
        for name, rising in rules.compare.items()
    )
    return Performance(
        **dict(estimate(jackknife)),
        discrimination=assessment.discrimination.name,
        **assessment.details(),
        subgroups=list(chain.from_iterable(subgroups)),
        compare=list(filter(None, comparisons)),
    )


def levels_of(table: Table, rows: Ints, name: str, rules: CohortRules) -> tuple[Ints, list[str]]:
    """A code for each row, which is -1 for a missing value; and the name of each code."""
    if rules.subgroups.get(name):
        return _quartiles(rules.read(table, rows, name, "numeric")[0])
    values, levels = rules.read(table, rows, name, "categorical")
    return np.nan_to_num(values, nan=-1).astype(np.intp), levels


def subgroups_of(
    assessment: Assessment, name: str, codes: Ints, levels: list[str]
) -> Iterator[Subgroup]:
    for code in np.unique(codes):
        part = estimate(Jackknife(assessment.take(codes == code), blocks=FEW_BLOCKS))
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
    panel, score = (Jackknife(side, {metric, side.metric}) for side in (ours, theirs))
    our_area, their_area = panel.figures[metric.name], score.figures[metric.name]
    if not (gap := panel.difference(score, metric)):
        return None
    return Comparison(
        column=name,
        rows=len(ours.y),
        higher_means_positive=rising,
        metric=metric.name,
        **({"roc_auc": their_area, "panel_roc_auc": our_area} if metric.name == "roc_auc" else {}),
        score=their_area,
        interval=score.intervals()[metric.name],
        panel_score=our_area,
        difference=gap.difference,
        difference_interval=gap.interval,
    )
