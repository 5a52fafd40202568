"""The learners that a spec can name as its `classifier`. `AnyLearner` is the registry.

Reading a spec must not load Numba or scikit-learn, so each method imports what it needs.
"""

from pydantic.json_schema import SkipJsonSchema

from fscore.scoring.learners.additive import Additive, Ensemble
from fscore.scoring.learners.base import Learner
from fscore.scoring.learners.linear import Cox, Ridge
from fscore.scoring.learners.twinned import (
    AdaBoost,
    Bagging,
    Custom,
    DecisionTree,
    Knn,
    Logistic,
    RandomForest,
    Svm,
)

__all__ = [
    "AdaBoost",
    "Additive",
    "AnyLearner",
    "Bagging",
    "Cox",
    "Custom",
    "DecisionTree",
    "Ensemble",
    "Knn",
    "Learner",
    "Logistic",
    "RandomForest",
    "Ridge",
    "Svm",
    "UsedLearner",
]

AnyLearner = (
    Additive
    | Ensemble
    | Knn
    | Logistic
    | Ridge
    | Cox
    | RandomForest
    | Svm
    | DecisionTree
    | AdaBoost
    | Bagging
)
UsedLearner = AnyLearner | SkipJsonSchema[Custom]
