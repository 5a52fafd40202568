"""The linear models of an amount and of a time to an event."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.learners.base import Learner
from fscore.scoring.predictors.linear import Linear
lazy from fscore.scoring.solvers.linear.tasks import fit_linear, linear_scorer


class _Penalised(Learner):
    votes: ClassVar[bool] = False
    has_equation: ClassVar[bool] = True
    search_rows: ClassVar[int] = 10_000
    fit_rows: ClassVar[int] = 200_000

    penalty: float = Field(1.0, ge=1e-4, le=1e6)
    """The strength of the ridge penalty: larger values shrink the coefficients more."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        return linear_scorer(design, splits, self.penalty)

    def fit(self, design: Design, seed: int) -> Linear:
        return fit_linear(design, self.penalty)


class Ridge(_Penalised):
    """Linear regression with a ridge penalty, for an amount."""

    tasks: ClassVar[frozenset[str]] = frozenset({"regression"})

    name: Literal["linear"] = "linear"


class Cox(_Penalised):
    """Cox regression with a ridge penalty; Fine and Gray's if there are competing events."""

    tasks: ClassVar[frozenset[str]] = frozenset({"survival"})

    name: Literal["cox"] = "cox"
