"""What a job answers: the one definition behind Python, the CLI and HTTP."""

from fscore.result.description import (
    MISSING_LEVEL,
    Characteristic,
    ColumnEffect,
    Contrast,
    Counts,
    Population,
    SampleSize,
)
from fscore.result.discovery import Cluster, Discovery
from fscore.result.equation import (
    CategoricalTerm,
    CurveTerm,
    Effect,
    LogisticModel,
    NumericTerm,
    Term,
)
from fscore.result.job import FrontPanel, LeftOut, Prediction, Provenance, Result, Rows, Substitute
from fscore.result.performance import (
    Baseline,
    Comparison,
    Difference,
    Estimate,
    Interval,
    Performance,
    Subgroup,
    Validation,
)
from fscore.result.progress import BestPanel, OnIteration, Point, Stop

__all__ = [
    "MISSING_LEVEL",
    "Baseline",
    "BestPanel",
    "CategoricalTerm",
    "Characteristic",
    "Cluster",
    "ColumnEffect",
    "Comparison",
    "Contrast",
    "Counts",
    "CurveTerm",
    "Difference",
    "Discovery",
    "Effect",
    "Estimate",
    "FrontPanel",
    "Interval",
    "LeftOut",
    "LogisticModel",
    "NumericTerm",
    "OnIteration",
    "Performance",
    "Point",
    "Population",
    "Prediction",
    "Provenance",
    "Result",
    "Rows",
    "SampleSize",
    "Stop",
    "Subgroup",
    "Substitute",
    "Term",
    "Validation",
]
