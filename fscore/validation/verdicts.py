"""Whether the validated and hold-out scores can be relied on."""

from collections.abc import Iterator

import numpy as np

from fscore.outcomes.classification.metrics import score_of
from fscore.outcomes.classification.performance import Predicted
from fscore.result import Estimate, Note, Validation
from fscore.spec import Metric
from fscore.tables.lookup import listing
from fscore.validation.intervals import chance_error, score_interval

SUSPECT_PANEL = 0.98
UNSTABLE = 0.3
LARGE_DROP = 0.1
SLOPES = (0.7, 1.5)
_STEADY: tuple[Metric, ...] = ("roc_auc", "balanced_accuracy")
"""Unlike the other metrics, these do not move with the prevalence."""


def validation_notes(
    validation: Validation, predicted: Predicted, panel: list[str], easy: bool
) -> Iterator[Note]:
    """In an `easy` table, many columns each predict well."""
    if doubt := _like_guessing(validation, predicted):
        message = f"The validated {doubt} Do not rely on it."
        yield Note(code="chance_level", severity="critical", message=message)
    if (area := validation.metrics["roc_auc"] or 0) >= SUSPECT_PANEL:
        how = "very well, as many of the table's columns do alone" if easy else "suspiciously well"
        yield Note(
            code="easy_table" if easy else "suspicious_panel",
            severity="info" if easy else "warning",
            message=f"The panel predicts {how} (ROC AUC {area:.3f}). Check that each of its "
            f"columns is known before the outcome is: {listing(panel)}.",
            columns=panel,
        )
    yield from _risk_notes(validation, predicted, "In validation")
    if validation.stability is not None and validation.stability < UNSTABLE:
        yield Note(
            code="unstable_panel",
            severity="info",
            message=f"The folds chose different panels (stability {validation.stability:z.2f}), "
            "so other columns would do about as well as these.",
        )


def holdout_notes(
    holdout: Estimate, held: Predicted, validated: Predicted | None
) -> Iterator[Note]:
    if doubt := _like_guessing(holdout, held):
        # A few rows prove nothing either way, when they score much as the validation did.
        agrees = validated and _lead(held) > 2 / 3 * _lead(validated) > 0
        yield Note(
            code="holdout_too_small" if agrees else "holdout_chance_level",
            severity="warning" if agrees else "critical",
            message=f"The hold-out's {doubt} "
            + ("It has too few rows to confirm the panel." if agrees else "Do not use the panel."),
        )
    if validated and (drop := next(_drops(held, validated), None)):
        yield Note(
            code="holdout_drop",
            severity="critical",
            message=f"{drop} The hold-out's patients differ from the others, or a column leaks in "
            "training. Expect the hold-out's score on new patients.",
        )
    yield from _risk_notes(holdout, held, "On the hold-out")


def _like_guessing(estimate: Estimate, predicted: Predicted) -> str | None:
    metric = predicted.metric
    chance = score_of(metric, chance_error(predicted, metric))
    low, high = estimate.interval or (chance, chance)
    if high < chance if metric == "brier" else low > chance:
        return None
    return (
        f"{metric} cannot be told from chance: guessing scores {chance:.3f}, and the interval is "
        f"{low:.3f} to {high:.3f}."
    )


def _lead(predicted: Predicted) -> float:
    return chance_error(predicted, predicted.metric) - predicted.error(predicted.metric)


def _drops(held: Predicted, validated: Predicted) -> Iterator[str]:
    """Falls that are large, or a third of the lead over chance, and beyond both intervals."""
    for metric in _STEADY:
        before, after = (score_of(metric, side.error(metric)) for side in (validated, held))
        lead = chance_error(validated, metric) - validated.error(metric)
        if before - after < np.clip(lead / 3, LARGE_DROP / 2, LARGE_DROP):
            continue
        below = before - score_interval(validated, metric)[0]
        above = score_interval(held, metric)[1] - after
        if before - after > np.hypot(below, above):
            yield f"From validation to hold-out, {metric} falls from {before:.3f} to {after:.3f}."


def _risk_notes(estimate: Estimate, predicted: Predicted, where: str) -> Iterator[Note]:
    brier, constant = predicted.error("brier"), chance_error(predicted, "brier")
    if brier >= constant:
        yield Note(
            code="risks_uninformative",
            severity="warning",
            message=f"{where}, the risks are no better than giving everyone the prevalence: their "
            f"Brier score is {brier:.3f}, against {constant:.3f}. Do not read them as risks.",
        )
    slope = estimate.metrics.get("calibration_slope")
    if slope is None or SLOPES[0] <= slope <= SLOPES[1]:
        return
    if abs(slope - 1) > 2 * predicted.slope_error():
        yield Note(
            code="miscalibrated",
            severity="warning",
            message=f"{where}, the calibration slope is {slope:z.2f} where 1 is right, so the "
            f"risks are too {'extreme' if slope < 1 else 'timid'}. Recalibrate them before use.",
        )
