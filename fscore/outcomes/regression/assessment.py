"""How well predicted amounts agree with the observed ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from scipy.stats import rankdata

from fscore.arrays import Bools, Floats
from fscore.notes import Note, warning
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.metric import Metric
from fscore.outcomes.regression.calibration import COVERAGE, coverage, least_squares_slope
from fscore.outcomes.regression.summary import agreement

CLEAR_Z = 3
OFF_COVERAGE = 0.05
OFF_LEVEL = 0.2
"""In standard deviations of the amounts."""


class AmountAssessment(Assessment):
    order_figure = "rank_correlation"

    def defines(self, metric: Metric) -> bool:
        return self.mixed or metric != self.discrimination

    @cached_property
    def _within_sites(self) -> Self:
        """With each site's own mean taken from its predictions, and from its outcomes."""
        if self.sites is None:
            return self
        place = np.unique(self.sites, return_inverse=True)[1]

        def centred(values: Floats) -> Floats:
            return values - (np.bincount(place, values) / np.bincount(place))[place]

        said = np.array([centred(repeat) for repeat in self.predictions[..., 0]])
        return replace(self, predictions=said[..., None], y=centred(self.y), sites=None)

    def error(self, metric: Metric) -> float:
        """R squared is within sites. The other errors count a wrong level too."""
        return (self._within_sites if metric == self.discrimination else self)._error(metric)

    def measures(self) -> dict[str, float | None]:
        said, seen = self.predictions[..., 0].ravel(), np.tile(self.y, len(self.predictions))
        slope, precision = least_squares_slope(said, seen)
        return super().measures() | {
            "rank_correlation": _rank_correlation(self._within_sites),
            "calibration_slope": slope if precision else None,
            "mean_prediction": float(said.mean()),
            "observed_mean": self.y.mean(),
            "interval_coverage": coverage(self.predictions, self.y),
            "interval_width": float(np.diff(self.predictions[..., 1:]).mean()),
        }

    def bases(self) -> dict[str, Bools]:
        return {"interval_coverage": np.ones(len(self.y), dtype=bool)}

    def details(self) -> dict[str, Any]:
        return {"agreement": agreement(self.predictions[..., 0], self.y)}

    def doubts(self, measures: Mapping[str, float | None], where: str) -> Iterator[Note]:
        covered, root_n = coverage(self.predictions, self.y), np.sqrt(self.patients)
        by_luck = CLEAR_Z * np.sqrt(COVERAGE * (1 - COVERAGE)) / root_n
        if COVERAGE - covered > max(OFF_COVERAGE, by_luck):
            yield warning(
                "intervals_too_narrow",
                f"{where}, the {COVERAGE:.0%} intervals hold only {covered:.0%} of the outcomes. "
                "Fit the model again on rows like these.",
            )
        errors = self.predictions[..., 0].mean(axis=0) - self.y
        if abs(errors.mean()) > max(OFF_LEVEL * self.y.std(), CLEAR_Z * errors.std() / root_n):
            yield warning(
                "predictions_off_level",
                f"{where}, the mean prediction is {self.predictions[..., 0].mean():.4g}, but the "
                f"mean outcome is {self.y.mean():.4g}. Fit the model again on rows like these.",
            )

    def of_marker(self, values: Floats) -> Self:
        """The score may have any unit, so it gets the best rising line through these rows."""
        slope = max(least_squares_slope(values, self.y)[0], 0)
        line = self.y.mean() + slope * (values - values.mean())
        return replace(self, predictions=line[None, :, None], crossed=0)


def _rank_correlation(rows: Assessment) -> float | None:
    """Spearman's."""
    said, seen = rows.predictions[..., 0].ravel(), np.tile(rows.y, len(rows.predictions))
    if not (np.ptp(said) and np.ptp(seen)):
        return None
    return float(np.corrcoef(rankdata(said), rankdata(seen))[0, 1])
