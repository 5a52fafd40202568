"""The scikit-learn selector for an amount."""

from typing import Any, Self

from sklearn import metrics
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array, column_or_1d

from fscore.arrays import Floats
from fscore.selector.base import PanelSelector, as_input_errors

_SCORERS = {
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


class RegressionSelector(RegressorMixin, PanelSelector):  # type: ignore[misc]
    """Choose a panel, and predict an amount from it.

    The parameters and attributes are those of `FeatureSelector`.

    Examples
    --------
    >>> from fscore import RegressionSelector
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> list(RegressionSelector(max_features=2).fit(X, y).transform(X))
    ['bmi', 's5']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's patient, whose rows then stay together in the inner folds."""
        frame, name = self._training_frame(X), getattr(y, "name", None)
        with as_input_errors():
            y = check_array(
                column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y"
            )
        self._fit(frame, y, name, groups, "numeric")
        return self

    def predict(self, X: Any) -> Floats:
        """The expected amounts."""
        return self._predictions(X)[:, 0]

    def predict_interval(self, X: Any) -> Floats:
        """For each row, the lower and the upper end of its 90% interval."""
        return self._predictions(X)[:, 1:]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The selector's `metric`. Higher is better, so `rmse` and `mae` are negated."""
        predictions, metric = self.predict(X), self.model_.file.outcome.metric(self.result_.metric)
        with as_input_errors():
            score = float(_SCORERS[metric.name](y, predictions, sample_weight=sample_weight))
        return score if metric.higher_is_better else -score
