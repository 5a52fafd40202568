"""Which kind of outcome a spec's target is."""

from collections.abc import Sequence

from fscore.outcomes.base import Target
from fscore.outcomes.classification.calibration import PlattScaling
from fscore.outcomes.classification.outcome import Classification
from fscore.outcomes.classification.target import ClassTarget
from fscore.schema import Value
from fscore.tables.profile import Column

AnyOutcome = Classification
AnyCalibration = PlattScaling
"""What a model file can hold."""


def target_of(
    column: Column,
    positive_label: Sequence[Value] | None,
    missing_values: Sequence[Value] | None,
    declared_kind: str | None,
    *,
    check: bool = True,
) -> Target:
    """Without `check`, the column may be unfit to train on, as a later table's may be."""
    target = ClassTarget(column, positive_label, missing_values, declared_kind)
    if check:
        target.check()
    return target
