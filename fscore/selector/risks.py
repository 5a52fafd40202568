"""The scikit-learn selector for classes, and for the time to an event."""

from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn import metrics
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from fscore.arrays import Bools, Floats, Ints
from fscore.errors import InputError, listing
from fscore.outcomes.classification.metrics import METRICS, ClassMetric
from fscore.outcomes.survival.times import follow_up
from fscore.selector.base import PanelSelector, as_input_errors
from fscore.tables.lookup import among
from fscore.tables.table import Table


class FeatureSelector(ClassifierMixin, PanelSelector):  # type: ignore[misc]
    """Choose a panel, and predict from it with calibrated risks.

    `fit` does no outer validation: `cross_val_score` does that. Columns of an array are named `x0`,
    `x1` and so on. Each note of severity `warning` or above is raised as a `SelectionWarning`.

    `y` is classes or, for survival, a structured array of a boolean event and a time, as
    scikit-survival's `Surv` makes it. For an amount, use `RegressionSelector`.

    Parameters
    ----------
    algorithm, classifier, metric, max_features, screen
        The fields of `fscore.Spec` with the same names.
    options
        Any other fields of the spec, such as `{"require": ["age"]}`.
    threads
        Threads that share the search. The result is the same for any number.
    random_state
        The spec's `seed`, or a NumPy generator to draw it from.

    Attributes
    ----------
    result_
        The job's `fscore.Result`.
    model_
        The `fscore.Model`, which can be saved, and which flags and explains each row.
    support_
        Whether each column of X is in the panel.

    Examples
    --------
    >>> from fscore import FeatureSelector
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> FeatureSelector(max_features=1).fit(X, y).transform(X).shape
    (569, 1)
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's patient, whose rows then stay together in the inner folds."""
        frame, name = self._training_frame(X), getattr(y, "name", None)
        if _is_structured(y):
            event, time = _event_and_time(y)
            self._fit(frame, event, y.dtype.names[0], groups, "categorical", time)
            self.classes_, self._codes = np.array([False, True]), np.arange(2)
            return self
        with as_input_errors():
            y = column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
        cohort = self._fit(frame, y, name, groups, "categorical")
        training, target = cohort.training, cohort.target.name
        labels = y[training.rows[np.unique(training.y, return_index=True)[1]]]
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        unknown = among(training.table, target, ["", *cohort.flow.unknown[target]])
        self._unknown = np.unique(y[unknown])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, in the order of `classes_`. For survival, at the horizon."""
        risks = self._predictions(X)
        if self.result_.horizon:
            return np.column_stack([1 - risks, risks])
        probabilities = np.zeros((len(risks), len(self.classes_)))
        probabilities[:, self._codes] = risks
        return probabilities

    def predict(self, X: Any) -> Any:
        """Labels by a `threshold` in `options`, or else by the metric's decision rule.

        That rule favours rare classes, unless the metric is `accuracy`.
        For survival it gives the risks, as the estimators of scikit-survival do.
        """
        risks = self._predictions(X)
        if self.result_.horizon:
            return risks[:, 0]
        return self.classes_[self._codes[self._labels(risks)]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The selector's `metric`, on the rows with a known outcome.

        Higher is better, as scikit-learn expects, so the Brier score is negated.
        """
        risks = self._predictions(X)
        if self.result_.horizon:
            return self._survival_score(risks, y, sample_weight)
        with as_input_errors():
            y = column_or_1d(y)
            check_consistent_length(risks, y, sample_weight)
        known = ~np.isin(y, self._unknown)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        members = y[known, None] == self.classes_[self._codes]
        risks = risks[known]
        return _score(METRICS[self.result_.metric], members, risks, self._labels(risks), weights)

    def _labels(self, risks: Floats) -> Ints:
        priors, metric, threshold = self.model_.file.decision
        return METRICS[metric].rule.decide(risks, priors, threshold)

    def _check_target(self, y: Any, table: Table, target: str) -> None:
        codes = table.categories(target)[0]
        spellings = np.unique(y[codes >= 0])
        if len(spellings) > codes.max() + 1:
            raise InputError(
                "labels",
                f"y spells one class in several ways: {listing(map(str, spellings))}. Pick one.",
            )

    def _survival_score(self, risks: Floats, y: Any, sample_weight: Any) -> float:
        if sample_weight is not None:
            raise InputError("invalid_argument", "sample_weight: survival scores take none.")
        (event, time), file = _event_and_time(y), self.model_.file
        with as_input_errors():
            check_consistent_length(risks, y)
        metric = file.outcome.metric(file.metric)
        score = metric.score(
            float(metric.errors(risks[None], follow_up(time, event), file.priors)[0])
        )
        return score if metric.higher_is_better else -score


class SurvivalSelector(FeatureSelector):
    """A `FeatureSelector` for a structured `y`, which cross-validation does not try to stratify.

    Examples
    --------
    >>> from fscore import SurvivalSelector
    >>> from sklearn.model_selection import cross_val_score
    >>> cross_val_score(SurvivalSelector(), X, Surv.from_arrays(died, days))  # doctest: +SKIP
    """

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), estimator_type=None, classifier_tags=None)


def _is_structured(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def _event_and_time(y: Any) -> tuple[Bools, Floats]:
    parts = [y[name] for name in y.dtype.names] if _is_structured(y) else []
    if len(parts) != 2 or parts[0].dtype != bool or parts[1].dtype.kind not in "iuf":
        raise InputError(
            "invalid_argument",
            "y: for survival, give a structured array whose first field is the event, as booleans, "
            "and whose second is the time.",
        )
    with as_input_errors():
        assert_all_finite(parts[1], input_name="y")
    return parts[0], parts[1]


def _score(metric: ClassMetric, members: Bools, risks: Floats, labels: Ints, weights: Any) -> float:
    """By scikit-learn's twin of the metric, which takes weights and classes never seen."""
    classes = risks.shape[1]
    twin = partial(getattr(metrics, metric.twin), sample_weight=weights)
    if not metric.higher_is_better:  # A loss sums over the classes, and so counts each error twice.
        return -float(sum(twin(members[:, c], risks[:, c]) for c in range(classes)) / 2)
    judged = np.array([1]) if classes == 2 else np.flatnonzero(members.any(axis=0))
    if not metric.of_labels:
        return float(np.mean([twin(members[:, c], risks[:, c]) for c in judged]))
    y = np.where(members.any(axis=1), members.argmax(axis=1), -1)
    averages = "average" in signature(twin).parameters
    options = {"labels": judged, "average": "macro"} if averages else {}
    return float(twin(y, labels, **options))
