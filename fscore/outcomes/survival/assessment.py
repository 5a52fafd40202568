"""How well risks at a horizon predicted some patients' follow-up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fscore.arrays import Bools, Floats
from fscore.notes import Note, warning
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric
from fscore.outcomes.risks.risks import Risks, uninformative
from fscore.outcomes.survival.curves import risk_groups
from fscore.outcomes.survival.times import CENSORED, EVENT, RiskSets


@dataclass(frozen=True, kw_only=True)
class SurvivalAssessment(Assessment):
    horizon: float

    @property
    def mixed(self) -> bool:
        time, event = self.y["time"], self.y["status"] == EVENT
        first = time[event].min(initial=np.inf)
        rivals = (time > first) | (~event & ((time == first) | (self.y["status"] != CENSORED)))
        return bool(event.any() and rivals.any())

    @cached_property
    def risks(self) -> Risks | None:
        """None if follow-up ends before the horizon, so that what happened by then is not known."""
        sets = RiskSets(self.y)
        if not len(self.y) or (sets.times[-1] < self.horizon and sets.censored[-1]):
            return None
        risk = self.predictions[..., 0]
        flagged = risk > (self.priors[0] if self.thresholds is None else self.thresholds)
        return Risks(risk, *sets.cases(self.horizon), flagged)

    def defines(self, metric: Metric) -> bool:
        if metric == self.discrimination:
            return self.mixed
        return self.risks is not None and (metric.pooled or self.risks.mixed)

    def sides(self, metric: Metric) -> list[Bools]:
        if metric == self.discrimination or not self.risks:
            return [self.y["status"] == EVENT]
        return [self.risks.cases, ~self.risks.cases & (self.risks.weights > 0)]

    def details(self) -> dict[str, Any]:
        return {
            "curves": self.risks.curves(self.groups) if self.risks else None,
            "risk_groups": risk_groups(self.predictions[0, :, 0], self.y, self.horizon),
        }

    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        if not self.risks:
            yield warning(
                "horizon_not_reached",
                f"{where}, nobody was followed until the horizon of {self.horizon:g}, so only the "
                "order of the risks was tested. Check that the time is in the same unit.",
            )
            return
        brier = self.metrics["brier"]
        yield from uninformative(self.error(brier), self.chance_error(brier), where)
        yield from self.risks.doubts(measures.get("calibration_slope"), self.patients, where)

    def of_marker(self, values: Floats) -> Self:
        ranks = pd.Series(values).rank(pct=True).to_numpy()
        return replace(self, predictions=ranks[None, :, None], crossed=0, thresholds=None)
