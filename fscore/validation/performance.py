"""Describe how well some rows were predicted: overall, by subgroup, and beside other scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fscore.arrays import Floats, Ints
from fscore.cohort.cohort import Cohort, Patients
from fscore.outcomes.classification.metrics import score_of
from fscore.outcomes.classification.performance import Predicted
from fscore.result import Comparison, Estimate, Performance, Subgroup
from fscore.spec import Spec
from fscore.validation.intervals import difference_interval, score_interval

MAX_NUMERIC_LEVELS = 10
"""A subgroup column of measurements with more values than this is cut at its quartiles."""
MISSING_LEVEL = "(missing)"


def estimate(predicted: Predicted) -> Estimate:
    metrics = predicted.metrics()
    score = metrics[predicted.metric]
    interval = None if score is None else score_interval(predicted, predicted.metric)
    return Estimate(rows=len(predicted.y), score=score, interval=interval, metrics=metrics)


def performance(
    predicted: Predicted, patients: Patients, cohort: Cohort, spec: Spec
) -> Performance:
    return Performance(
        **dict(estimate(predicted)),
        confusion_matrix=predicted.confusion(slice(1)).tolist(),
        curves=predicted.curves(),
        subgroups=[
            subgroup
            for name in spec.subgroups
            for subgroup in _subgroups(predicted, patients, cohort, name)
        ],
        compare=[
            c for name in spec.compare if (c := _comparison(predicted, patients, cohort, name))
        ],
    )


def _subgroups(
    predicted: Predicted, patients: Patients, cohort: Cohort, name: str
) -> Iterator[Subgroup]:
    column = cohort.header.find(name, "subgroups")
    if column.distinct > MAX_NUMERIC_LEVELS and cohort.is_measured(column.name):
        codes, levels = _quartiles(cohort.read(patients, name, "numeric")[0])
    else:
        values, levels = cohort.read(patients, name, "categorical")
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    for code in np.unique(codes):
        part = estimate(predicted.take(codes == code))
        yield Subgroup(column=column.name, level=[*levels, MISSING_LEVEL][code], **dict(part))


def _quartiles(values: Floats) -> tuple[Ints, list[str]]:
    series = pd.Series(values)
    cuts = series.quantile([0.25, 0.5, 0.75], interpolation="lower").dropna().unique()
    codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    spans = series.groupby(codes).agg(["min", "max"]).reindex(range(len(cuts) + 1))
    return codes, [f"{low:g} to {high:g}" for low, high in spans.to_numpy()]


def _as_risks(predicted: Predicted, values: Floats) -> Predicted:
    ranks = rankdata(values) / len(values)
    return replace(predicted, risks=np.column_stack([1 - ranks, ranks])[None], crossed=0)


def _comparison(
    predicted: Predicted, patients: Patients, cohort: Cohort, name: str
) -> Comparison | None:
    """None unless the score has values in both classes."""
    training = cohort.training
    learned, values = (cohort.read(side, name, "numeric")[0] for side in (training, patients))
    known, scored = ~np.isnan(learned), ~np.isnan(values)
    ours = predicted.take(scored)
    if not ours.mixed or len(np.unique(training.y[known])) < 2:
        return None
    ranks = rankdata(learned[known])
    rising = bool(ranks[training.y[known] == 1].mean() >= ranks.mean())
    theirs = _as_risks(ours, values[scored] if rising else -values[scored])
    our_area, their_area = (score_of("roc_auc", side.error("roc_auc")) for side in (ours, theirs))
    return Comparison(
        column=name,
        rows=len(ours.y),
        higher_means_positive=rising,
        roc_auc=their_area,
        interval=score_interval(theirs, "roc_auc"),
        panel_roc_auc=our_area,
        difference=our_area - their_area,
        difference_interval=difference_interval(ours, theirs, "roc_auc"),
    )
