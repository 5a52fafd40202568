"""Every figure has an interval, and they agree with the textbook's where it has one."""

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import fscore
from fscore.outcomes.classification.outcome import Classification
from fscore.validation.intervals import Jackknife
from tests.patients import followed, patients, stays

QUICK = {"algorithm": "filter", "outer_folds": 2, "repeats": 1}
KINDS = {
    "classes": (patients, {"target": "died", "classifier": "logistic"}),
    "survival": (followed, {"target": "status", "time": "days", "classifier": "cox"}),
    "amount": (stays, {"target": "cost", "exclude": "score", "classifier": "linear"}),
}


def assessed(rows, seed, slope=1.0, intercept=0.0, visits=1):
    """Risks whose log-odds need this slope and intercept."""
    rng = np.random.default_rng(seed)
    said = rng.normal(-1, 1.2, rows)
    y = (rng.random(rows) < expit(intercept + slope * said)).astype(int).repeat(visits)
    risks = expit(np.column_stack([-said, said])).repeat(visits, axis=0)
    groups, priors = np.arange(rows).repeat(visits), np.array([0.7, 0.3])
    return Classification.numbered(2).assess(risks[None], y, groups, priors, "roc_auc")


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_has_an_interval_and_every_baseline_a_paired_difference(kind):
    make, fields = KINDS[kind]
    result = fscore.select(make(), holdout=make(seed=1), **QUICK, **fields)
    validation = result.validation
    for scored in (validation, result.holdout):
        assert scored.interval == scored.intervals[result.metric]
        for name, value in scored.metrics.items():
            assert scored.intervals[name][0] < value < scored.intervals[name][1], name
    baseline = validation.baselines["all_features"]
    for name in (result.metric, validation.discrimination):
        gap = baseline.differences[name]
        assert gap.difference == pytest.approx(validation.metrics[name] - baseline.metrics[name])
        assert gap.interval[0] <= gap.difference <= gap.interval[1]


@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (0.3, 1), (4, -2), (-1, 0), (1, 6)])
def test_the_calibration_slope_and_intercept_are_those_of_logistic_regression(slope, intercept):
    rows = assessed(2000, 0, slope, intercept)
    said, figures = logit(rows.predictions[0, :, 1:]), rows.measures()
    twin = LogisticRegression(alpha=1e-9, tol=1e-10).fit(said, rows.y)
    assert figures["calibration_slope"] == pytest.approx(twin.coef_[0, 0], abs=1e-3)
    assert expit(said + figures["calibration_intercept"]).mean() == pytest.approx(rows.y.mean())


def test_a_share_has_about_wilsons_interval_and_a_patients_visits_count_once():
    rows = assessed(1000, 0)
    ours = Jackknife(rows).intervals()
    found = binomtest(int(rows.labels[0] @ rows.y), int(rows.y.sum()))
    assert ours["sensitivity"] == pytest.approx(found.proportion_ci(method="wilson"), abs=0.015)
    repeated = Jackknife(assessed(1000, 0, visits=3)).intervals()
    assert repeated["calibration_slope"] == pytest.approx(ours["calibration_slope"], abs=1e-3)


def test_the_band_of_the_calibration_curve_holds_the_true_curve():
    held = []
    for seed in range(40):
        for point in assessed(800, seed, 0.6, 0.3).details()["curves"].smooth_calibration:
            truth = expit(0.3 + 0.6 * logit(point.predicted))
            held.append(point.interval[0] <= truth <= point.interval[1])
    assert 0.91 < np.mean(held) < 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_noise_is_called_chance(kind):
    make, fields = KINDS[kind]
    result = fscore.select(make(), include="noise*", **QUICK, **fields)
    assert "chance_level" in [note.code for note in result.notes]
    assert result.sample_size.assumed


def test_one_enormous_cost_does_not_make_a_real_signal_chance():
    frame = stays(1000)
    frame.loc[frame.lactate.idxmax(), "cost"] = 100_000
    codes = [note.code for note in fscore.select(frame, **QUICK, **KINDS["amount"][1]).notes]
    assert "imprecise_score" in codes
    assert "chance_level" not in codes
