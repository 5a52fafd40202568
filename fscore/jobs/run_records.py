"""What a job's runs hand to the step that combines them."""

from typing import Self

import numpy as np
from pydantic import ConfigDict

from fscore.arrays import Bools, Floats
from fscore.result import (
    FrontPanel,
    LogisticModel,
    Note,
    Stop,
    Substitute,
    UsedClassifier,
)
from fscore.schema import Record


class Trial(Record):
    """A procedure's panel, and its risks for rows that it has not seen."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    panel: list[int]
    packed: bytes
    """Little-endian float64, rows by classes."""

    @classmethod
    def of(cls, mask: Bools, risks: Floats) -> Self:
        return cls(panel=np.flatnonzero(mask).tolist(), packed=risks.astype("<f8").tobytes())

    def risks(self, classes: int) -> Floats:
        return np.frombuffer(self.packed, "<f8").reshape(-1, classes)


class FinalOutput(Record):
    """Of the run on all rows."""

    features: list[str]
    fitness: float
    search_score: float
    evaluations: int
    scored: int
    stopped_by: Stop
    classifier: UsedClassifier
    searched: int
    front: list[FrontPanel]
    substitutes: dict[str, list[Substitute]]
    model: LogisticModel | None
    holdout: Trial | None
    notes: list[Note]
    easy: bool


class FoldOutput(Record):
    """Of the run on one outer fold's training rows."""

    chosen: Trial
    baselines: dict[str, Trial]
    front: dict[int, float]
    """The outer error of the fold's best panel of each size."""
