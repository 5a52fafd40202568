"""The additive model and the ensemble, against scikit-learn and against their own scorers."""

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from fscore.scoring.design import Split
from fscore.scoring.learners import Additive, Cox, Ensemble, Ridge
from fscore.scoring.predictors import AnyPredictor
from fscore.scoring.solvers.splines import RANK_SCALE, VALUE_SCALE, Splines
from tests.scoring.designs import amounts, blobs, design_of, everything, times


def mixed(rows, columns, classes, seed=0):
    """With a flag, a constant, a column that is mostly 0, and one of three values."""
    design = blobs(rows, columns, classes, seed)
    x = design.x
    x[:, 1], x[:, 2], x[:, 3], x[:, 4] = (
        x[:, 1] > 0,
        1,
        x[:, 3].clip(1),
        x[:, 4].clip(-1, 1).round(),
    )
    return design


def test_the_shapes_are_the_value_and_about_the_rank():
    x = np.random.default_rng(0).lognormal(size=(2000, 1))
    design = design_of(x, np.arange(2000) % 2)
    value, rank, _ = Splines(design.x).expand(design).x.T
    np.testing.assert_allclose(value, VALUE_SCALE * x[:, 0], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(rank / RANK_SCALE / 12**0.5 + 0.5, rankdata(x) / 2000, atol=0.05)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("rows", "columns"), [(200, 6), (30, 80)], ids=["tall", "wide"])
def test_the_fit_is_sklearns_on_the_shapes(rows, columns, classes):
    design, new = mixed(rows, columns, classes), mixed(50, columns, classes, seed=1)
    splines = Splines(design.x)
    twin = LogisticRegression(alpha=columns / 3, tol=1e-8, max_iter=5000)
    twin.fit(splines.expand(design).x.astype(float), design.y)
    expected = twin.predict_proba(splines.expand(new).x.astype(float))
    np.testing.assert_allclose(
        Additive(variance=3).fit(design, 0).predict(new.x), expected, atol=3e-3
    )
    both = design_of(np.vstack([design.x, new.x]), np.r_[design.y, new.y])
    split = Split(np.arange(rows), rows + np.arange(50))
    [scored] = Additive(variance=3).scorer(both, [split], 0)(everything(both))
    np.testing.assert_allclose(scored, expected, atol=3e-3)


@pytest.mark.parametrize(("make", "linear"), [(amounts, Ridge), (times, Cox)])
@pytest.mark.parametrize(("rows", "columns"), [(200, 6), (30, 80)], ids=["tall", "wide"])
def test_other_outcomes_get_their_linear_model_of_the_shapes(make, linear, rows, columns):
    design, split = make(rows + 50, columns), Split(np.arange(rows), rows + np.arange(50))
    curved = Splines(design.x[:rows]).expand(design)
    twin = linear(penalty=columns / 3).fit(curved.take(split.train), 0)
    expected = twin.predict(curved.x[rows:])
    fitted = Additive(variance=3).fit(design.take(split.train), 0)
    np.testing.assert_allclose(fitted.predict(design.x[rows:]), expected, atol=1e-4)
    [scored] = Additive(variance=3).scorer(design, [split], 0)(everything(design))
    np.testing.assert_allclose(scored, expected, atol=5e-3)


def test_a_u_shape_is_found():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    design = design_of(x, (rng.random(3000) < expit(x[:, 0] ** 2 - 1.5)).astype(int))
    at = np.array([[-1.5], [0], [1.5]])
    risks = Additive().fit(design, 0).predict(at)[:, 1]
    np.testing.assert_allclose(risks, expit(at[:, 0] ** 2 - 1.5), atol=0.08)


@pytest.mark.parametrize("learner", [Additive(), Ensemble(trees=10)], ids=lambda one: one.name)
def test_a_stored_model_gives_each_row_the_same_risk_alone(learner):
    plain = mixed(90, 6, 3)
    design, new = design_of(plain.x, plain.y, classes=4), mixed(20, 6, 3, seed=1).x.astype(float)
    fitted = learner.fit(design, 0)
    stored = TypeAdapter(AnyPredictor).validate_json(fitted.model_dump_json())
    stored.check(6, 4)
    alone = np.concatenate([stored.predict(row[None]) for row in new])
    np.testing.assert_array_equal(alone, fitted.predict(new))
    assert not alone[:, 3].any()
    assert not stored.holds_rows
    with pytest.raises(ValueError, match="column that does not exist"):
        stored.check(5, 4)
