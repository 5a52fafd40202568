"""Which kind of outcome a spec's target is."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from fscore.outcomes.classification.calibration import PlattScaling
from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.classification.target import ClassTarget
from fscore.outcomes.regression.calibration import AmountScaling
from fscore.outcomes.regression.outcome import Regression
from fscore.outcomes.regression.target import AmountTarget, is_continuous
from fscore.outcomes.survival.calibration import HazardScaling
from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.target import SurvivalTarget
from fscore.outcomes.target import Target
from fscore.schema import Value
from fscore.tables.profile import Column

AnyOutcome = Annotated[Classification | Regression | Survival, Field(discriminator="task")]
AnyCalibration = Annotated[
    PlattScaling | AmountScaling | HazardScaling, Field(discriminator="kind")
]
"""What a model file can hold."""


def target_of(
    column: Column,
    *,
    positive_label: Sequence[Value] | None = None,
    missing: Mapping[str, Sequence[Value]] | None = None,
    dropped: Sequence[Value] = (),
    declared_kind: str | None = None,
    time: Column | None = None,
    competing: Sequence[Value] | None = None,
    horizon: float | None = None,
) -> Target:
    """It is not yet checked, so the column may be unfit to train on, as a later table's may be."""
    shared: dict[str, Any] = {
        "column": column,
        "positive_label": positive_label,
        "missing": missing or {},
        "dropped": dropped,
        "declared_kind": declared_kind,
    }
    if time:
        return SurvivalTarget(**shared, time=time, competing=competing, horizon=horizon)
    numeric = declared_kind == "numeric" if declared_kind else is_continuous(column)
    return AmountTarget(**shared) if numeric and not positive_label else ClassTarget(**shared)
