"""Ready-made selectors, set up as a careful analyst would."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fscore.arrays import Bools, Floats, Ints
from fscore.outcomes.classification.metrics import METRICS
from fscore.scoring.design import Split

Fitted = tuple[Bools, Callable[[Floats], Floats]]
"""The columns that a peer kept, and its way to predict."""


def encoder(candidates: pd.DataFrame) -> tuple[Any, Ints]:
    """Fitted median imputation, scaling and one-hot codes, and each output's source column."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    levels = OneHotEncoder(
        drop="if_binary", handle_unknown="infrequent_if_exist", max_categories=25
    )
    categorical = ~candidates.columns.isin(candidates.select_dtypes("number").columns)
    parts = [("n", numbers, ~categorical), ("c", levels, categorical)]
    fitted = ColumnTransformer(parts, sparse_threshold=0).fit(candidates)
    names = fitted.get_feature_names_out()
    return fitted, np.array([int(name[4:].split("_")[0]) for name in names])


def roc_auc(probabilities: Floats, y: Ints) -> float:
    """One class against the rest, averaged over the classes present."""
    priors = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    return 1 - float(METRICS["roc_auc"].errors(probabilities[None], y, priors)[0])


def _scoring(model: Any, x: Floats, y: Ints) -> float:
    probabilities = np.zeros((len(y), max(y.max(), model.classes_.max()) + 1))
    probabilities[:, model.classes_] = model.predict_proba(x)
    return roc_auc(probabilities, y)


def _forest() -> Any:
    return RandomForestClassifier(200, min_samples_leaf=3, random_state=0)


def _refit(model: Any, kept: Bools, x: Floats, y: Ints) -> Fitted:
    model.fit(x[:, kept], y)
    return kept, lambda new: model.predict_proba(new[:, kept])


def lasso(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    model = OneVsRestClassifier(LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0))
    grid = {"estimator__alpha": [1 / c for c in (0.01, 0.03, 0.1, 0.3, 1, 3)]}
    best = GridSearchCV(model, grid, scoring=_scoring, cv=folds).fit(x, y).best_estimator_
    return np.any([part.coef_[0] != 0 for part in best.estimators_], axis=0), best.predict_proba


def k_best(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    model = make_pipeline(SelectKBest(), LogisticRegression(alpha=1 / 0.3, max_iter=1000))
    grid = {"selectkbest__k": sorted({min(k, x.shape[1]) for k in (3, 5, 10, 20, 50)})}
    best = GridSearchCV(model, grid, scoring=_scoring, cv=folds).fit(x, y).best_estimator_
    return best[0].get_support(), best.predict_proba


def from_forest(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    selector = SelectFromModel(_forest(), max_features=min(50, x.shape[1])).fit(x, y)
    return _refit(_forest(), selector.get_support(), x, y)


def whole_forest(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    return _refit(_forest(), np.ones(x.shape[1], dtype=bool), x, y)


def boruta(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5)
    selector = BorutaPy(forest, n_estimators="auto", random_state=0).fit(x, y)
    return _refit(_forest(), selector.ranking_ == selector.ranking_.min(), x, y)


def mrmr(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    from mrmr import mrmr_classif

    chosen = mrmr_classif(pd.DataFrame(x), pd.Series(y), K=10, n_jobs=1, show_progress=False)
    kept = np.isin(np.arange(x.shape[1]), chosen)
    return _refit(LogisticRegression(alpha=1 / 0.3, max_iter=1000), kept, x, y)


def genetic(x: Floats, y: Ints, folds: list[Split]) -> Fitted:
    from sklearn_genetic import GAFeatureSelectionCV

    model = LogisticRegression(alpha=1 / 0.3, max_iter=1000)
    selector = GAFeatureSelectionCV(
        model, cv=folds, scoring=_scoring, population_size=15, generations=10, verbose=False
    )
    return _refit(model, selector.fit(x, y).support_, x, y)


PEERS = {
    "lasso": lasso,
    "SelectKBest": k_best,
    "SelectFromModel": from_forest,
    "forest on all columns": whole_forest,
    "mRMR": mrmr,
    "sklearn-genetic-opt": genetic,
    "Boruta": boruta,
}
SLOW_PEERS = ["mRMR", "sklearn-genetic-opt", "Boruta"]
"""They run on each table's first fold only."""
