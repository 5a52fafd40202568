"""From an event column and a follow-up time to a survival outcome."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.errors import InputError, listing
from fscore.notes import Note, info, warning
from fscore.outcomes.coded import CodedTarget
from fscore.outcomes.labels import lost_levels, negative_level
from fscore.outcomes.numbers import check_numeric
from fscore.outcomes.survival.blanks import StatusColumn, check_blanks
from fscore.outcomes.survival.metrics import metrics_at
from fscore.outcomes.survival.outcome import Survival, read_times
from fscore.outcomes.survival.times import CENSORED, COMPETING, EVENT, RiskSets, follow_up
from fscore.outcomes.target import Columns, Labels
from fscore.schema import Value
from fscore.tables.columns.names import name_words
from fscore.tables.levels import level_key, truth_of
from fscore.tables.lookup import absent
from fscore.tables.profile import MAX_LISTED_LEVELS, Column
from fscore.tables.table import Table

MIN_EVENTS = 2
LATEST_DEFAULT = 0.85
"""By default, at most this share of the rows has ended before the horizon."""

_FREE_OF_EVENT = re.compile(
    r"\b(censored|cnsr|alive|living|survived|survivor|free|no|not|without)\b"
)
_EITHER_WAY = re.compile(r"\b(cens|censor|censoring|survival|surv)$")
_EVENT_WORDS = re.compile(
    r"(\d ?: ?)?(dead|died|death|deceased|expired|event|fail(ed|ure)|relapsed?|recurred|recurrence"
    r"|progressed|progression|recurred ?/ ?progressed)"
)
_CENSORED_WORDS = re.compile(r"(\d ?: ?)?(censor(ed)?|alive|living|(disease|event)[ -]?free)")


@dataclass(frozen=True, kw_only=True)
class SurvivalTarget(CodedTarget):
    time: Column
    competing: Sequence[Value] | None
    horizon: float | None

    task = "survival"
    metrics = tuple(metrics_at(1))

    @property
    def columns(self) -> list[str]:
        return [self.name, self.time.name]

    @property
    def named_values(self) -> list[Value]:
        return [*(self.positive_label or []), *(self.competing or [])]

    def check(self) -> None:
        if self.time.name == self.name:
            raise InputError(
                "conflict",
                f"time: {self.name!r} is the target. Let `target` name the column that says "
                "whether the event happened.",
            )
        check_numeric(self.time, "time")
        if self.column.levels:
            self._statuses(list(self.column.levels), self.kept_levels)
        elif not self.column.distinct or not self.positive_label:
            raise InputError(
                "not_events",
                f"target: {self.name!r} has {self.column.distinct:,} different values, so it does "
                "not look like an event column. Check that `target` and `time` are not swapped. "
                f"Past {MAX_LISTED_LEVELS} values, name the event's in `positive_label`.",
            )

    def label(self, columns: Columns, kept: Bools, inspect: bool) -> Labels:
        codes, unknown = super().label(columns, kept, inspect)
        # A negative time is refused, and never taken for a code unless the spec says so.
        times, blanks = columns.amounts(self.time.name, self.missing.get(self.time.name), 0)
        status = self._status_column(columns)
        for own in columns.each_table:
            stated, timed = (kept & own & ~np.isnan(values) for values in (codes, times))
            check_blanks(status, self.time.name, stated, timed)
        return Labels(np.where(np.isnan(times), np.nan, codes), unknown | {self.time.name: blanks})

    def numbers(self, levels: Sequence[str]) -> Floats:
        return np.arange(len(levels), dtype=float)

    def learn(self, table: Table, rows: Ints, unknown: list[Value]) -> Survival:
        codes, spellings = table.categories(self.name)
        statuses = self._statuses(spellings, [spellings[at] for at in np.unique(codes[rows])])
        status = np.array([statuses.get(level, CENSORED) for level in spellings])[codes[rows]]
        y = follow_up(read_times(table, self.time.name, rows), status)
        if (events := int((status == EVENT).sum())) < MIN_EVENTS or not y["time"].any():
            lacking = "every time is 0" if events >= MIN_EVENTS else f"{events} have the event"
            raise InputError(
                "no_events",
                f"target: among the {len(rows):,} rows left to train on, {lacking}. Check `time`, "
                "`positive_label`, `drop_rows` and `holdout`.",
            )
        horizon = self.horizon or _default_horizon(y)
        self._check_horizon(y, horizon)
        # Validation would turn a stored table's `Folded` levels into plain text.
        return Survival.model_construct(
            name=self.name, codes=statuses, time=self.time.name, horizon=horizon
        )

    def decisions(self, table: Table, rows: Ints) -> Iterator[Note]:
        outcome = self.learn(table, rows, [])
        censored, events, competing = outcome.values_by_code(table, rows, range(3)).values()
        yield info(
            "event_values",
            f"The event is {listing(events)} in {self.name!r}"
            + f", and {listing(competing)} competes with it" * bool(competing)
            + (f". Rows with {listing(censored)} are censored." if censored else "."),
        )
        if not self.positive_label and self._is_named(_EITHER_WAY, events):
            message = (
                f"In some files, {listing(events)} under a name like {self.name!r} marks those "
                "without the event. It was read as the event. Set `positive_label` to settle that."
            )
            yield warning("event_uncertain", message, self.name)
        if self.horizon is None:
            message = (
                f"Risks are of the event by {outcome.horizon:g}, in the unit of "
                f"{self.time.name!r}. Set `horizon` to change that."
            )
            yield info("default_horizon", message)

    def _unknown(self, levels: Sequence[str]) -> list[str]:
        unknown = super()._unknown(levels)
        return unknown if self.name in self.missing else absent(unknown, lost_levels(levels))

    def _status_column(self, columns: Columns) -> StatusColumn:
        codes, levels = columns.categories(self.name)
        endings = absent(levels, absent(levels, self.named_values))
        if not self.positive_label:
            endings += [level for level in levels if _says_event(level)]
        return StatusColumn(self.name, codes, levels, endings)

    def _statuses(self, levels: list[str], used: list[str]) -> dict[str, int]:
        """Of the `used` levels and those that the spec names. Any other has no known meaning."""
        competing = self.find(self.competing or [], levels, "competing")
        events = self.find(self.positive_label or [], levels, "positive_label")
        if both := [level for level in events if level in competing]:
            message = f"competing: {listing(both)} is in `positive_label` too. Take it out of one."
            raise InputError("conflict", message)
        events = events or self._plain_event(used, [v for v in used if v not in competing])
        censored = [level for level in used if level not in (*events, *competing)]
        if self.competing is None and len(censored) > 1:
            raise InputError(
                "competing_unstated",
                f"competing: besides the event, {self.name!r} has {listing(censored)}. List those "
                "that rule the event out, such as death from another cause, in `competing`. Give "
                "an empty list if all are censoring.",
            )
        sides = {CENSORED: censored, EVENT: events, COMPETING: competing}
        return {level: status for status, side in sides.items() for level in side}

    def _plain_event(self, used: list[str], levels: list[str]) -> list[str]:
        """The one of two levels that can only mean that the event happened."""
        denials = [level for level in levels if _CENSORED_WORDS.fullmatch(level_key(level))]
        denials = denials or [*filter(None, [negative_level(levels)])]
        rest = absent(levels, denials)
        plain = len(rest) == 1 and (_says_event(rest[0]) or (denials and not rest[0][-1].isdigit()))
        if plain and not self._is_named(_FREE_OF_EVENT, rest):
            return rest
        raise InputError(
            "event_unstated",
            f"positive_label: {self.name!r} has {listing(used)}, and files differ in which of "
            "these is the event. Name it in `positive_label`"
            + ", and any competing events in `competing`" * (len(levels) > 2)
            + ".",
        )

    def _is_named(self, pattern: re.Pattern[str], events: list[str]) -> bool:
        """Whether the event's level is a mere yes, under a name of this pattern."""
        return bool(truth_of(events[0]) and pattern.search(name_words([self.name])[0]))

    def _check_horizon(self, y: Targets, horizon: float) -> None:
        cases, weights = RiskSets(y).cases(horizon)
        if horizon > y["time"].max():
            fault = f"is past the end of follow-up, which is {y['time'].max():g}"
        elif not weights[~cases].any():
            fault = "is so late that every patient followed so far has had the event"
        elif cases.sum() < MIN_EVENTS:
            fault = f"has fewer than {MIN_EVENTS} events before it"
        else:
            return
        remedy = f"Give a time in the unit of {self.time.name!r}, such as {_default_horizon(y):g}."
        if self.horizon is None:
            remedy = f"{self.time.name!r} has too few different times for any other."
        raise InputError("bad_horizon", f"horizon: {horizon:g} {fault}. {remedy}")


def _says_event(level: str) -> bool:
    return bool(truth_of(level) or _EVENT_WORDS.fullmatch(level_key(level)))


def _default_horizon(y: Targets) -> float:
    """The median time, or the events' if that is later; cut to two figures if it loses no event."""
    time, events = y["time"], np.sort(y["time"][y["status"] == EVENT])
    latest = np.quantile(time, LATEST_DEFAULT, method="lower")
    usual = min(max(np.median(time), np.median(events)), latest)
    if (y["status"][time == time.max()] == EVENT).all():
        usual = min(usual, time[time < time.max()].max(initial=0))
    least = float(events[MIN_EVENTS - 1]) or float(time[time > 0].min()) / 2
    exact = max(float(usual), least)
    rounded = float(Context(2, ROUND_DOWN).create_decimal(f"{exact:.12g}"))
    return rounded if rounded >= least and (time == exact).mean() < 0.05 else exact
