"""An amount. `y` is its values, and a prediction is the expected one with a 90% interval."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError
from fscore.notes import Note, warning
from fscore.outcomes import sample_size
from fscore.outcomes.assessment import Assessment
from fscore.outcomes.base import Cut, Outcome
from fscore.outcomes.links import Link
from fscore.outcomes.metric import Metric, MetricName
from fscore.outcomes.numbers import known_numbers, read_numbers, standardised
from fscore.outcomes.regression.assessment import AmountAssessment
from fscore.outcomes.regression.calibration import COVERAGE, AmountScaling
from fscore.outcomes.regression.metrics import metrics_for
from fscore.outcomes.regression.summary import Amounts
from fscore.schema import Value
from fscore.tables.table import Table

STRATA = 5
TAIL = 3.0
"""Past this many standard deviations, a response grows only as the logarithm."""
DOMINANT = 0.5
"""One row has this share of the variance, or more."""


class Regression(Outcome):
    """A target of numbers."""

    task: Literal["regression"] = "regression"
    spread: float = Field(gt=0)
    """The standard deviation in training, which errors are measured in."""
    floor: float | None
    """0 if no training value is negative."""

    link: ClassVar[Link] = "identity"
    quantity: ClassVar[str] = "prediction"

    @classmethod
    def plain(cls) -> Self:
        """For outcomes that come from no table."""
        return cls(name="amount", spread=1, floor=None)

    @property
    def metrics(self) -> Mapping[MetricName, Metric]:
        return metrics_for(self.spread)

    @property
    def discrimination(self) -> Metric:
        return self.metrics["r2"]

    @property
    def outputs(self) -> int:
        return 3

    @property
    def learned_outputs(self) -> int:
        return 1

    @property
    def equation_head(self) -> dict[str, Any]:
        return super().equation_head | {"floor": self.floor}

    def assess(
        self, predictions: Floats, y: Floats, groups: Ints, priors: Floats, metric: MetricName
    ) -> Assessment:
        return AmountAssessment(**self._assessed(predictions, y, groups, priors, metric))

    def known(self, table: Table, missing: Mapping[str, Sequence[Value]]) -> Bools:
        return known_numbers(table, self.name, missing)

    def read(self, table: Table, rows: Ints) -> Floats:
        return read_numbers(table, self.name, "target")[rows]

    def check_holdout(self, y: Floats) -> None:
        if len(np.unique(y)) < 2:
            raise InputError(
                "one_value",
                f"holdout: its {len(y):,} rows with an outcome have fewer than two different "
                f"values of {self.name!r}. Widen it.",
            )

    def strata(self, y: Floats) -> Ints:
        return quantile_ranges(y)

    def categories(self, y: Floats) -> Ints:
        return np.zeros(len(y), np.intp)

    def contrasts(self, y: Floats) -> list[Bools]:
        strata = self.strata(y)
        return [strata <= cut for cut in range(strata.max())]

    def informative_rows(self, y: Floats) -> int:
        """A long tail or many zeros leave the variance to a few of the rows."""
        return int(len(y) / max(float(np.mean(self.responses(y) ** 4)) - 1, 2))

    def responses(self, y: Floats) -> Floats:
        z = standardised(y)[:, 0]
        beyond = np.maximum(np.abs(z) - TAIL, 0)
        return standardised(z - np.sign(z) * (beyond - np.log1p(beyond)))

    def truths(self, y: Floats) -> Floats:
        return y[:, None]

    def amounts(self, y: Floats) -> Floats:
        return y

    def priors(self, y: Floats) -> Floats:
        mean, (low, high) = y.mean(), np.quantile(y, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
        return np.array([mean, min(low, mean), max(high, mean)])

    def shift_priors(self, predictions: Floats, trained_at: Floats, priors: Floats) -> Floats:
        """An amount is judged by its distance from the truth, which pooling does not distort."""
        return predictions

    def calibrate(
        self, unseen: Floats, y: Floats, priors: Floats, votes: bool, patients: int | None = None
    ) -> AmountScaling:
        return AmountScaling.fit(unseen, y, priors, self.floor, patients)

    def allows(self, predictions: Floats) -> bool:
        floor = -np.inf if self.floor is None else self.floor
        return bool((np.isfinite(predictions) & (predictions >= floor)).all())

    def observed_columns(self, y: Floats) -> dict[str, Any]:
        return {"outcome": y}

    def predicted_columns(
        self, predictions: Floats, priors: Floats, metric: MetricName, threshold: Cut = None
    ) -> dict[str, Any]:
        return dict(zip(("prediction", "lower", "upper"), predictions.T, strict=True))

    def summary(self, table: Table, rows: Ints, y: Floats) -> dict[str, Any]:
        return {"task": self.task, "amounts": Amounts.of(y)}

    def named_groups(self, y: Floats) -> dict[str, Bools]:
        above = y > np.median(y)
        return {"up to the median": ~above, "above the median": above}

    def contrast(self, prediction: Floats, reference: Floats) -> float:
        return float(prediction[0] - reference[0])

    def needed_patients(
        self, y: Floats, parameters: int, score: float | None
    ) -> sample_size.Needed:
        variation = None if self.floor is None else float(y.std() / y.mean())
        return sample_size.for_amounts(parameters, variation, score)

    def doubts(self, y: Floats) -> Iterator[Note]:
        squares = np.square(y - y.mean())
        if len(y) >= 30 and (share := squares.max() / squares.sum()) >= DOMINANT:
            yield warning(
                "dominant_value",
                f"One row has {share:.0%} of the variance of {self.name!r}, so it decides R² and "
                "RMSE, and pulls on every prediction. Check the largest and smallest values.",
                self.name,
            )


def quantile_ranges(values: Floats) -> Ints:
    """Fifths, as far as equal values allow, numbered from 0."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    return np.unique((STRATA * middles).astype(np.intp), return_inverse=True)[1][place]
