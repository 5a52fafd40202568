"""A time to an event. `y` is `times.follow_up`, and a prediction is the risk by the horizon."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.errors import InputError
from fscore.notes import Note, warning
from fscore.outcomes import sample_size
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.base import Cut
from fscore.outcomes.coded import CodedOutcome
from fscore.outcomes.links import Link, log_hazard_of, risk_of
from fscore.outcomes.metric import Metric, MetricName
from fscore.outcomes.numbers import known_numbers, read_numbers, standardised
from fscore.outcomes.survival.assessment import SurvivalAssessment
from fscore.outcomes.survival.blanks import StatusColumn, check_blanks
from fscore.outcomes.survival.calibration import HazardScaling
from fscore.outcomes.survival.metrics import metrics_at
from fscore.outcomes.survival.summary import FollowUp
from fscore.outcomes.survival.times import CENSORED, EVENT, RiskSets, follow_up
from fscore.schema import Value
from fscore.stored_arrays import require
from fscore.tables.lookup import ColumnLookup, absent
from fscore.tables.table import Table

STATUSES = ("censored", "event", "competing")
CALLS = ("no event", "event")
FEW_ROWS = 10


class Survival(CodedOutcome):
    """An event column with its follow-up time. A level's code is its place in `STATUSES`."""

    task: Literal["survival"] = "survival"
    time: str
    """The column of the follow-up time."""
    horizon: float = Field(gt=0)

    link: ClassVar[Link] = "cloglog"
    mean_link: ClassVar[Link] = "hazard"

    @classmethod
    def plain(cls, horizon: float) -> Self:
        """For outcomes that come from no table."""
        return cls(name="status", codes={"0": 0, "1": 1, "2": 2}, time="time", horizon=horizon)

    @property
    def columns(self) -> list[str]:
        return [self.name, self.time]

    @property
    def metrics(self) -> Mapping[MetricName, Metric]:
        return metrics_at(self.horizon)

    @property
    def discrimination(self) -> Metric:
        return self.metrics["c_index"]

    @property
    def heading(self) -> dict[str, Any]:
        return {"task": self.task, "classes": list(CALLS), "horizon": self.horizon}

    def assess(
        self, predictions: Floats, y: Targets, groups: Ints, priors: Floats, metric: MetricName
    ) -> Assessment:
        fields = self._assessed(predictions, y, groups, priors, metric)
        return SurvivalAssessment(**fields, horizon=self.horizon)

    def known(self, table: Table, missing: Mapping[str, Sequence[Value]]) -> Bools:
        stated, timed = super().known(table, missing), known_numbers(table, self.time, missing)
        if stated.any():
            codes, levels = table.categories(ColumnLookup(table.profile).find(self.name, "").name)
            endings = absent(levels, [level for level, code in self.codes.items() if not code])
            check_blanks(StatusColumn(self.name, codes, levels, endings), self.time, stated, timed)
        return stated & timed

    def read(self, table: Table, rows: Ints) -> Targets:
        return follow_up(read_times(table, self.time, rows), super().read(table, rows))

    def check_holdout(self, y: Targets) -> None:
        if not (y["status"] == EVENT).any() or len(y) < 2:
            raise InputError(
                "no_events",
                f"holdout: its {len(y):,} rows with an outcome have too few events to measure "
                "anything. Widen it, or spell its outcomes as in training.",
            )

    def strata(self, y: Targets) -> Ints:
        """Each status, before and after the horizon."""
        return np.unique(2 * y["status"] + (y["time"] > self.horizon), return_inverse=True)[1]

    def categories(self, y: Targets) -> Ints:
        return np.unique(y["status"], return_inverse=True)[1]

    def contrasts(self, y: Targets) -> list[Bools]:
        event = y["status"] == EVENT
        return [event, event & (y["time"] <= self.horizon)]

    def informative_rows(self, y: Targets) -> int:
        return min(int((y["status"] == EVENT).sum()), len(y) // 2)

    def responses(self, y: Targets) -> Floats:
        """Martingale residuals: the event, less the events that the time at risk would bring."""
        return standardised((y["status"] == EVENT) - RiskSets(y).exposures())

    def standings(self, y: Targets) -> Floats:
        """By Kaplan and Meier's curve. A competing event ends follow-up, as censoring does."""
        event = y["status"] == EVENT
        sets = RiskSets(follow_up(y["time"], event))
        shares = np.r_[0, sets.incidence(sets.times)]
        before, by = shares[sets.place], shares[sets.place + 1]
        return np.column_stack([np.where(event, before, by), np.where(event, by, 1)])

    def readings(self, y: Targets) -> list[Targets]:
        """With rounded times, a censoring may have come before the events that it ties with."""
        event = y["status"] == EVENT
        if not (tied := ~event & np.isin(y["time"], y["time"][event])).any():
            return [y]
        return [y, follow_up(np.where(tied, np.nextafter(y["time"], -1), y["time"]), y["status"])]

    def truths(self, y: Targets) -> Floats:
        """The risk that one step from the priors towards the row's own outcome would give."""
        sets = RiskSets(y)
        hazard, exposures = sets.hazard_by(self.horizon), sets.exposures()
        relative = ((y["status"] == EVENT) - exposures) / max(exposures.mean(), 1e-9)
        truths: Floats = 1 - np.exp(-hazard) * (1 - hazard * relative[:, None])
        return truths

    def tallies(self, y: Targets) -> Floats:
        """The event times the cumulative hazard at the horizon, and the events expected."""
        sets = RiskSets(y)
        hazard = max(sets.hazard_by(self.horizon), 0.5 / len(y))
        return np.column_stack([(y["status"] == EVENT) * hazard, sets.exposures()])

    def events(self, y: Targets) -> list[Bools]:
        return [y["status"] == EVENT]

    def amounts(self, y: Targets) -> Floats:
        times: Floats = y["time"]
        return times

    def priors(self, y: Targets) -> Floats:
        """Kept half a patient away from 0 and 1."""
        return RiskSets(y).incidence([self.horizon]).clip(0.5 / len(y), 1 - 0.5 / len(y))

    def shift_priors(self, predictions: Floats, trained_at: Floats, priors: Floats) -> Floats:
        shift = log_hazard_of(priors) - log_hazard_of(trained_at)
        return risk_of(log_hazard_of(predictions) + shift)

    def calibrate(
        self, unseen: Floats, y: Targets, priors: Floats, votes: bool, patients: int | None = None
    ) -> HazardScaling:
        return HazardScaling.fit(unseen, y, priors, patients)

    def check(self, priors: Floats) -> None:
        require(set(self.codes.values()) <= set(range(len(STATUSES))), "a level has no status")
        super().check(priors)

    def allows(self, predictions: Floats) -> bool:
        return bool(((predictions >= 0) & (predictions <= 1)).all())

    def threshold(self, priors: Floats, metric: MetricName) -> float:
        return float(priors[0])

    def observed_columns(self, y: Targets) -> dict[str, Any]:
        return {"outcome": np.array(STATUSES)[y["status"]], "time": y["time"]}

    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> dict[str, Any]:
        flagged = predictions[:, 0] > (priors[0] if threshold is None else threshold)
        return {"predicted": np.array(CALLS, object)[flagged * 1], "risk": predictions[:, 0]}

    def summary(self, table: Table, rows: Ints, y: Targets) -> dict[str, Any]:
        counts = zip(STATUSES, np.bincount(y["status"], minlength=3).tolist(), strict=True)
        classes = {status: count for status, count in counts if count or status != "competing"}
        return {
            "task": self.task,
            "horizon": self.horizon,
            "classes": classes,
            "class_values": self.values_by_code(table, rows, list(classes)),
            "follow_up": FollowUp.of(self.time, y, self.horizon),
        }

    def named_groups(self, y: Targets) -> dict[str, Bools]:
        return {STATUSES[status]: y["status"] == status for status in np.unique(y["status"])}

    def contrast(self, prediction: Floats, reference: Floats) -> float:
        """The ratio of the cumulative hazards at the horizon."""
        return float(np.exp(log_hazard_of(prediction) - log_hazard_of(reference.clip(1e-12)))[0])

    def event_rows(self, y: Targets) -> Bools:
        return self.events(y)[0]

    def needed_patients(
        self, y: Targets, parameters: int, score: float | None
    ) -> sample_size.Needed:
        share, time = float(self.event_rows(y).mean()), y["time"].mean()
        r_squared = score and sample_size.r_squared_of_concordance(score, share)
        return sample_size.for_times(parameters, share / time, time, self.horizon, r_squared)

    def doubts(self, y: Targets) -> Iterator[Note]:
        sets = RiskSets(y)
        if (cases := int(sets.cases(self.horizon)[0].sum())) < FEW_ROWS:
            yield warning(
                "few_events",
                f"Only {cases} events come by the horizon of {self.horizon:g}, too few to learn "
                "or to score well.",
            )
        if (left := sets.followed(self.horizon)) < FEW_ROWS and (y["status"] == CENSORED).any():
            yield warning(
                "few_followed",
                f"Only {left} rows are followed until the horizon of {self.horizon:g}, so the "
                "risks rest on little. Set an earlier `horizon`.",
            )


def read_times(table: Table, name: str, rows: Ints) -> Floats:
    times = read_numbers(table, name, "time")[rows]
    if (negative := times < 0).any():
        raise InputError(
            "negative_time",
            f"time: {name!r} is negative in {negative.sum():,} of the rows, first in row "
            f"{rows[negative][0] + 1}. Correct them. If a negative number means that the time is "
            "not known, list it in `missing_values`.",
        )
    return times
