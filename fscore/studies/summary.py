"""From a study's runs to its tables and comparisons."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import get_args

import numpy as np
import pandas as pd

from fscore.arrays import Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.jobs.plan import versions
from fscore.notes import Note, by_severity
from fscore.outcomes.metric import Metric
from fscore.schema import Record
from fscore.studies import statistics
from fscore.studies.protocols import PROTOCOLS
from fscore.studies.result import (
    MeanConvergence,
    Measure,
    Ranking,
    Spread,
    StudiedDataset,
    StudyResult,
    StudyRun,
    Summary,
)
from fscore.studies.spec import StudyDataset, StudySpec
from fscore.tables.export import write_csv
from fscore.validation.cohort_notes import cohort_notes, search_notes
from fscore.validation.gaps import gap_notes
from fscore.validation.stability import frequency, stability

MOST_CHOSEN = 20
CURVE_POINTS = 101
UNEQUAL = 1.1


class RunOutput(Record):
    """What one run hands to the combining step."""

    row: StudyRun
    sampled: int | None
    """How many training rows were searched, if not all."""
    iterations: list[int]
    evaluations: list[int]
    best_fitness: list[float]


def summarise(study: StudySpec, cohorts: list[Cohort], outputs: list[RunOutput]) -> StudyResult:
    """`outputs` are in run order: by dataset, then run, then contender."""
    width, each = len(study.contenders), len(outputs) // len(cohorts)
    summaries, notes = list[Summary](), list[Note]()
    for place, (dataset, cohort) in enumerate(zip(study.datasets, cohorts, strict=True)):
        own = outputs[place * each : (place + 1) * each]
        summaries += [
            _summary(own[column::width], cohort, baseline=column >= len(study.algorithms))
            for column in range(width)
        ]
        notes += _dataset_notes(study, dataset, cohort, own)
    rows = [output.row for output in outputs]
    measures = [m for m in get_args(Measure) if m != "score" or study.metric != "accuracy"]
    seen = PROTOCOLS[study.protocol].searches_test_rows
    metric = cohorts[0].outcome.metric(study.metric)
    comparisons = (_compare(study, rows, measure, metric) for measure in measures)
    return StudyResult(
        notes=by_severity([*_study_notes(study, summaries), *notes]),
        scored_on="searched_rows" if seen else "untouched_rows",
        datasets=[*map(_studied, study.datasets, cohorts, strict=True)],
        comparisons=list(filter(None, comparisons)),
        summaries=summaries,
        runs=rows,
        spec=study,
        versions=versions(),
    )


def runs_csv(result: StudyResult) -> bytes:
    """A row per run. The panel is a JSON list, since a name may hold any separator."""
    rows = [
        dict(run) | {"features": json.dumps(run.features, ensure_ascii=False)}
        for run in result.runs
    ]
    return write_csv(pd.DataFrame(rows))


def _studied(dataset: StudyDataset, cohort: Cohort) -> StudiedDataset:
    training = cohort.training
    summary = cohort.outcome.summary(training.table, training.rows, training.y)
    return StudiedDataset(
        name=dataset.name,
        sha256=cohort.training.table.profile.sha256,
        rows=len(cohort.training.y),
        candidates=len(cohort.features.kinds),
        classes=summary.get("classes", {}),
        horizon=summary.get("horizon"),
        group=cohort.group,
        left_out={column.name: column.reason for column in cohort.left_out},
        missing_values=cohort.missing_values,
    )


def _summary(outputs: Sequence[RunOutput], cohort: Cohort, baseline: bool) -> Summary:
    rows, names = [output.row for output in outputs], cohort.features.names
    place = {name: column for column, name in enumerate(names)}
    masks = np.zeros((len(rows), len(names)), dtype=bool)
    for mask, row in zip(masks, rows, strict=True):
        mask[[place[name] for name in row.features]] = True
    return Summary(
        dataset=rows[0].dataset,
        algorithm=rows[0].algorithm,
        baseline=baseline,
        scored_on=rows[0].scored_on,
        **{measure: _spread(_values(rows, measure)) for measure in get_args(Measure)},
        kept_ratio=masks.mean(),
        reduction_ratio=1 - masks.mean(),
        stability=stability(masks),
        evaluations=np.mean([row.evaluations for row in rows]),
        most_chosen=dict(islice(frequency(masks, names).items(), MOST_CHOSEN)),
        convergence=_convergence(outputs),
    )


def _values(rows: Sequence[StudyRun], measure: Measure) -> Floats:
    """With NaN for a score that is undefined."""
    return np.array([getattr(row, measure) for row in rows], dtype=float)


def _spread(values: Floats) -> Spread:
    values = values[~np.isnan(values)]
    return Spread(
        mean=values.mean() if len(values) else None,
        sd=values.std(ddof=1) if len(values) > 1 else None,
    )


def spaced(last: int, most: int) -> Ints:
    """Up to `most` evenly spaced iterations, from 0 to the last."""
    return np.unique(np.linspace(0, last, most).round().astype(int))


def _convergence(outputs: Sequence[RunOutput]) -> MeanConvergence:
    shown = spaced(max(output.iterations[-1] for output in outputs), CURVE_POINTS)
    curves = [
        np.take(
            [o.evaluations, o.best_fitness],
            np.searchsorted(o.iterations, shown, "right") - 1,
            axis=1,
        )
        for o in outputs
    ]
    evaluations, best = np.mean(curves, axis=0).tolist()
    return MeanConvergence(iteration=shown.tolist(), evaluations=evaluations, best_fitness=best)


def _compare(
    study: StudySpec, rows: Sequence[StudyRun], measure: Measure, metric: Metric
) -> Ranking | None:
    names = [str(each.label) for each in study.algorithms]
    rises = measure == "accuracy" or (measure == "score" and metric.higher_is_better)
    losses = _values(rows, measure) * (-1 if rises else 1)
    cube = losses.reshape(len(study.datasets), -1, len(study.contenders))[:, :, : len(names)]
    # A split whose test rows hold one class has no score, for any algorithm.
    tables = {
        dataset.name: runs[defined]
        for dataset, runs in zip(study.datasets, cube, strict=True)
        if (defined := ~np.isnan(runs).any(axis=1)).any()
    }
    if not tables:
        return None
    means = np.array([runs.mean(axis=0) for runs in tables.values()])
    blocks = np.vstack([*tables.values()]) if study.pool_runs else means
    best = statistics.winners(means)
    standings = statistics.standings(names, best, blocks)
    return Ranking(
        measure=measure,
        title=_title(study, measure, metric),
        blocks="pooled_runs" if study.pool_runs else "datasets",
        best={name: [*compress(names, row)] for name, row in zip(tables, best, strict=True)},
        standings=standings,
        friedman=statistics.friedman(standings, blocks, "runs" if study.pool_runs else "datasets"),
        wilcoxon=[
            duel
            for dataset, table in {None: means, **tables}.items()
            for duel in statistics.duels(names, table, dataset)
        ],
    )


def _title(study: StudySpec, measure: Measure, metric: Metric) -> str:
    if measure == "size":
        return "Columns in the panel"
    name = metric.title if measure == "score" else measure.capitalize()
    if measure == "fitness" or PROTOCOLS[study.protocol].searches_test_rows:
        return f"{name} on rows that the search saw (optimistic)"
    return f"{name} on untouched test rows"


def _study_notes(study: StudySpec, summaries: Sequence[Summary]) -> Iterator[Note]:
    if PROTOCOLS[study.protocol].searches_test_rows:
        yield Note(
            code="searched_test_rows",
            severity="critical",
            message="Each search chose its panel on the test rows, so these scores overstate how "
            "it would do on new patients. Use the `nested` protocol for that.",
        )
    if study.pool_runs:
        yield Note(
            code="pooled_runs",
            severity="warning",
            message="Ranks are taken within every run. Runs on one table are not independent, so "
            "Friedman's and Nemenyi's p-values come out too small.",
        )
    asked = {
        each.label: np.mean([s.evaluations for s in summaries if s.algorithm == each.label])
        for each in study.algorithms
        if each.iterates
    }
    if asked and max(asked.values()) > UNEQUAL * min(asked.values()):
        yield Note(
            code="unequal_budgets",
            severity="warning",
            message=f"The searches asked for {min(asked.values()):,.0f} to "
            f"{max(asked.values()):,.0f} subsets a run, so some had more chances than others. "
            "For equal budgets, set `budget` and leave out `iterations`.",
        )


def _dataset_notes(
    study: StudySpec, dataset: StudyDataset, cohort: Cohort, outputs: Sequence[RunOutput]
) -> Iterator[Note]:
    rows, job = len(cohort.training.y), study.job(dataset, study.algorithms[0], 1)
    searched = min(output.sampled or rows for output in outputs)
    chosen = Counter(name for output in outputs for name in output.row.features)
    often = np.array([chosen[name] > len(outputs) / 2 for name in cohort.features.kinds])
    searches = [study.job(dataset, each, 1) for each in study.algorithms if each.iterates]
    wide = [note for each in searches for note in search_notes(cohort, each)][:1]
    for note in (*cohort_notes(cohort, job, searched, rows), *gap_notes(cohort, often), *wide):
        if note.code != "positive_class":
            yield note.model_copy(update={"message": f"{dataset.name}: {note.message}"})
