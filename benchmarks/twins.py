"""The nearest that scikit-learn has to each of our learners."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from fscore.scoring.learners.additive import MAX_DEPTH, MAX_DRAWS, Additive, Ensemble


def twin(learner: Any, rows: int) -> Any:
    if isinstance(learner, Additive):
        # Three shapes for each column, as ours has.
        splines = SplineTransformer(n_knots=3, degree=2, include_bias=False)
        return make_pipeline(splines, LogisticRegression())
    if isinstance(learner, Ensemble):
        forest = RandomForestClassifier(
            learner.trees,
            max_depth=MAX_DEPTH,
            min_samples_leaf=learner.min_leaf,
            max_samples=min(rows, MAX_DRAWS),
            random_state=0,
        )
        parts = [("curves", twin(learner.additive, rows)), ("trees", forest)]
        return VotingClassifier(parts, voting="soft")
    return learner.estimator(0, rows)
