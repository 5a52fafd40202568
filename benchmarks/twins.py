"""The nearest that scikit-learn and scikit-survival have to each of our learners."""

from typing import Any

from sklearn import ensemble, linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis

from fscore.scoring.learners import Cox, Ridge
from fscore.scoring.learners.additive import MAX_DEPTH, MAX_DRAWS, Additive, Ensemble


def twin(learner: Any, rows: int, task: str = "classification") -> Any:
    if isinstance(learner, Ridge | Cox):
        return _linear(task)
    if isinstance(learner, Additive):
        # Three shapes for each column, as ours has.
        splines = SplineTransformer(n_knots=3, degree=2, include_bias=False)
        return make_pipeline(splines, _linear(task))
    if isinstance(learner, Ensemble):
        return _vote(learner, rows, task)
    if task == "survival":
        limits = {"max_depth": learner.max_depth, "min_samples_leaf": learner.min_leaf}
        return RandomSurvivalForest(learner.trees, low_memory=True, random_state=0, **limits)
    return learner.regressor(0, rows) if task == "regression" else learner.estimator(0, rows)


def _linear(task: str) -> Any:
    if task == "survival":
        return CoxPHSurvivalAnalysis(alpha=1)
    return linear_model.Ridge() if task == "regression" else linear_model.LogisticRegression()


def _vote(learner: Ensemble, rows: int, task: str) -> Any:
    options = {
        "n_estimators": learner.trees,
        "max_depth": MAX_DEPTH,
        "min_samples_leaf": learner.min_leaf,
        "max_samples": min(rows, MAX_DRAWS),
        "random_state": 0,
    }
    curves = "curves", twin(learner.additive, rows, task)
    if task == "regression":
        forest = ensemble.RandomForestRegressor(max_features=1 / 3, **options)
        return ensemble.VotingRegressor([curves, ("trees", forest)])
    forest = ensemble.RandomForestClassifier(**options)
    return ensemble.VotingClassifier([curves, ("trees", forest)], voting="soft")
