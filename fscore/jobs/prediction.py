"""Apply a model to another table, as queued work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fscore.jobs.plan import Combined
from fscore.models.model import Model
from fscore.result import OnIteration, Prediction
from fscore.tables.export import write_csv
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


def risks_csv(risks: pd.DataFrame, prediction: Prediction) -> bytes:
    """What `Model.apply` gives, between each row's number and the model's hash."""
    numbered = pd.DataFrame({"row": np.arange(1, len(risks) + 1)})
    frame = pd.concat([numbered, risks.reset_index(drop=True)], axis=1)
    return write_csv(frame.assign(model_sha256=prediction.model_sha256))
