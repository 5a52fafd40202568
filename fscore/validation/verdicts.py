"""Whether the validated and hold-out scores can be relied on."""

from collections.abc import Iterator

import numpy as np

from fscore.errors import listing
from fscore.notes import Note, warning
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric
from fscore.result import Estimate, Validation
from fscore.validation.intervals import score_interval

UNSTABLE = 0.3
LARGE_DROP = 0.1


def validation_notes(
    validation: Validation, assessment: Assessment, panel: list[str], easy: bool
) -> Iterator[Note]:
    """In an `easy` table, many columns each predict well."""
    if doubt := _like_guessing(validation, assessment):
        message = f"The validated {doubt} Do not rely on it."
        yield Note(code="chance_level", severity="critical", message=message)
    elif doubt := _score_like_guessing(validation, assessment):
        yield warning(
            "imprecise_score",
            f"The validated {doubt} A few extreme outcomes blur it, for the predictions do put "
            "the patients in order clearly better than chance.",
        )
    discrimination = assessment.discrimination
    if (area := validation.metrics[discrimination.name] or 0) >= discrimination.suspect:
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


def later_notes(later: Estimate, assessed: Assessment, expected: Estimate | None) -> Iterator[Note]:
    """Of a later table, beside the score that a model file holds."""
    drops = list(_later_drops(assessed, expected)) if expected else []
    if doubt := _like_guessing(later, assessed):
        # A few rows prove nothing either way, when the expected score is as likely as chance.
        metric = assessed.judged_by
        halfway = metric.score(assessed.chance_error(metric) / 2)
        low, high = later.intervals.get(metric.name, (0, 0))
        hoped = expected and expected.metrics.get(metric.name)
        few = not drops and low <= (hoped or halfway) <= high
        yield Note(
            code="too_few_outcomes" if few else "chance_level",
            severity="warning" if few else "critical",
            message=f"On this table, {doubt} "
            + ("It has too few rows to judge the model." if few else "Do not rely on the model."),
        )
    if drops:
        yield Note(
            code="performance_drop",
            severity="critical",
            message=f"{drops[0]} Check the columns' drift, and fit the model again if it is real.",
        )
    yield from assessed.doubts(later.metrics, "On this table")


def proven_discrimination(estimate: Estimate | None, assessment: Assessment | None) -> float | None:
    """The validated measure of discrimination, if its interval is clear of chance."""
    if not (estimate and assessment):
        return None
    metric = assessment.discrimination
    ends = estimate.intervals.get(metric.name)
    clear = ends and ends[0] > max(0, metric.score(assessment.chance_error(metric)))
    return estimate.metrics[metric.name] if clear else None


def _like_guessing(estimate: Estimate, assessment: Assessment) -> str | None:
    in_order = estimate.intervals.get(assessment.order_figure or "", (0, 0))[0] > 0
    return (
        None if in_order and _lead(assessment) > 0 else _score_like_guessing(estimate, assessment)
    )


def _score_like_guessing(estimate: Estimate, assessment: Assessment) -> str | None:
    metric = assessment.judged_by
    chance = metric.score(assessment.chance_error(metric))
    low, high = estimate.intervals.get(metric.name, (chance, chance))
    if low > chance if metric.higher_is_better else high < chance:
        return None
    return (
        f"{_named(metric)} cannot be told from chance: guessing scores {chance:z.3f}, and the "
        f"interval is {low:z.3f} to {high:z.3f}."
    )


def _named(metric: Metric) -> str:
    """Its title, within a sentence."""
    plain = metric.name in ("balanced_accuracy", "accuracy", "average_precision")
    return metric.title.lower() if plain else metric.title


def _lead(assessment: Assessment) -> float:
    return assessment.chance_error(assessment.judged_by) - assessment.error(assessment.judged_by)


def _drops(held: Assessment, validated: Assessment) -> Iterator[str]:
    for metric in _comparable(held):
        before, after = (metric.score(side.error(metric)) for side in (validated, held))
        lead = validated.chance_error(metric) - validated.error(metric)
        if _is_large(before - after, lead):
            below = before - score_interval(validated, metric)[0]
            above = score_interval(held, metric)[1] - after
            if before - after > np.hypot(below, above):
                yield (
                    f"From validation to hold-out, {_named(metric)} falls from {before:.3f} to "
                    f"{after:.3f}."
                )


def _later_drops(later: Assessment, expected: Estimate) -> Iterator[str]:
    """A file has one metric's interval, so the others' are judged from its number of rows."""
    for metric in _comparable(later):
        before, after = expected.metrics.get(metric.name) or 0, metric.score(later.error(metric))
        if _is_large(before - after, before - metric.score(later.chance_error(metric))):
            above = score_interval(later, metric)[1] - after
            if before - after > above * np.sqrt(1 + len(later.y) / expected.rows):
                yield (
                    f"Since the model was made, {_named(metric)} has fallen from {before:.3f} to "
                    f"{after:.3f}."
                )


def _comparable(assessment: Assessment) -> list[Metric]:
    steady = [metric for metric in assessment.metrics.values() if metric.steady]
    return [m for m in dict.fromkeys([assessment.discrimination, *steady]) if assessment.defines(m)]


def _is_large(fall: float, lead: float) -> bool:
    """Large in itself, or a third of the lead over chance."""
    return bool(fall >= np.clip(lead / 3, LARGE_DROP / 2, LARGE_DROP))
