"""The search as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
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

from fscore.arrays import Bools, Floats
from fscore.errors import InputError
from fscore.scoring.metrics import decide
from fscore.selection.job import JobPlan
from fscore.selection.local import run_plan
from fscore.selection.names import listing
from fscore.spec import Metric, Spec
from fscore.tables.levels import level_key
from fscore.tables.reading import read_table

_TARGET, _GROUP = "<y>", "<groups>"


class FeatureSelector(ClassifierMixin, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Choose a panel, and predict from it with calibrated risks.

    Parameters are the fields of `fscore.Spec` with the same names, and `options` takes any
    others, such as `{"require": ["age"]}`. Columns of an array are named `x0`, `x1` and so on.
    `fit` does no outer validation: `cross_val_score` does that. It sets `result_` to the job's
    `fscore.Result`.
    """

    def __init__(
        self,
        algorithm: Any = "auto",
        classifier: Any = None,
        *,
        metric: Metric = "balanced_accuracy",
        max_features: int | None = None,
        options: dict[str, Any] | None = None,
        threads: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.algorithm = algorithm
        self.classifier = classifier
        self.metric = metric
        self.max_features = max_features
        self.options = options
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's patient, whose rows then stay together in the inner folds."""
        frame = self._frame(X, reset=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        check_consistent_length(frame, y, groups)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len({level_key(str(label)) for label in self.classes_}) < len(self.classes_):
            spellings = listing(map(str, self.classes_))
            raise InputError(
                "labels", f"y spells one class in several ways: {spellings}. Pick one."
            )
        added = {_TARGET: codes} | (
            {} if groups is None else {_GROUP: pd.factorize(np.asarray(groups))[0]}
        )
        table = read_table(pd.concat([frame, pd.DataFrame(added).replace(-1, np.nan)], axis=1))

        plan = JobPlan(self._spec(groups is not None), table)
        self.result_ = run_plan(plan, self.threads).result
        names = [column.name for column in table.profile.columns[: self.n_features_in_]]
        self.support_ = np.isin(names, self.result_.features)
        mask = plan.mask(self.result_.features)
        self._panel, self._priors = plan.cohort.features.keep(mask), plan.cohort.priors
        self._model = plan.final_model(mask, self.result_.classifier)
        self._codes = np.array(plan.cohort.classes, dtype=np.intp)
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
        return self.classes_[self._codes[decide(self.result_.metric, risks, self._priors)]]

    def transform(self, X: Any) -> Any:
        """The panel's columns as they were given. A DataFrame stays one."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        support = self.get_support()
        return validate_data(self, X, reset=False, skip_check_array=True).loc[:, support]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def _spec(self, grouped: bool) -> Spec:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        fields = {"algorithm": self.algorithm, "metric": self.metric, "outer_folds": 0}
        fields |= {"max_features": self.max_features, "seed": int(seed), **(self.options or {})}
        fields |= {} if self.classifier is None else {"classifier": self.classifier}
        fields |= {"group": _GROUP} if grouped else {}
        if "positive_label" in fields:
            raise InputError("conflict", "positive_label: pass a y of two classes instead.")
        kinds = {**fields.get("kinds", {}), _TARGET: "categorical"}
        return Spec.model_validate(fields | {"target": _TARGET, "kinds": kinds})

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        framed = isinstance(X, pd.DataFrame)
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=framed,
            dtype=None,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis=1).reset_index(drop=True)

    def _risks(self, X: Any) -> Floats:
        support = self.get_support()
        panel = self._frame(X, reset=False).loc[:, support].set_axis(self._panel.names, axis=1)
        return self._model.risks(self._panel.read(read_table(panel), np.arange(len(panel))))
