"""Evaluate a stored model on a later table: its performance there, and the table's drift."""

from collections.abc import Iterator, Sequence

import numpy as np

from fscore.arrays import Floats, Targets
from fscore.cohort.later import LaterTable
from fscore.errors import listing
from fscore.jobs.plan import Combined
from fscore.models.evaluation import Drift, EvaluatedRows, Evaluation
from fscore.models.inputs.drift import MOVED_Z, column_drift, number_drift
from fscore.models.model import Model
from fscore.notes import Note, by_severity, warning
from fscore.result import OnIteration, Performance
from fscore.tables.limits import Limits
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_cells_and_table, with_defaults
from fscore.tables.sources import Source
from fscore.threads import single_threaded
from fscore.validation.intervals import Jackknife
from fscore.validation.performance import performance_of
from fscore.validation.verdicts import later_notes

OFF_LEVEL_ODDS = 1.5


class EvaluationPlan:
    """Follows `fscore.jobs.plan.Plan`, with one run."""

    def __init__(
        self,
        model: Model,
        source: Source,
        options: ReadOptions | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._model, self._source = model, source
        self._options, self._limits = with_defaults(options, limits)

    @property
    def labels(self) -> list[str]:
        return ["evaluate"]

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        return self.evaluate().model_dump_json().encode()

    def combine(self, outputs: Sequence[bytes]) -> Combined[Evaluation]:
        return Combined(Evaluation.model_validate_json(outputs[0]), None)

    def evaluate(self) -> Evaluation:
        model, file = self._model, self._model.file
        grid, table = read_cells_and_table(self._source, self._options, self._limits, model.reader)
        batch = model.reader.read_grid(grid)
        later = LaterTable(table, file.outcome, file.cohort)
        batch = batch.take(later.kept)
        scored = np.flatnonzero(later.kept)[~batch.refused]
        labelled = later.labelled[scored]
        rows, notes = scored[labelled], [*later.notes(), *batch.notes]
        expected = file.validation or file.holdout
        performance, group, patients = None, None, np.arange(0)
        with single_threaded():
            predictions = file.fitted.predict(batch.values[~batch.refused])
            if len(rows):
                y: Targets = file.outcome.read(table, rows)
                group, patients = later.patients(file.group, rows, file.outcome.strata(y))
                assessed = file.outcome.assess(
                    predictions[None, labelled], y, patients, file.priors, file.metric
                ).flagged_above(file.fitted.threshold)
                if assessed.mixed:
                    rules = file.cohort.within(table)
                    performance = performance_of(table, rows, Jackknife(assessed), rules)
                    notes += later_notes(performance, assessed, expected)
                    notes += _level_notes(performance, len(np.unique(patients)))
                else:
                    message = "All rows have one outcome, so performance cannot be measured."
                    notes.append(warning("one_outcome", message, file.outcome.name))
        drift = list(map(column_drift, file.columns, batch.values.T, strict=True))
        risk_drift = self._risk_drift(predictions)
        return Evaluation(
            model_sha256=model.sha256,
            sha256=table.profile.sha256,
            target=file.outcome.name,
            time=next(iter(file.outcome.columns[1:]), None),
            metric=file.metric,
            **file.outcome.heading,
            threshold=file.threshold,
            group=group,
            rows=EvaluatedRows(
                total=table.profile.rows,
                dropped=int((~later.kept).sum()),
                without_risk=int(batch.refused.sum()),
                without_outcome=int((~labelled).sum()),
                evaluated=len(rows),
                patients=len(np.unique(patients)),
            ),
            performance=performance,
            validated=expected,
            drift=drift,
            risk_drift=risk_drift,
            notes=by_severity([*notes, *_drift_notes(drift, risk_drift, file.outcome.quantity)]),
        )

    def _risk_drift(self, predictions: Floats) -> list[Drift]:
        file = self._model.file
        if not len(predictions):
            return []
        return [
            number_drift(name, file.predictions[at], predictions[:, at])
            for name, at in file.outcome.shown_outputs.items()
        ]


def _level_notes(performance: Performance, patients: int) -> Iterator[Note]:
    """A change of prevalence leaves the score as it was, and makes every risk wrong."""
    risk, rate = (performance.metrics.get(name) for name in ("mean_risk", "observed_rate"))
    if not (risk and rate and risk < 1):
        return
    odds_ratio = risk * (1 - rate) / (rate * (1 - risk))
    clear = abs(risk - rate) > MOVED_Z * np.sqrt(risk * (1 - risk) / patients)
    if clear and max(odds_ratio, 1 / odds_ratio) >= OFF_LEVEL_ODDS:
        yield warning(
            "risks_off_level",
            f"The mean risk is {risk:.1%}, but {rate:.1%} of the rows are cases, so the risks are "
            f"too {'high' if risk > rate else 'low'}. Fit the model again on recent rows.",
        )


def _drift_notes(columns: list[Drift], risks: list[Drift], quantity: str) -> Iterator[Note]:
    """Shifted columns have their note from the batch."""
    # Later rows have later dates.
    if moved := [d.name for d in columns if d.status == "moved" and d.kind != "date"]:
        message = f"These columns have clearly changed since training: {listing(moved)}."
        yield warning("columns_moved", message, *moved)
    if any(drift.status != "stable" for drift in risks):
        yield warning(
            "risks_moved",
            f"The {quantity}s are spread differently than in training, so the patients or their "
            "data have changed.",
        )
