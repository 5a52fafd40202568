"""`fscore.FeatureSelector` among scikit-learn's tools."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import fscore
from fscore import FeatureSelector
from fscore.outcomes.classification.metrics import METRICS
from tests.jobs.samples import QUICK, SHORT_MDA
from tests.jobs.test_spec import visits
from tests.jobs.test_values import survival
from tests.patients import patients


@pytest.mark.filterwarnings("ignore::fscore.SelectionWarning")
@pytest.mark.slow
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


@pytest.mark.parametrize(
    "labels", [("lived", "died"), ("ckd", "notckd"), (False, True), (2.0, 1.0), ("1,000", "<5")]
)
def test_the_result_has_the_labels_and_the_positive_class_of_select(labels):
    frame = patients().assign(died=lambda f: np.array(labels)[f.died])
    selector = FeatureSelector("filter", "logistic").fit(frame.drop(columns="died"), frame.died)
    result = fscore.select(frame, target="died", **QUICK)
    assert selector.result_.classes == result.classes
    assert selector.result_.positive_class == result.positive_class
    assert selector.result_.model == result.model
    assert selector.classes_.tolist() == sorted(labels)
    assert (selector.predict(frame.drop(columns="died")) == frame.died).mean() > 0.7


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("target", ["died", "ward"])
def test_score_is_the_selectors_metric(metric, target):
    frame, new = patients(), patients(seed=1)
    y = frame.pop(target)
    selector = FeatureSelector("filter", "logistic", metric=metric).fit(frame, y)
    fields = QUICK | {"target": target, "metric": metric, "outer_folds": 0}
    expected = fscore.select(frame.join(y), holdout=new, **fields).holdout.score
    score = selector.score(new.drop(columns=target), new[target])
    assert score == pytest.approx(-expected if metric == "brier" else expected)


def test_the_checks_of_a_job_hold_and_warn():
    X = survival("futime").assign(age=lambda f: f.age.mask(f.index < 20, 999))
    y = X.pop("died").map({0: "no", 1: "yes"}).mask(X.index >= 380, "Unknown")
    with pytest.warns(fscore.SelectionWarning, match="censoring_ignored"):
        selector = FeatureSelector("filter", "logistic").fit(X, y)
    assert "futime" not in selector.get_feature_names_out()
    assert selector.classes_.tolist() == ["no", "yes"]
    assert selector.score(X, y) == selector.score(X[:380], y[:380])
    gaps = X.assign(age=X.age.replace(999, np.nan))
    assert (selector.predict_proba(X) == selector.predict_proba(gaps)).all()


def test_sparse_input_gives_the_same_panel():
    X = patients().drop(columns=["ward", "smoker"])
    y, X = X.pop("died"), X.to_numpy()
    dense, thin = (FeatureSelector("filter").fit(each, y) for each in (X, sparse.csr_array(X)))
    assert (dense.predict_proba(X) == thin.predict_proba(sparse.coo_array(X))).all()
    assert (thin.transform(sparse.csr_array(X)).toarray() == dense.transform(X)).all()


@pytest.mark.parametrize(
    ("parameters", "rows"),
    [
        ({"options": {"requires": "age"}}, 50),
        ({"options": ["age"]}, 50),
        ({"metric": "auc"}, 50),
        ({"random_state": "x"}, 50),
        ({}, 49),
    ],
)
def test_a_wrong_argument_is_an_input_error(parameters, rows):
    X = patients(50)
    with pytest.raises(fscore.InputError):
        FeatureSelector(**parameters).fit(X.drop(columns="died"), X.died[:rows])
