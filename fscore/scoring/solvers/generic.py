"""Scoring with any scikit-learn classifier or regressor, refitted for every mask and split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.design import Design, Split


@dataclass(frozen=True)
class GenericScorer:
    design: Design
    splits: Sequence[Split]
    estimator: Callable[[int], Any]
    """Makes an unfitted model for a number of training rows."""

    def __call__(self, masks: Bools) -> Floats:
        tested = sum(len(split.test) for split in self.splits)
        risks = np.empty((len(masks), tested, self.design.outputs), np.float32)
        with config_context(assume_finite=True):
            for out, columns in zip(risks, self.design.columns(masks), strict=True):
                x = self.design.x[:, columns]
                np.concatenate([self._predict(x, split) for split in self.splits], out=out)
        return risks

    def _predict(self, x: Floats, split: Split) -> Floats:
        known, y = x[split.train], self.design.y[split.train]
        # Some models refuse one class or constant columns; the priors are all there is then.
        learnable = len(split.test) and (y != y[0]).any() and (known != known[0]).any()
        if not self.design.has_classes:
            if not learnable:
                return np.full((len(split.test), 1), y.mean())
            model = self.estimator(len(y))
            model.fit(known, y)
            return np.reshape(model.predict(x[split.test]), (-1, 1))
        counts = np.bincount(y, minlength=self.design.outputs)
        risks: Floats = np.tile(counts / len(y), (len(split.test), 1))
        if learnable:
            model = self.estimator(len(y)).fit(known, y)
            risks[:, counts > 0] = model.predict_proba(x[split.test])
        return risks


class PlattScaled(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Probabilities from a logistic regression on a classifier's margins, or on its labels."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, x: Floats, y: Ints) -> Self:
        self.classes_ = np.unique(y)
        self.model_ = clone(self.model, safe=False)
        self.model_.fit(x, y)
        margins = self._margins(x)
        self.scale_ = margins.std() or 1.0
        self.link_ = LogisticRegression(max_iter=5_000).fit(margins / self.scale_, y)
        return self

    def predict_proba(self, x: Floats) -> Any:
        return self.link_.predict_proba(self._margins(x) / self.scale_)

    def predict(self, x: Floats) -> Any:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def _margins(self, x: Floats) -> Any:
        if hasattr(self.model_, "decision_function"):
            return np.reshape(self.model_.decision_function(x), (len(x), -1))
        return np.equal.outer(self.model_.predict(x), self.classes_).astype(float)


class Boosted(AdaBoostClassifier):  # type: ignore[misc]
    """AdaBoost refuses rows on which no split beats chance. Unequal weights end that tie."""

    def fit(self, x: Floats, y: Ints) -> Any:
        return super().fit(x, y, 1 + 1e-6 * np.random.default_rng(0).random(len(y)))


def adopt(model: Any, seed: int) -> Any:
    """An unfitted copy of a user's model that repeats its results."""
    copy = clone(model, safe=False)
    if hasattr(copy, "get_params"):
        unset = (name for name, value in copy.get_params().items() if value is None)
        copy.set_params(**{name: seed for name in unset if name.endswith("random_state")})
    return copy


def standardised(regressor: Any) -> Any:
    """Fitted to z-scores, because a tree stops splitting where the variance is tiny."""
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)
