"""The learners that scikit-learn has too."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema
lazy from sklearn.base import BaseEstimator, is_classifier
lazy from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
lazy from sklearn.svm import SVC
lazy from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fscore.arrays import Floats, Targets
from fscore.errors import InputError
from fscore.scoring import export
from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.learners.base import CLASSES_OR_AMOUNTS, EVERY_TASK, Learner
from fscore.scoring.predictors.base import Predictor
from fscore.scoring.predictors.foreign import Foreign
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.predictors.neighbours import MAX_K, NeighbourMeans, Neighbours
from fscore.scoring.solvers.growth import Growth
from fscore.scoring.solvers.tallies import Tallies
lazy from fscore.scoring.solvers.forest import BinnedDesign, ForestScorer
lazy from fscore.scoring.solvers.generic import (
    Boosted,
    GenericScorer,
    PlattScaled,
    adopt,
    standardised,
)
lazy from fscore.scoring.solvers.knn import KnnScorer
lazy from fscore.scoring.solvers.linear.tasks import linear_scorer


class Twinned(Learner):
    """A learner that scikit-learn has too. That twin fits it, and scores unless we are faster."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        twin = self.estimator if design.has_classes else self.regressor
        return GenericScorer(design, splits, partial(twin, seed))

    def fit(self, design: Design, seed: int) -> Predictor:
        if not design.has_classes:
            return self.fit_amounts(design, seed)
        twin = self.estimator(seed, len(design.y))
        twin.fit(design.x, design.y)
        return self.export(twin, design.x, design.y, design.outputs)

    def fit_amounts(self, design: Design, seed: int) -> Predictor:
        """The model of an outcome that is not classes, if `tasks` has one."""
        raise NotImplementedError

    def regressor(self, seed: int, rows: int) -> Any:
        """The unfitted twin for an amount, if `tasks` has regression."""
        raise NotImplementedError

    @abstractmethod
    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        """The twin, fitted on these rows, as plain data."""

    @abstractmethod
    def estimator(self, seed: int, rows: int) -> Any:
        """The unfitted scikit-learn twin for `rows` training rows. It has `predict_proba`."""


class Knn(Twinned):
    """The vote or the mean of the k nearest rows, by Euclidean distance."""

    tasks: ClassVar[frozenset[str]] = EVERY_TASK
    search_rows: ClassVar[int] = 8_000

    name: Literal["knn"] = "knn"
    k: int = Field(5, ge=1, le=MAX_K)
    """Neighbours that vote."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        return KnnScorer(design, splits, self.k, seed)

    def estimator(self, seed: int, rows: int) -> Any:
        return KNeighborsClassifier(min(self.k, rows), algorithm="brute")

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Neighbours(k=twin.n_neighbors, outputs=outputs, rows=x, labels=y)

    def fit_amounts(self, design: Design, seed: int) -> Predictor:
        centre, gaps = Tallies.of(design, np.arange(len(design.y)))
        k, link = min(self.k, len(gaps)), design.outcome.mean_link
        return NeighbourMeans(k=k, rows=design.x, link=link, offsets=centre, tallies=gaps)

    def regressor(self, seed: int, rows: int) -> Any:
        return KNeighborsRegressor(min(self.k, rows), algorithm="brute")


class Logistic(Twinned):
    """Logistic regression with a ridge penalty; multinomial past two classes."""

    votes: ClassVar[bool] = False
    has_equation: ClassVar[bool] = True
    search_rows: ClassVar[int] = 10_000
    fit_rows: ClassVar[int] = 200_000

    name: Literal["logistic"] = "logistic"
    c: float = Field(1.0, ge=1e-4, le=1e4)
    """The inverse strength of the penalty: smaller values shrink the coefficients more."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        return linear_scorer(design, splits, 1 / self.c)

    def estimator(self, seed: int, rows: int) -> Any:
        return LogisticRegression(alpha=1 / self.c, tol=1e-6, max_iter=5_000)

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Linear.of(twin, twin.classes_, outputs)


class RandomForest(Twinned):
    """The mean of trees grown on bootstrap samples, each split from a few random columns."""

    tasks: ClassVar[frozenset[str]] = EVERY_TASK
    search_rows: ClassVar[int] = 3_000
    fit_rows: ClassVar[int] = 100_000

    name: Literal["random_forest"] = "random_forest"
    trees: int = Field(50, ge=1, le=1_000)
    """Trees in the forest."""
    max_depth: int = Field(10, ge=1, le=64)
    """The most splits from a tree's root to a leaf."""
    min_leaf: int = Field(1, ge=1, le=10_000)
    """The fewest training rows in a leaf."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        return ForestScorer(design, splits, self._growth, seed)

    def estimator(self, seed: int, rows: int) -> Any:
        return RandomForestClassifier(**self._options(seed))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.averaged_trees(twin, outputs)

    def fit_amounts(self, design: Design, seed: int) -> Predictor:
        return BinnedDesign(design).fit(self._growth, seed)

    def regressor(self, seed: int, rows: int) -> Any:
        return RandomForestRegressor(max_features=1 / 3, **self._options(seed))

    @property
    def _growth(self) -> Growth:
        return Growth(self.trees, self.max_depth, self.min_leaf)

    def _options(self, seed: int) -> dict[str, int]:
        limits = {"max_depth": self.max_depth, "min_samples_leaf": self.min_leaf}
        return limits | {"n_estimators": self.trees, "random_state": _state(seed)}


class Svm(Twinned):
    """A support vector machine, its margins turned into probabilities."""

    search_rows: ClassVar[int] = 1_000
    fit_rows: ClassVar[int] = 10_000

    name: Literal["svm"] = "svm"
    c: float = Field(1.0, ge=1e-3, le=1e3)
    """The cost of a row on the wrong side of the margin."""
    kernel: Literal["rbf", "linear"] = "rbf"
    """`rbf` bends the boundary; `linear` keeps it flat."""

    def estimator(self, seed: int, rows: int) -> Any:
        return PlattScaled(SVC(C=self.c, kernel=self.kernel))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.support_vectors(twin, x, outputs)


class _TwinnedTrees(Twinned):
    tasks: ClassVar[frozenset[str]] = CLASSES_OR_AMOUNTS

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.averaged_trees(twin, outputs)

    def fit_amounts(self, design: Design, seed: int) -> Predictor:
        return export.regression_trees(self.regressor(seed, len(design.y)).fit(design.x, design.y))


class DecisionTree(_TwinnedTrees):
    """One tree, split by Gini impurity or by squared error."""

    search_rows: ClassVar[int] = 5_000
    fit_rows: ClassVar[int] = 200_000

    name: Literal["decision_tree"] = "decision_tree"
    max_depth: int = Field(6, ge=1, le=64)
    """The most splits from the root to a leaf."""
    min_leaf: int = Field(3, ge=1, le=10_000)
    """The fewest training rows in a leaf."""

    def estimator(self, seed: int, rows: int) -> Any:
        return DecisionTreeClassifier(
            max_depth=self.max_depth, min_samples_leaf=self.min_leaf, random_state=_state(seed)
        )

    def regressor(self, seed: int, rows: int) -> Any:
        limits = {"max_depth": self.max_depth, "min_samples_leaf": self.min_leaf}
        return standardised(DecisionTreeRegressor(random_state=_state(seed), **limits))


class AdaBoost(Twinned):
    """Boosted one-split trees, their margins turned into probabilities."""

    name: Literal["adaboost"] = "adaboost"
    trees: int = Field(25, ge=1, le=1_000)
    """Rounds of boosting."""
    learning_rate: float = Field(1.0, ge=1e-3, le=2)
    """The weight of each round."""

    def estimator(self, seed: int, rows: int) -> Any:
        rate, state = self.learning_rate, _state(seed)
        return PlattScaled(Boosted(n_estimators=self.trees, learning_rate=rate, random_state=state))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.boosted_trees(twin, outputs)


class Bagging(_TwinnedTrees):
    """The mean of full trees grown on bootstrap samples."""

    name: Literal["bagging"] = "bagging"
    trees: int = Field(10, ge=1, le=1_000)
    """Trees in the bag."""

    def estimator(self, seed: int, rows: int) -> Any:
        return BaggingClassifier(n_estimators=self.trees, random_state=_state(seed))

    def regressor(self, seed: int, rows: int) -> Any:
        return standardised(BaggingRegressor(n_estimators=self.trees, random_state=_state(seed)))


class Custom(Twinned):
    """A classifier or a regressor given in Python. It is never stored or sent."""

    tasks: ClassVar[frozenset[str]] = CLASSES_OR_AMOUNTS

    name: Literal["custom"] = "custom"
    model: SkipJsonSchema[Any] = Field(None, exclude=True)
    """Anything with `fit` and `predict`. It is copied, never fitted itself."""

    @field_validator("model")
    @classmethod
    def _classifies(cls, model: Any) -> Any:
        methods = (getattr(model, name, None) for name in ("fit", "predict"))
        if isinstance(model, type) or not all(map(callable, methods)):
            raise ValueError("a custom classifier is a Python object with fit and predict")
        return model

    def estimator(self, seed: int, rows: int) -> Any:
        copy = self._copy(seed)
        return copy if hasattr(copy, "predict_proba") else PlattScaled(copy)

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Foreign(estimator=twin, classes=np.unique(y), outputs=outputs)

    def regressor(self, seed: int, rows: int) -> Any:
        copy = self._copy(seed)
        if isinstance(copy, BaseEstimator) and is_classifier(copy):
            raise InputError(
                "unsupported_classifier",
                f"classifier: the target is an amount, and {type(copy).__name__} predicts "
                "classes. Give a regressor, or name a learner such as `linear`.",
            )
        return copy

    def fit_amounts(self, design: Design, seed: int) -> Predictor:
        twin = self.regressor(seed, len(design.y))
        twin.fit(design.x, design.y)
        return Foreign(estimator=twin, classes=None, outputs=1)

    def _copy(self, seed: int) -> Any:
        if self.model is None:
            raise InputError(
                "custom_classifier",
                "classifier `custom` stands for an object that only Python can pass; "
                "give that object again, or name a classifier such as `logistic`",
            )
        return adopt(self.model, _state(seed))


def _state(seed: int) -> int:
    """scikit-learn takes seeds of 32 bits."""
    return seed % 2**32
