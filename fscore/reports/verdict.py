"""The verdict that opens a job's report: the questions that a committee asks, each answered."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from fscore.outcomes.risks.risks import GOOD_SLOPES
from fscore.reports.formatting import METRICS, count, figure, num, span
from fscore.reports.masking import rows
from fscore.result import Estimate, Performance, Result

SMALL_LOSS = 0.02
"""Of discrimination: a fair price for a much smaller panel."""
EVENTS_PER_PARAMETER = 10
OFF_LEVEL = 0.1
"""In log-odds."""

Standing = Literal["good", "doubt", "bad"]


class Finding(NamedTuple):
    standing: Standing
    topic: str
    text: str


class Verdict(NamedTuple):
    standing: Standing
    headline: str
    findings: list[Finding]


def verdict(result: Result) -> Verdict:
    if not result.features:
        return Verdict("bad", "No single column has enough evidence", [])
    lead = result.leading
    guesses = any(note.code == "chance_level" for note in result.notes)
    checks = (
        _calibration(None if guesses else lead),
        _selection(result),
        _size(result),
        _testing(result),
    )
    findings = [finding for check in checks for finding in check]
    severities = [note.severity for note in result.notes]
    if "critical" in severities:
        return Verdict("bad", "Do not use this panel as it stands", findings)
    if not lead:
        return Verdict("bad", "Nothing shows yet that this panel works", findings)
    if doubts := severities.count("warning") + sum(f.standing != "good" for f in findings):
        headline = f"It predicts better than chance, with {count(doubts, 'reservation')}"
        return Verdict("doubt", headline, findings)
    return Verdict("good", "It predicts better than chance, and passed every check", findings)


def _calibration(lead: Performance | None) -> Iterator[Finding]:
    if not lead or not (ends := lead.intervals.get("calibration_slope")):
        return
    (low, high), (least, most) = ends, GOOD_SLOPES
    slope = lead.metrics["calibration_slope"] or 0
    standing: Standing = "doubt"
    if not least <= slope <= most and not low <= 1 <= high:
        text = f"The predictions are too {'extreme' if slope < 1 else 'moderate'}"
    elif _is_off_level(lead):
        too = "low" if lead.intervals["calibration_intercept"][0] > 0 else "high"
        text = f"The risks are too {too} on average"
    elif low < least or high > most:
        text = "It is not certain that the predictions mean what they say"
    else:
        standing, text = "good", "The predictions mean about what they say"
    yield Finding(standing, "Calibration", f"{text} (slope {num(slope, 2)}; {span(ends, '', 2)}).")


def _is_off_level(estimate: Estimate) -> bool:
    low, high = estimate.intervals.get("calibration_intercept", (0, 0))
    return low > OFF_LEVEL or high < -OFF_LEVEL


def _selection(result: Result) -> Iterator[Finding]:
    if not (validation := result.validation):
        return
    name = validation.discrimination
    if not (gap := validation.baselines["all_features"].differences.get(name)):
        return
    low, high = gap.interval
    how = "does better than" if low > 0 else "cannot be told from"
    how = "does worse than" if high < 0 else how
    how = "is close to" if high < 0 and gap.difference > -SMALL_LOSS else how
    yield Finding(
        "doubt" if high < 0 and gap.difference <= -SMALL_LOSS else "good",
        "Selection",
        f"The panel {how} a model of all {count(len(result.candidates), 'candidate')} "
        f"({METRICS[name][0]} {gap.difference:+z.3f}; {span(gap.interval)}).",
    )


def _size(result: Result) -> Iterator[Finding]:
    if (size := result.sample_size) and size.minimum:
        enough = size.patients >= size.minimum
        yield Finding(
            "good" if enough else "doubt",
            "Sample size",
            f"The {rows(size.patients, 'patient')} are {'enough' if enough else 'too few'}: "
            f"Riley's criteria ask for {size.minimum:,}.",
        )
    elif size and size.events_per_parameter is not None:
        enough = size.events_per_parameter >= EVENTS_PER_PARAMETER
        yield Finding(
            "good" if enough else "doubt",
            "Sample size",
            f"The rarest class has {'at least' if enough else 'fewer than'} "
            f"{EVENTS_PER_PARAMETER} patients for each candidate parameter.",
        )


def _testing(result: Result) -> Iterator[Finding]:
    validation, holdout, topic = result.validation, result.holdout, "Other patients"
    if validation and validation.sites:
        sites = validation.sites
        text = f"Each of {count(len(sites), 'site')} was predicted from the others."
        # One interval in twenty misses by chance.
        if (off := sum(map(_is_off_level, sites))) > len(sites) / 10:
            yield Finding(
                "doubt", topic, f"{text} At {off}, the risks were clearly too high or low."
            )
        else:
            yield Finding("good", topic, text)
    if holdout:
        name = holdout.discrimination
        doubted = any(note.code.startswith("holdout") for note in result.notes)
        yield Finding(
            "bad" if result.holdout_failed else "doubt" if doubted else "good",
            topic,
            f"On {rows(holdout.rows, 'hold-out row')}, {METRICS[name][0]} was "
            f"{figure(holdout.metrics[name], name)}.",
        )
    elif validation and not validation.sites:
        text = "It was tested only within this table, and not in another hospital or period."
        yield Finding("doubt", topic, text)
