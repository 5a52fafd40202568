"""Apply a finished job's model to another table."""

from collections.abc import Sequence

import numpy as np

from fscore.jobs.exports import rows_csv
from fscore.jobs.job import JobPlan
from fscore.jobs.plan import Combined
from fscore.jobs.spec_checks import check_prediction
from fscore.notes import by_severity
from fscore.result import OnIteration, Prediction, Result
from fscore.tables.table import Table
from fscore.threads import single_threaded
from fscore.validation.cohort_notes import new_table_notes


class PredictionPlan:
    """Follows `fscore.jobs.plan.Plan`, with one run that refits the final model and applies it."""

    def __init__(self, result: Result, table: Table, holdout: Table | None, new: Table) -> None:
        check_prediction(result, new.profile)
        self._result, self._new = result, new
        # Version 0.1.0 inferred nothing from the values, and its models must come out the same.
        inspect = result.provenance.versions["fscore-service"] != "0.1.0"
        self._job = JobPlan(result.provenance.spec, table, holdout, inspect=inspect)
        self._mask = self._job.mask(result.features)
        self._panel = self._job.cohort.features.keep(self._mask)

    @property
    def labels(self) -> list[str]:
        return ["predict"]

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        cohort, rows = self._job.cohort, np.arange(self._new.profile.rows)
        values = self._panel.read(self._new, rows)
        with single_threaded():
            risks = self._job.final_model(self._mask, self._result.classifier).risks(values)
        columns = cohort.outcome.predicted_columns(risks, cohort.priors, self._result.metric)
        return rows_csv(self._new, rows, cohort.group, columns)

    def combine(self, outputs: Sequence[bytes]) -> Combined[Prediction]:
        prediction = Prediction(
            rows=self._new.profile.rows,
            classes=list(self._result.classes),
            threshold=self._result.threshold,
            notes=by_severity(new_table_notes(self._new, self._panel)),
        )
        return Combined(prediction, outputs[0])
