"""A result's figures as text that shows no count of 1 to 4 patients, or the way to one."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from fscore.description.small_counts import FEWEST, hidden_cells, hidden_parts, is_small
from fscore.notes import Note
from fscore.reports.formatting import count, figure, num, pct, significant, span
from fscore.result import Estimate, Performance, Subgroup

SMALL, HIDDEN = f"<{FEWEST}", "*"
WITHHELD = ["(withheld)"]
"""In place of a spec's values that could identify a patient."""
_TN, _FP, _FN, _TP = range(4)
_RATES = {
    "sensitivity": (_TP, _FN),
    "specificity": (_TN, _FP),
    "ppv": (_TP, _FP),
    "npv": (_TN, _FN),
}
_OF_CALLS = {*_RATES, "balanced_accuracy", "accuracy", "f1", "mcc"}
_OF_CASES = {"observed_rate", "calibration_intercept"}
_MEANS = {"mean_risk", "mean_prediction", "observed_mean", "mae"}
COUNTED = {*_OF_CASES, *_MEANS, "sensitivity", "specificity"}
"""The figures of a subgroup from which a count follows, or the mean of a few other patients."""
_FEW_IN_TEXT = re.compile(
    r"(?<![\w,.'])[1-4](?=(?: of [\d,]+| of the)? (?:rows?|patients?|events?|values?)\b)"
)
_RANGE = re.compile(r"(-?\d+\.?\d*(?:e[-+]\d\d)?) to (-?\d+\.?\d*(?:e[-+]\d\d)?)")


def rows(amount: float | None, noun: str = "") -> str:
    """One count. None stands for one that is hidden already."""
    text = HIDDEN if amount is None else SMALL if is_small(amount) else None
    return count(amount or 0, noun) if text is None else f"{text} {noun}s" if noun else text


def parts(counts: Sequence[int]) -> list[str]:
    """Counts whose sum is shown."""
    return [
        HIDDEN if hidden and not is_small(amount) else rows(amount)
        for amount, hidden in zip(counts, hidden_parts(counts), strict=True)
    ]


def total(amount: int, losses: Sequence[int]) -> str:
    """The start of a flow of rows, from which a small loss could be worked out."""
    exact = is_small(amount) or not any(map(is_small, losses))
    return rows(amount) if exact else f"about {max(round(amount, -1), 10):,}"


def share(part: float, whole: float, digits: int = 0) -> str:
    """A share of so many rows, or a bound on it."""
    if whole < 2 * FEWEST:
        return HIDDEN
    least = math.ceil(100 * FEWEST / whole) / 100
    if is_small(round(part * whole)):
        return f"<{least:.0%}"
    return f">{1 - least:.0%}" if is_small(round((1 - part) * whole)) else pct(part, digits)


def at_risk(counts: Sequence[int]) -> list[str]:
    """Rounded if the fall from one to the next is small."""
    exact = not any(
        is_small(before - after) for before, after in pairwise(counts) if after >= FEWEST
    )
    return [rows(n) if exact or n < FEWEST else f"≈{FEWEST * round(n / FEWEST):,}" for n in counts]


def notes(all: Sequence[Note]) -> list[Note]:
    def message(note: Note) -> str:
        if note.code == "values_not_found":  # They may be the numbers of patients.
            return f"`drop_rows` found no row for some of its values in {note.columns[0]!r}."
        text = _FEW_IN_TEXT.sub(f"fewer than {FEWEST}", note.message)
        return re.sub(r"^(?:Only )?fewer", "Fewer", text)

    return [note.updated(message=message(note)) for note in all]


class Figures:
    """An estimate's figures. The job's score and the measures of risks themselves stay exact.

    If few rows were missed, say, the sensitivity is given as a bound. The other figures that
    follow from the calls are rounded or hidden, as together they would give the count back.
    """

    def __init__(self, estimate: Estimate, score: str = "", coarse: bool = False) -> None:
        self.estimate, self._score = estimate, score
        self.cases, self.cells = cases_of(estimate), _cells(estimate)
        matrix = getattr(estimate, "confusion_matrix", [])
        first = np.ravel(matrix).tolist() if len(matrix) == 2 else []
        self._small = {at for own in (self.cells, first) for at, n in enumerate(own) if is_small(n)}
        sides = [] if self.cases is None else [self.cases, estimate.rows - self.cases]
        self.few_cases = any(map(is_small, sides))
        right = int(np.trace(matrix)) if len(matrix) > 2 else 0
        self.coarse = coarse or bool(self._small) or self.few_cases
        self.coarse |= len(matrix) > 2 and (is_small(right) or is_small(estimate.rows - right))
        self._step = 0.05 if min(sides, default=0) >= 100 else 0.1

    def value(self, name: str, percent: bool = False) -> str:
        value = self.estimate.metrics.get(name)

        def written(number: float, digits: int) -> str:
            return pct(number) if percent else figure(number, name, digits)

        if value is None or self._is_exact(name):
            return figure(None, name) if value is None else written(value, 3)
        if name not in _RATES or self.few_cases:
            return HIDDEN
        hit, miss = _RATES[name]
        if (base := self.cells[hit] + self.cells[miss]) < 2 * FEWEST:
            return HIDDEN
        least = math.ceil(100 * FEWEST / base) / 100
        if is_small(self.cells[hit]) or is_small(self.cells[miss]):
            return f">{written(1 - least, 2)}" if value > 0.5 else f"<{written(least, 2)}"
        near = self._step * round(value / self._step)
        if not 0 < near < 1:
            return f">{written(1 - self._step, 2)}" if near else f"<{written(self._step, 2)}"
        return f"≈{written(near, 2)}"

    @property
    def flagged_per_1000(self) -> str:
        rates, size = self.estimate.metrics, self.estimate.rows
        rate = rates["observed_rate"] or 0
        flagged = (rates["sensitivity"] or 0) * rate + (1 - (rates["specificity"] or 0)) * (
            1 - rate
        )
        if not self.coarse:
            return num(1000 * flagged, 0)
        tens = round(flagged * size, -1)
        return (
            f"≈{significant(float(f'{min(1000, 1000 * tens / size):.2g}'))}"
            if tens
            else f"<{math.ceil(10_000 / size):,}"
        )

    def interval(self, name: str, digits: int = 3) -> str:
        ends = ends_of(self.estimate, name, self._score)
        if ends is None or self._is_exact(name):
            return span(ends, name, digits)
        if self.value(name) == HIDDEN:
            return HIDDEN
        return span((math.floor(20 * ends[0]) / 20, math.ceil(20 * ends[1]) / 20), name, 2)

    def _is_exact(self, name: str) -> bool:
        if name in _OF_CASES:
            return not self.few_cases
        return name == self._score or not (self.coarse and name in _OF_CALLS)


def ends_of(estimate: Estimate, name: str, score: str) -> tuple[float, float] | None:
    """A result of release 0.1.0 has the interval of its score alone."""
    return estimate.interval if name == score else estimate.intervals.get(name)


def cases_of(estimate: Estimate) -> int | None:
    rate = estimate.metrics.get("observed_rate")
    if estimate.events is not None or rate is None:
        return estimate.events
    return round(rate * estimate.rows)


def confusion(matrix: Sequence[Sequence[int]]) -> Iterator[list[str]]:
    """Each row, then its sum, and then the share that was called correctly."""
    # With two classes, the rates tell the sums of the columns too.
    wholly = len(matrix) == 2 and any(is_small(n) for row in matrix for n in row)
    for at, (row, size) in enumerate(zip(matrix, parts([sum(row) for row in matrix]), strict=True)):
        if size in (SMALL, HIDDEN):
            yield [*[HIDDEN] * len(row), size, HIDDEN]
            continue
        cells = [SMALL if is_small(n) else HIDDEN for n in row] if wholly else parts(row)
        hidden = cells[at] in (SMALL, HIDDEN)
        yield [*cells, size, HIDDEN if hidden else pct(row[at] / sum(row) if any(row) else None)]


def operating_points(scored: Performance) -> Iterator[tuple[float, Figures]]:
    """A line is rounded, too, if its calls differ by a small count from those of an exact one."""
    exact = [_cells(scored)]
    for point in scored.curves.operating_points if scored.curves else []:
        rates = scored.metrics | point.model_dump(include=set(_RATES))
        own = scored.updated(metrics=rates, confusion_matrix=[])
        near = any(map(is_small, np.abs(np.subtract(exact, _cells(own))).ravel()))
        figures = Figures(own, coarse=near)
        exact += [] if figures.coarse else [figures.cells]
        yield point.threshold, figures


class Line(NamedTuple):
    """One subgroup or site."""

    estimate: Subgroup
    level: str
    rows: str
    cases: str
    measured: bool
    """It has enough rows of each outcome for its figures to be shown."""
    counted: set[str]
    """Those of `COUNTED` that give nothing away."""


def lines(subgroups: Sequence[Subgroup]) -> Iterator[Line]:
    """A level of very few rows gets none, since even its name may be one patient's."""
    for _, grouped in groupby(subgroups, key=lambda part: part.column):
        own = list(grouped)
        sizes = np.array([part.rows for part in own])
        cases = np.array([cases_of(part) or 0 for part in own])
        cells = np.array([_cells(part) or [0] * 4 for part in own])
        sides = np.column_stack([cases, sizes - cases])
        hidden: Any = hidden_cells(sides, hidden_parts(sizes)[:, None] & (sides > 0)).any(axis=1)
        rates: dict[str, Any] = {"observed_rate": hidden, "calibration_intercept": hidden} | {
            name: hidden | hidden_cells(cells[:, _RATES[name]]).any(axis=1)
            for name in ("sensitivity", "specificity")
        }
        rates |= dict.fromkeys(_MEANS, hidden_parts(sizes))
        named = zip(
            own, _open_ended([part.level for part in own]), parts(sizes.tolist()), strict=True
        )
        for at, (part, level, size) in enumerate(named):
            if part.rows >= FEWEST:
                shown = rows(cases[at]) if is_small(cases[at]) or not hidden[at] else HIDDEN
                measured = part.rows >= 2 * FEWEST and not any(map(is_small, sides[at]))
                counted = {name for name, hide in rates.items() if not hide[at]}
                yield Line(part, level, size, shown, measured, counted)


def _open_ended(levels: list[str]) -> list[str]:
    """The ends of a measurement's quartiles are single patients' values: drop or round them."""
    ranges = [found for level in levels if (found := _RANGE.fullmatch(level))]
    if len(ranges) < max(1, len(levels) - 1):
        return levels
    names = {}
    for place, found in enumerate(ranges):
        low, high = (
            significant(float(f"{float(end):.3g}")) if "." in end else end for end in found.groups()
        )
        inner = f"{low} and over" if place == len(ranges) - 1 else f"{low} to {high}"
        names[found.string] = inner if place else f"up to {high}" if ranges[1:] else "any value"
    return [names.get(level, level) for level in levels]


def _cells(estimate: Estimate) -> list[int]:
    """The calls against the outcomes, as a reader could work them out. Empty if there are none."""
    if (cases := cases_of(estimate)) is None:
        return []
    others, rates = estimate.rows - cases, estimate.metrics
    tp = round((rates.get("sensitivity") or 0) * cases)
    tn = round((rates.get("specificity") or 0) * others)
    return [tn, others - tn, cases - tp, tp]
