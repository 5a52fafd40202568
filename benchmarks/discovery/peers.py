"""The columns that each peer finds, with its defaults and on one thread."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from boruta import BorutaPy
from ipss.main import ipss
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import follow_up


def with_ipss(selector: str, x: np.ndarray, outcome: pd.DataFrame, fdr: float) -> set[int]:
    with (
        patch("ipss.helpers.LogisticRegression", _lasso_logistic),
        patch("ipss.preselection.LogisticRegression", _lasso_logistic),
        patch("ipss.base_selectors.linear.LogisticRegression", _lasso_logistic),
    ):
        found = ipss(x, _response(outcome), selector=selector, target_fdr=fdr)
    return {*map(int, found["selected_features"])}


def with_boruta(x: np.ndarray, outcome: pd.DataFrame, fdr: float) -> set[int]:
    """It has no rate to set. Its trees are as deep as its authors advise."""
    y = _response(outcome)
    forest = RandomForestClassifier if y.dtype.kind == "i" else RandomForestRegressor
    boruta = BorutaPy(forest(max_depth=5, max_features="sqrt"), n_estimators="auto", random_state=0)
    return {*np.flatnonzero(boruta.fit(x, y).support_).tolist()}


def _response(outcome: pd.DataFrame) -> np.ndarray:
    """Neither peer knows censoring, so they get martingale residuals."""
    if "time" not in outcome:
        return outcome.y.to_numpy()
    return Survival.plain(1).responses(follow_up(outcome.time, outcome.y))[:, 0]


def _lasso_logistic(penalty: str, **options: object) -> LogisticRegression:
    """IPSS asks for the lasso by a parameter that scikit-learn no longer has."""
    return LogisticRegression(l1_ratio=int(penalty == "l1"), **options)


PEERS = {
    "IPSS, boosting": partial(with_ipss, "gb"),
    "IPSS, lasso": partial(with_ipss, "l1"),
    "Boruta": with_boruta,
}
