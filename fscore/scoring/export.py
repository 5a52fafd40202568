"""From scikit-learn's fitted models to predictors, which are plain data."""

from typing import Any

import numpy as np

from fscore.arrays import Floats
from fscore.outcomes.classification.probabilities import widen
from fscore.scoring.predictors.linear import Linear
from fscore.scoring.predictors.support_vectors import SupportVectors
from fscore.scoring.predictors.trees import Trees


def averaged_trees(model: Any, outputs: int) -> Trees:
    """Of a tree, a forest or a bag of trees."""
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    shares = [widen(tree.value[:, 0], model.classes_, outputs) / len(trees) for tree in trees]
    return Trees.of(trees, shares, getattr(model, "estimators_features_", None))


def regression_trees(standardised: Any) -> Trees:
    """Of a tree or a bag of trees that was fitted to z-scores."""
    model, scaler = standardised.regressor_, standardised.transformer_
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    gaps = [tree.value[:, 0] * scaler.scale_ / len(trees) for tree in trees]
    return Trees.of(trees, gaps, getattr(model, "estimators_features_", None), offsets=scaler.mean_)


def boosted_trees(scaled: Any, outputs: int) -> Trees:
    """Of `PlattScaled` AdaBoost. Its margins are sums over leaves, and so then are its log-odds."""
    boosted, link, classes = scaled.model_, _link(scaled, outputs), len(scaled.classes_)
    votes = np.where(np.eye(classes), 1, -1 / (classes - 1))
    margins = votes[:, 1:] - votes[:, :1] if classes == 2 else votes
    log_odds = margins @ link.weights.T / boosted.estimator_weights_.sum()
    trees = [member.tree_ for member in boosted.estimators_]
    # Boosting may stop early, and leave weights without a tree.
    weighted = zip(trees, boosted.estimator_weights_, strict=False)
    values = [weight * log_odds[tree.value[:, 0].argmax(axis=1)] for tree, weight in weighted]
    return Trees.of(trees, values, link="softmax", offsets=link.intercepts)


def support_vectors(scaled: Any, x: Floats, outputs: int) -> SupportVectors:
    """Of a `PlattScaled` SVC with scikit-learn's default gamma, fitted on `x`."""
    machine = scaled.model_
    return SupportVectors(
        gamma=1 / (x.shape[1] * x.var() or 1) if machine.kernel == "rbf" else None,
        rows=machine.support_vectors_,
        counts=machine.n_support_,
        duals=machine.dual_coef_,
        intercepts=machine.intercept_,
        link=_link(scaled, outputs),
    )


def _link(scaled: Any, outputs: int) -> Linear:
    link = Linear.of(scaled.link_, scaled.classes_, outputs)
    return link.updated(weights=link.weights / scaled.scale_)
