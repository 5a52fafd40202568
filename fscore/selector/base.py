"""The search as a scikit-learn estimator, whatever the kind of outcome."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import (
    Tags,
    TransformerTags,
    check_consistent_length,
    check_random_state,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from fscore.arrays import Bools, Floats
from fscore.cohort.cohort import Cohort
from fscore.errors import InputError, ScoringWarning, listing
from fscore.jobs.job import JobPlan
from fscore.jobs.local import run_plan
from fscore.outcomes.metric import MetricName
from fscore.result import Result
from fscore.schema import parse
from fscore.spec import Spec
from fscore.tables.levels import fold
from fscore.tables.limits import Limits
from fscore.tables.reading import read_table
from fscore.tables.table import Table

_GROUP, _TIME = "<groups>", "<time>"


class SelectionWarning(UserWarning):
    """A note of severity `warning` or `critical` from a selector's `fit`."""


@contextmanager
def as_input_errors() -> Iterator[None]:
    """scikit-learn refuses a wrong X or y with a plain `ValueError`."""
    try:
        yield
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        raise InputError("invalid_argument", str(error)) from error


class PanelSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """What the selectors of every kind of outcome share."""

    def __init__(
        self,
        algorithm: Any = "auto",
        classifier: Any = None,
        *,
        metric: MetricName | None = None,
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

    def _fit(
        self, frame: pd.DataFrame, y: Any, name: object, groups: Any, kind: str, time: Any = None
    ) -> Cohort:
        """`name` is y's own, and `kind` its entry in the spec's `kinds`."""
        with as_input_errors():
            check_consistent_length(frame, y, groups)
        taken = {fold(column) for column in frame.columns}
        target = name if isinstance(name, str) and fold(name) not in {"", *taken} else "<y>"
        added, roles = pd.DataFrame({target: y}), {}
        if groups is not None:
            added[_GROUP] = pd.Series(pd.factorize(np.asarray(groups))[0]).replace(-1, np.nan)
            roles["group"] = _GROUP
        if time is not None:
            added[_TIME], roles["time"] = time, _TIME
            roles["positive_label"] = "true"
        table = read_table(pd.concat([frame, added], axis=1))
        names = [column.name for column in table.profile.columns]
        target = names[self.n_features_in_]
        self._check_target(y, table, target)

        spec = self._spec(roles | {"target": target})
        plan = JobPlan(spec.updated(kinds=spec.kinds | {target: kind}), table)
        self.model_ = plan.model(combined := run_plan(plan, self.threads))
        self.result_ = _warn(combined.result)
        self.support_ = np.isin(names[: self.n_features_in_], self.result_.features)
        return plan.cohort

    def _check_target(self, y: Any, table: Table, target: str) -> None:
        """Refuse a y that the table has read otherwise than scikit-learn would."""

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

    def _spec(self, roles: Mapping[str, str]) -> Spec:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            with as_input_errors():
                seed = check_random_state(seed).randint(2**31)
        if not isinstance(self.options or {}, Mapping):
            raise InputError("invalid_request", "options: give a dict of spec fields.")
        fields = {"algorithm": self.algorithm, "metric": self.metric, "outer_folds": 0}
        fields |= {"max_features": self.max_features, "screen": self.screen, "seed": int(seed)}
        fields |= self.options or {}
        fields |= {} if self.classifier is None else {"classifier": self.classifier}
        if "positive_label" in fields:
            raise InputError("conflict", "positive_label: pass a y of two classes instead.")
        return parse(Spec, {**fields, **roles})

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

    def _training_frame(self, X: Any) -> pd.DataFrame:
        with as_input_errors():
            X = self._checked(X, reset=True)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return _dense(X).set_axis(list(names), axis=1)

    def _predictions(self, X: Any) -> Floats:
        """scikit-learn needs an answer for every row, so rows in another unit fail the whole call.

        An empty row is imputed and a rare outlier is clamped, as they are in an outer fold.
        """
        support = np.flatnonzero(self.get_support())
        with as_input_errors():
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


def _warn(result: Result) -> Result:
    """Validation is the caller's to do here, so its absence is no news."""
    notes = [note for note in result.notes if note.code != "not_validated"]
    for note in notes:
        if note.severity != "info":
            warnings.warn(f"{note.code}: {note.message}", SelectionWarning, stacklevel=4)
    return result.model_copy(update={"notes": notes})
