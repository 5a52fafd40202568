"""Apply a model to another table, as queued work."""

from collections.abc import Sequence
from dataclasses import dataclass

from fscore.jobs.exports import risks_csv
from fscore.jobs.plan import Combined
from fscore.models.model import Model
from fscore.result import OnIteration, Prediction
from fscore.tables.limits import Limits
from fscore.tables.profile import ReadOptions


@dataclass(frozen=True)
class PredictionPlan:
    """Follows `fscore.jobs.plan.Plan`, with one run. `source` is the table's original bytes."""

    model: Model
    source: bytes
    options: ReadOptions | None = None
    limits: Limits | None = None

    @property
    def labels(self) -> list[str]:
        return ["predict"]

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        """A line of JSON, and then the CSV."""
        risks, prediction = self.model.apply(self.source, self.options, self.limits)
        return prediction.model_dump_json().encode() + b"\n" + risks_csv(risks, prediction)

    def combine(self, outputs: Sequence[bytes]) -> Combined[Prediction]:
        prediction, _, rows = outputs[0].partition(b"\n")
        return Combined(Prediction.model_validate_json(prediction), rows)
