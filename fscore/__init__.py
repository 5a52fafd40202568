"""Feature selection for patient tables: small panels, and scores that hold on new patients.

The public names load on first use, so importing the package loads no numeric library.
"""

lazy from fscore.api import evaluate, fit, select, study, warm
lazy from fscore.errors import InputError, ScoringWarning
lazy from fscore.models.evaluation import Evaluation
lazy from fscore.models.model import Model, load_model
lazy from fscore.result import Result
lazy from fscore.selector import (
    FeatureSelector,
    RegressionSelector,
    SelectionWarning,
    SurvivalSelector,
)
lazy from fscore.spec import Spec
lazy from fscore.studies.result import StudyResult
lazy from fscore.studies.spec import StudySpec
lazy from fscore.tables.profile import ReadOptions

__all__ = [
    "Evaluation",
    "FeatureSelector",
    "InputError",
    "Model",
    "ReadOptions",
    "RegressionSelector",
    "Result",
    "ScoringWarning",
    "SelectionWarning",
    "Spec",
    "StudyResult",
    "StudySpec",
    "SurvivalSelector",
    "evaluate",
    "fit",
    "load_model",
    "select",
    "study",
    "warm",
]
