"""The learners that scikit-learn has too."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from fscore.arrays import Floats, Targets
from fscore.errors import InputError
from fscore.scoring import export
from fscore.scoring.design import Design, Scorer, Split
from fscore.scoring.learners.base import Learner
from fscore.scoring.predictors.base import Predictor
from fscore.scoring.predictors.foreign import Foreign
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.predictors.neighbours import MAX_K, Neighbours
from fscore.scoring.solvers.growth import Growth


class Twinned(Learner):
    """A learner that scikit-learn has too. That twin fits it, and scores unless we are faster."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        from fscore.scoring.solvers.generic import GenericScorer

        return GenericScorer(design, splits, lambda rows: self.estimator(seed, rows))

    def fit(self, design: Design, seed: int) -> Predictor:
        twin = self.estimator(seed, len(design.y))
        twin.fit(design.x, design.y)
        return self.export(twin, design.x, design.y, design.outputs)

    @abstractmethod
    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        """The twin, fitted on these rows, as plain data."""

    @abstractmethod
    def estimator(self, seed: int, rows: int) -> Any:
        """The unfitted scikit-learn twin for `rows` training rows. It has `predict_proba`."""


class Knn(Twinned):
    """The vote of the k nearest rows, by Euclidean distance."""

    search_rows: ClassVar[int] = 8_000

    name: Literal["knn"] = "knn"
    k: int = Field(5, ge=1, le=MAX_K)
    """Neighbours that vote."""

    def scorer(self, design: Design, splits: Sequence[Split], seed: int) -> Scorer:
        from fscore.scoring.solvers.knn import KnnScorer

        return KnnScorer(design, splits, self.k, seed)

    def estimator(self, seed: int, rows: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(min(self.k, rows), algorithm="brute")

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Neighbours(k=twin.n_neighbors, outputs=outputs, rows=x, labels=y)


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
        from fscore.scoring.solvers.logistic import LogisticScorer

        return LogisticScorer(design, splits, self.c)

    def estimator(self, seed: int, rows: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=self.c, tol=1e-6, max_iter=5_000)

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Linear.of(twin, twin.classes_, outputs)


class RandomForest(Twinned):
    """The mean of trees grown on bootstrap samples, each split from a few random columns."""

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
        from fscore.scoring.solvers.forest import ForestScorer

        return ForestScorer(design, splits, Growth(self.trees, self.max_depth, self.min_leaf), seed)

    def estimator(self, seed: int, rows: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            self.trees,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_leaf,
            random_state=_state(seed),
        )

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.averaged_trees(twin, outputs)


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
        from sklearn.svm import SVC

        from fscore.scoring.solvers.generic import PlattScaled

        return PlattScaled(SVC(C=self.c, kernel=self.kernel))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.support_vectors(twin, x, outputs)


class DecisionTree(Twinned):
    """One tree of Gini splits."""

    search_rows: ClassVar[int] = 5_000
    fit_rows: ClassVar[int] = 200_000

    name: Literal["decision_tree"] = "decision_tree"
    max_depth: int = Field(6, ge=1, le=64)
    """The most splits from the root to a leaf."""
    min_leaf: int = Field(3, ge=1, le=10_000)
    """The fewest training rows in a leaf."""

    def estimator(self, seed: int, rows: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(
            max_depth=self.max_depth, min_samples_leaf=self.min_leaf, random_state=_state(seed)
        )

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.averaged_trees(twin, outputs)


class AdaBoost(Twinned):
    """Boosted one-split trees, their margins turned into probabilities."""

    name: Literal["adaboost"] = "adaboost"
    trees: int = Field(25, ge=1, le=1_000)
    """Rounds of boosting."""
    learning_rate: float = Field(1.0, ge=1e-3, le=2)
    """The weight of each round."""

    def estimator(self, seed: int, rows: int) -> Any:
        from fscore.scoring.solvers.generic import Boosted, PlattScaled

        rate, state = self.learning_rate, _state(seed)
        return PlattScaled(Boosted(n_estimators=self.trees, learning_rate=rate, random_state=state))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.boosted_trees(twin, outputs)


class Bagging(Twinned):
    """The mean of full trees grown on bootstrap samples."""

    name: Literal["bagging"] = "bagging"
    trees: int = Field(10, ge=1, le=1_000)
    """Trees in the bag."""

    def estimator(self, seed: int, rows: int) -> Any:
        from sklearn.ensemble import BaggingClassifier

        return BaggingClassifier(n_estimators=self.trees, random_state=_state(seed))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return export.averaged_trees(twin, outputs)


class Custom(Twinned):
    """A classifier object given in Python. It is never stored or sent."""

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
        from fscore.scoring.solvers.generic import adopt

        if self.model is None:
            raise InputError(
                "custom_classifier",
                "classifier `custom` stands for an object that only Python can pass; "
                "give that object again, or name a classifier such as `logistic`",
            )
        return adopt(self.model, _state(seed))

    def export(self, twin: Any, x: Floats, y: Targets, outputs: int) -> Predictor:
        return Foreign(estimator=twin, classes=np.unique(y), outputs=outputs)


def _state(seed: int) -> int:
    """scikit-learn takes seeds of 32 bits."""
    return seed % 2**32
