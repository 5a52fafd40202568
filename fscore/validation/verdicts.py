"""Whether the validated and hold-out scores can be relied on."""

from collections.abc import Iterator

import numpy as np

from fscore.errors import listing
from fscore.notes import Note
from fscore.outcomes.assessment import Assessment
from fscore.result import Estimate, Validation
from fscore.validation.intervals import score_interval

SUSPECT_PANEL = 0.98
UNSTABLE = 0.3
LARGE_DROP = 0.1


def validation_notes(
    validation: Validation, assessment: Assessment, panel: list[str], easy: bool
) -> Iterator[Note]:
    """In an `easy` table, many columns each predict well."""
    if doubt := _like_guessing(validation, assessment):
        message = f"The validated {doubt} Do not rely on it."
        yield Note(code="chance_level", severity="critical", message=message)
    discrimination = assessment.discrimination
    if (area := validation.metrics[discrimination.name] or 0) >= SUSPECT_PANEL:
        how = "very well, as many of the table's columns do alone" if easy else "suspiciously well"
        yield Note(
            code="easy_table" if easy else "suspicious_panel",
            severity="info" if easy else "warning",
            message=f"The panel predicts {how} ({discrimination.title} {area:.3f}). Check that "
            f"each of its columns is known before the outcome is: {listing(panel)}.",
            columns=panel,
        )
    yield from assessment.doubts(validation.metrics, "In validation")
    if validation.stability is not None and validation.stability < UNSTABLE:
        yield Note(
            code="unstable_panel",
            severity="info",
            message=f"The folds chose different panels (stability {validation.stability:z.2f}), "
            "so other columns would do about as well as these.",
        )


def holdout_notes(
    holdout: Estimate, held: Assessment, validated: Assessment | None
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
    yield from held.doubts(holdout.metrics, "On the hold-out")


def _like_guessing(estimate: Estimate, assessment: Assessment) -> str | None:
    metric = assessment.metric
    chance = metric.score(assessment.chance_error(metric))
    low, high = estimate.interval or (chance, chance)
    if low > chance if metric.higher_is_better else high < chance:
        return None
    return (
        f"{metric.name} cannot be told from chance: guessing scores {chance:.3f}, and the "
        f"interval is {low:.3f} to {high:.3f}."
    )


def _lead(assessment: Assessment) -> float:
    return assessment.chance_error(assessment.metric) - assessment.error(assessment.metric)


def _drops(held: Assessment, validated: Assessment) -> Iterator[str]:
    """Falls that are large, or a third of the lead over chance, and beyond both intervals."""
    steady = [metric for metric in held.metrics.values() if metric.steady]
    for metric in dict.fromkeys([held.discrimination, *steady]):
        before, after = (metric.score(side.error(metric)) for side in (validated, held))
        lead = validated.chance_error(metric) - validated.error(metric)
        if before - after < np.clip(lead / 3, LARGE_DROP / 2, LARGE_DROP):
            continue
        below = before - score_interval(validated, metric)[0]
        above = score_interval(held, metric)[1] - after
        if before - after > np.hypot(below, above):
            yield (
                f"From validation to hold-out, {metric.name} falls from {before:.3f} to "
                f"{after:.3f}."
            )
