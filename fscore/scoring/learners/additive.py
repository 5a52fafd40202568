"""The additive model, alone and averaged with a forest."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from fscore.arrays import Bools, Floats
from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.learners.base import EVERY_TASK, Learner
from fscore.scoring.learners.linear import Cox, Ridge
from fscore.scoring.learners.twinned import Logistic
from fscore.scoring.predictors.average import Average, blend
from fscore.scoring.predictors.curves import AdditiveCurves
from fscore.scoring.solvers.growth import Growth
lazy from fscore.scoring.solvers.additive import additive_scorer, fit_additive
lazy from fscore.scoring.solvers.forest import BinnedDesign, ForestScorer

MAX_DEPTH = 12
MAX_DRAWS = 4_000
"""Each tree grows on a sample of at most this many rows, which bounds the model's size."""
SEARCH_TREES = 30
_STAND_INS = {
    "classification": Logistic(c=0.1),
    "regression": Ridge(penalty=10),
    "survival": Cox(penalty=10),
}

Variance = Annotated[float, Field(ge=1e-3, le=1e4)]


class Additive(Learner):
    """Penalised logistic, linear or Cox regression with a smooth curve for each numeric column."""

    tasks: ClassVar[frozenset[str]] = EVERY_TASK
    votes: ClassVar[bool] = False
    has_equation: ClassVar[bool] = True
    search_rows: ClassVar[int] = 10_000
    fit_rows: ClassVar[int] = 200_000

    name: Literal["additive"] = "additive"
    variance: Variance = 2.0
    """The prior variance that the columns share: of the log-odds, of the log hazard, or of the
    amount in units of its noise's variance. Less gives flatter curves."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        return additive_scorer(design, splits, self.variance)

    def fit(self, design: Design, seed: int) -> AdditiveCurves:
        return fit_additive(design, self.variance)

    def stand_in(self, task: str) -> Learner:
        return _STAND_INS[task]


class Ensemble(Learner):
    """The weighted mean of the predictions from `additive` and from a random forest."""

    tasks: ClassVar[frozenset[str]] = EVERY_TASK
    search_rows: ClassVar[int] = Additive.search_rows
    fit_rows: ClassVar[int] = Additive.fit_rows

    name: Literal["ensemble"] = "ensemble"
    variance: Variance = 2.0
    """As for `additive`."""
    tree_share: float = Field(0.5, ge=0, le=1)
    """The forest's weight in the mean."""
    trees: int = Field(150, ge=1, le=1_000)
    """Trees in the forest. A search grows at most 30."""
    min_leaf: int = Field(3, ge=1, le=10_000)
    """The fewest training rows in a leaf."""

    @property
    def additive(self) -> Additive:
        return Additive(variance=self.variance)

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        trees = ForestScorer(design, splits, self._growth(min(self.trees, SEARCH_TREES)), seed)
        if self.tree_share == 1:
            return trees
        curves = self.additive.scorer(design, splits, seed)

        def score(masks: Bools) -> Floats:
            return blend(curves(masks), trees(masks), self.tree_share)

        return score

    def fit(self, design: Design, seed: int) -> Average:
        return Average(
            curves=self.additive.fit(design, seed),
            trees=BinnedDesign(design).fit(self._growth(self.trees), seed),
            tree_share=self.tree_share,
        )

    def stand_in(self, task: str) -> Learner:
        return _STAND_INS[task]

    def _growth(self, trees: int) -> Growth:
        # With no choice of column, a panel of three would gain from any fourth.
        return Growth(trees, MAX_DEPTH, self.min_leaf, MAX_DRAWS, min_tried=2)
