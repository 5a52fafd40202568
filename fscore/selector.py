"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import (
    Tags,
    TransformerTags,
    assert_all_finite,
    check_consistent_length,
    check_random_state,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.errors import InputError, ScoringWarning, listing
from fscore.jobs.job import JobPlan
from fscore.jobs.local import run_plan
from fscore.outcomes.classification.metrics import METRICS, ClassMetric
from fscore.outcomes.metric import MetricName
from fscore.result import Result
from fscore.schema import parse
from fscore.spec import Spec
from fscore.tables.levels import fold
from fscore.tables.limits import Limits
from fscore.tables.lookup import among
from fscore.tables.reading import read_table

_GROUP = "<groups>"


class SelectionWarning(UserWarning):
    """A note of severity `warning` or `critical` from `FeatureSelector.fit`."""


@contextmanager
def _as_input_errors() -> Iterator[None]:
    """scikit-learn refuses a wrong X or y with a plain `ValueError`."""
    try:
        yield
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        raise InputError("invalid_argument", str(error)) from error


class FeatureSelector(ClassifierMixin, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Choose a panel, and predict from it with calibrated risks.

    `fit` does no outer validation: `cross_val_score` does that. Columns of an array are named `x0`,
    `x1` and so on. Each note of severity `warning` or above is raised as a `SelectionWarning`.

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

    def __init__(
        self,
        algorithm: Any = "auto",
        classifier: Any = None,
        *,
        metric: MetricName = "balanced_accuracy",
        max_features: int | None = None,
        screen: int | None = None,
        options: dict[str, Any] | None = None,
        threads: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.algorithm = algorithm
        self.classifier = classifier
        self.metric = metric
        self.max_features = max_features
        self.screen = screen
        self.options = options
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's patient, whose rows then stay together in the inner folds."""
        with _as_input_errors():
            frame = self._frame(self._checked(X, reset=True))
            name, y = getattr(y, "name", None), column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
            check_consistent_length(frame, y, groups)
        taken = {fold(column) for column in frame.columns}
        target = name if isinstance(name, str) and fold(name) not in {"", *taken} else "<y>"
        added = pd.DataFrame({target: y})
        if groups is not None:
            added[_GROUP] = pd.Series(pd.factorize(np.asarray(groups))[0]).replace(-1, np.nan)
        table = read_table(pd.concat([frame, added], axis=1))
        names = [column.name for column in table.profile.columns]
        target = names[self.n_features_in_]
        _check_labels(y, table.categories(target)[0])

        plan = JobPlan(self._spec(target, groups is not None), table)
        self.model_ = plan.model(combined := run_plan(plan, self.threads))
        self.result_ = _warn(combined.result)
        self.support_ = np.isin(names[: self.n_features_in_], self.result_.features)
        self.classes_, self._codes = np.unique(_labels(plan.cohort, y), return_inverse=True)
        self._unknown = np.unique(y[among(table, target, ["", *plan.cohort.flow.unknown[target]])])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, in the order of `classes_`."""
        risks = self._risks(X)
        probabilities = np.zeros((len(risks), len(self.classes_)))
        probabilities[:, self._codes] = risks
        return probabilities

    def predict(self, X: Any) -> Any:
        """Labels by the metric's decision rule, which favours rare classes unless `accuracy`."""
        risks = self._risks(X)
        labels = METRICS[self.result_.metric].rule.decide(risks, self.model_.file.priors)
        return self.classes_[self._codes[labels]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The selector's `metric`, on the rows with a known outcome.

        Higher is better, as scikit-learn expects, so the Brier score is negated.
        """
        risks, metric = self._risks(X), METRICS[self.result_.metric]
        with _as_input_errors():
            y = column_or_1d(y)
            check_consistent_length(risks, y, sample_weight)
        known = ~np.isin(y, self._unknown)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        members = y[known, None] == self.classes_[self._codes]
        return _score(metric, members, risks[known], self.model_.file.priors, weights)

    def transform(self, X: Any) -> Any:
        """The panel's columns as they were given. A DataFrame stays one."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        support = self.get_support()
        return validate_data(self, X, reset=False, skip_check_array=True).loc[:, support]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def _spec(self, target: str, grouped: bool) -> Spec:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            with _as_input_errors():
                seed = check_random_state(seed).randint(2**31)
        if not isinstance(self.options or {}, Mapping):
            raise InputError("invalid_request", "options: give a dict of spec fields.")
        fields = {"algorithm": self.algorithm, "metric": self.metric, "outer_folds": 0}
        fields |= {"max_features": self.max_features, "screen": self.screen, "seed": int(seed)}
        fields |= self.options or {}
        fields |= {} if self.classifier is None else {"classifier": self.classifier}
        fields |= {"group": _GROUP} if grouped else {}
        if "positive_label" in fields:
            raise InputError("conflict", "positive_label: pass a y of two classes instead.")
        spec = parse(Spec, fields | {"target": target})
        return spec.model_copy(update={"kinds": spec.kinds | {target: "categorical"}})

    def _checked(self, X: Any, *, reset: bool) -> Any:
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=isinstance(X, pd.DataFrame),
            accept_sparse=["csr", "csc"],
            dtype=None,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )

    def _frame(self, X: Any) -> pd.DataFrame:
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return _dense(X).set_axis(list(names), axis=1)

    def _risks(self, X: Any) -> Floats:
        """scikit-learn needs an answer for every row, so rows in another unit fail the whole call.

        An empty row is imputed and a rare outlier is clamped, as they are in an outer fold.
        """
        support = np.flatnonzero(self.get_support())
        with _as_input_errors():
            X = self._checked(X, reset=False)
        panel = _dense(X.iloc[:, support] if isinstance(X, pd.DataFrame) else X[:, support])
        batch = self.model_.reader.read(panel.set_axis(self.model_.features, axis=1))
        for note in (notes := batch.notes):
            many = note.code == "other_scale" and note.severity == "critical"
            if many or note.code in ("other_unit", "risks_withheld", "ambiguous_date"):
                raise InputError(note.code, note.message)
        for note in notes:
            if note.code == "other_scale":
                message = f"Values of {listing(note.columns)} far from training's were clamped."
                warnings.warn(message, ScoringWarning, stacklevel=3)
            elif note.severity == "critical":
                warnings.warn(f"{note.code}: {note.message}", ScoringWarning, stacklevel=3)
        return self.model_.file.fitted.predict(batch.values)


def _dense(X: Any) -> pd.DataFrame:
    Limits().check_shape(*X.shape)
    return pd.DataFrame(X.toarray() if hasattr(X, "tocsr") else X).reset_index(drop=True)


def _check_labels(y: Any, codes: Ints) -> None:
    spellings = np.unique(y[codes >= 0])
    if len(spellings) > codes.max() + 1:
        raise InputError(
            "labels",
            f"y spells one class in several ways: {listing(map(str, spellings))}. Pick one.",
        )


def _labels(cohort: Cohort, y: Any) -> Any:
    """The caller's label of each of the cohort's classes."""
    first = np.unique(cohort.training.y, return_index=True)[1]
    return y[cohort.training.rows[first]]


def _warn(result: Result) -> Result:
    """Validation is the caller's to do here, so its absence is no news."""
    notes = [note for note in result.notes if note.code != "not_validated"]
    for note in notes:
        if note.severity != "info":
            warnings.warn(f"{note.code}: {note.message}", SelectionWarning, stacklevel=3)
    return result.model_copy(update={"notes": notes})


def _score(
    metric: ClassMetric, members: Bools, risks: Floats, priors: Floats, weights: Any
) -> float:
    """By scikit-learn's twin of the metric, which takes weights and classes never seen."""
    twin = partial(getattr(metrics, metric.twin), sample_weight=weights)
    if not metric.higher_is_better:  # A loss sums over the classes, and so counts each error twice.
        return -float(sum(twin(members[:, c], risks[:, c]) for c in range(len(priors))) / 2)
    judged = np.array([1]) if len(priors) == 2 else np.flatnonzero(members.any(axis=0))
    if not metric.of_labels:
        return float(np.mean([twin(members[:, c], risks[:, c]) for c in judged]))
    y = np.where(members.any(axis=1), members.argmax(axis=1), -1)
    averages = "average" in signature(twin).parameters
    options = {"labels": judged, "average": "macro"} if averages else {}
    return float(twin(y, metric.rule.decide(risks, priors), **options))
