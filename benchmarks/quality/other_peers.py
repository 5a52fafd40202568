"""Ready-made selectors for survival and for amounts, set up as a careful analyst would."""

from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LassoCV

from benchmarks.quality.peers import Fitted
from fscore.arrays import Floats, Targets
from fscore.outcomes.survival.outcome import Survival
from fscore.scoring.design import Split

MOST_ABESS_COLUMNS = 30
MOST_ABESS_ROWS = 1_600
"""Its Cox fit is quadratic in the rows, and takes hours on more. The rows come shuffled."""


def c_index(risks: Floats, y: Targets) -> Floats:
    """Harrell's, of each column of risks."""
    return 1 - Survival.plain(1).discrimination.errors(risks.T[..., None], y, np.ones(1))


def cox_net(l1_ratio: float, x: Floats, y: Targets, folds: list[Split]) -> Fitted:
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    theirs = Surv.from_arrays(y["status"] == 1, y["time"])
    net = partial(CoxnetSurvivalAnalysis, l1_ratio=l1_ratio, tol=1e-5)
    whole = net(n_alphas=30, alpha_min_ratio=0.01 if x.shape[1] < len(x) / 3 else 0.1).fit(
        x, theirs
    )
    scores = np.zeros(len(whole.alphas_))
    for train, test in folds:
        path = net(alphas=whole.alphas_).fit(x[train], theirs[train]).coef_
        scores[: path.shape[1]] += c_index(x[test] @ path, y[test])
    weights = whole.coef_[:, 1 + scores[1:].argmax()]
    return weights != 0, lambda new: new @ weights


def _abess(kind: str, x: Floats, y: Floats, folds: list[Split]) -> Fitted:
    import abess

    varied = x.std(axis=0) > 0
    sizes = range(1, min(MOST_ABESS_COLUMNS, varied.sum()) + 1)
    fold = np.zeros(len(x), int)
    for number, (_, test) in enumerate(folds):
        fold[test] = number
    model = getattr(abess, kind)(support_size=sizes, cv=len(folds))
    model.fit(x[:, varied], y, cv_fold_id=fold)
    weights = np.zeros(x.shape[1])
    weights[varied] = model.coef_
    return weights != 0, lambda new: new @ weights + model.intercept_


def abess_cox(x: Floats, y: Targets, folds: list[Split]) -> Fitted:
    x, y = x[:MOST_ABESS_ROWS], y[:MOST_ABESS_ROWS]
    folds = [Split(*(rows[rows < len(y)] for rows in fold)) for fold in folds]
    return _abess("CoxPHSurvivalAnalysis", x, np.column_stack([y["time"], y["status"]]), folds)


def lasso(x: Floats, y: Floats, folds: list[Split]) -> Fitted:
    model = LassoCV(cv=folds).fit(x, y)
    return model.coef_ != 0, model.predict


def from_forest(x: Floats, y: Floats, folds: list[Split]) -> Fitted:
    forest = RandomForestRegressor(100, min_samples_leaf=5, max_features=1 / 3, random_state=0)
    kept = SelectFromModel(forest, max_features=min(50, x.shape[1])).fit(x, y).get_support()
    forest.fit(x[:, kept], y)
    return kept, lambda new: forest.predict(new[:, kept])


def boosting(x: Floats, y: Floats, folds: list[Split]) -> Fitted:
    model = HistGradientBoostingRegressor(learning_rate=0.05, max_depth=4, max_iter=150)
    return np.ones(x.shape[1], dtype=bool), model.fit(x, y).predict


SURVIVAL_PEERS = {
    "Cox lasso": partial(cox_net, 1.0),
    "Cox elastic net": partial(cox_net, 0.5),
    "abess": abess_cox,
}
REGRESSION_PEERS = {
    "lasso": lasso,
    "abess": partial(_abess, "LinearRegression"),
    "forest importance": from_forest,
    "boosting on all columns": boosting,
}
