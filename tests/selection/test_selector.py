"""`fscore.FeatureSelector` among scikit-learn's tools."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from fscore import FeatureSelector
from tests.selection.tables import SHORT_MDA, patients
from tests.selection.test_question import visits


def test_scikit_learn_estimator_checks():
    checks = check_estimator(FeatureSelector(), on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 50


def test_a_frame_with_text_and_gaps_keeps_its_names():
    X = patients(500)
    y = X.pop("died").map({0: "lived", 1: "died"})
    X.loc[::9, ["lactate", "ward"]] = None
    selector = FeatureSelector().fit(X, y)
    names = selector.get_feature_names_out().tolist()
    assert {"age", "lactate", "ward"} <= set(names)
    assert selector.transform(X).equals(X[names])
    assert selector.score(X, y) > 0.7
    assert (
        (selector.predict_proba(X)[:, 0] > (y == "died").mean()) == (selector.predict(X) == "died")
    ).all()


def test_pipelines_and_model_selection():
    X = patients().drop(columns=["ward", "smoker"])
    y = X.pop("died")
    pipeline = make_pipeline(FeatureSelector(SHORT_MDA, "logistic"), LogisticRegression())
    grid = GridSearchCV(
        pipeline, {"featureselector__max_features": [1, 2]}, cv=3, scoring="roc_auc"
    )
    assert grid.fit(X, y).best_estimator_[0].get_feature_names_out().tolist() == ["age", "lactate"]
    assert cross_val_score(FeatureSelector("filter"), X.to_numpy(), y, cv=3).mean() > 0.6


def test_groups_keep_a_patient_out_of_their_own_fold():
    X = visits()
    y, groups = X.pop("died"), np.char.add("P", X.pop("patient_id").to_numpy().astype(str))
    selector = FeatureSelector(SHORT_MDA)
    assert selector.fit(X, y, groups=groups).result_.search_score < 0.78
    assert selector.fit(X, y).result_.search_score > 0.78


def test_two_spellings_of_one_class_are_refused():
    with pytest.raises(ValueError, match="'YES', 'Yes'"):
        FeatureSelector().fit(patients(30), ["Yes", "YES", "No"] * 10)
