"""The arithmetic of survival beside lifelines, and beside its definitions pair by pair."""

import numpy as np
import pytest
from lifelines import AalenJohansenFitter, KaplanMeierFitter, NelsonAalenFitter
from lifelines.utils import concordance_index

from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import RiskSets, follow_up

HORIZON, EXACT = 6.0, 1e-10
OUTCOME = Survival.plain(HORIZON)
seeds = pytest.mark.parametrize("seed", range(4))


def cohort(seed, statuses=2, tied=True, rows=80):
    """With ties, many times are equal or 0, and so are many risks."""
    rng = np.random.default_rng(seed)
    time, risk = rng.exponential(8, rows), rng.random(rows)
    y = follow_up(time.round() if tied else time, rng.integers(statuses, size=rows))
    return y, risk.round(1) if tied else risk


def score(name, y, risk):
    metric = OUTCOME.metrics[name]
    return metric.score(metric.errors(risk[None, :, None], y, OUTCOME.priors(y))[0])


def uncensored_before(y, times):
    """An event that ties with a censoring comes first."""
    censoring = KaplanMeierFitter().fit(y["time"] + 1 - 0.01 * (y["status"] > 0), y["status"] == 0)
    return censoring.survival_function_at_times(times + 1 - 0.005).to_numpy()


def share_in_order(weights, risk):
    """`weights` are cases by controls."""
    return (weights * (np.sign(risk[:, None] - risk) + 1) / 2).sum() / weights.sum()


@seeds
def test_harrells_c_is_that_of_lifelines(seed):
    y, risk = cohort(seed)
    expected = concordance_index(y["time"], -risk, y["status"])
    assert score("c_index", y, risk) == pytest.approx(expected, abs=EXACT)


@seeds
def test_a_patient_with_a_competing_event_never_has_the_event(seed):
    y, risk = cohort(seed, statuses=3)
    expected = concordance_index(
        np.where(y["status"] == 2, 1e9, y["time"]), -risk, y["status"] == 1
    )
    assert score("c_index", y, risk) == pytest.approx(expected, abs=EXACT)


@seeds
@pytest.mark.parametrize("statuses", [2, 3])
def test_the_weighted_metrics_follow_their_definitions(seed, statuses):
    y, risk = cohort(seed, statuses)
    time, status = y["time"], y["status"]
    case, own = (status == 1) & (time <= HORIZON), 1 / uncensored_before(y, time)
    later = (time > time[:, None]) | ((time == time[:, None]) & (status != 1))
    rival = (status == 2) & ~later
    pairs = (case * own)[:, None] * (later * own[:, None] + rival * own)
    assert score("uno_c", y, risk) == pytest.approx(share_in_order(pairs, risk), abs=EXACT)

    weight = ((status > 0) | (time >= HORIZON)) / uncensored_before(y, np.minimum(time, HORIZON))
    area = share_in_order(np.outer(case * weight, ~case * weight), risk)
    assert score("roc_auc", y, risk) == pytest.approx(area, abs=EXACT)
    assert score("brier", y, risk) == pytest.approx(np.mean(weight * (case - risk) ** 2), abs=EXACT)


@seeds
def test_the_curves_are_those_of_lifelines(seed):
    y, _ = cohort(seed)
    sets, times = RiskSets(y), np.arange(12.0)
    survival = KaplanMeierFitter().fit(y["time"], y["status"]).survival_function_at_times(times)
    assert sets.incidence(times) == pytest.approx(1 - survival.to_numpy(), abs=EXACT)
    hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(y["time"], y["status"])
    assert sets.hazard_by(HORIZON) == pytest.approx(hazard.predict(HORIZON), abs=EXACT)
    assert sets.followed(times).tolist() == [(y["time"] >= time).sum() for time in times]

    y, _ = cohort(seed, statuses=3, tied=False)
    fitter = AalenJohansenFitter(calculate_variance=False).fit(y["time"], y["status"], 1)
    assert RiskSets(y).incidence(HORIZON) == pytest.approx(fitter.predict(HORIZON), abs=EXACT)


@seeds
@pytest.mark.parametrize("statuses", [2, 3])
def test_weights_and_residuals_balance(seed, statuses):
    y, _ = cohort(seed, statuses)
    sets = RiskSets(y)
    cases, weights = sets.cases(HORIZON)
    assert weights.mean() == pytest.approx(1)
    assert (cases * weights).mean() == pytest.approx(sets.incidence(HORIZON))
    assert sets.exposures().sum() == pytest.approx((y["status"] == 1).sum())


@pytest.mark.parametrize("statuses", [2, 3])
def test_true_risks_look_calibrated_despite_censoring(statuses):
    rng = np.random.default_rng(0)
    rate, rival = np.exp(rng.normal(-2.5, 1, 6000)), 0.08 * (statuses - 2) + 1e-9
    times = rng.exponential(
        1 / np.array([np.full_like(rate, 0.1), rate, np.full_like(rate, rival)])
    )
    y = follow_up(times.min(axis=0), times.argmin(axis=0))
    risk = rate / (rate + rival) * -np.expm1(-(rate + rival) * HORIZON)
    assessed = OUTCOME.assess(
        risk[None, :, None], y, np.arange(len(y)), OUTCOME.priors(y), "c_index"
    )
    measures = assessed.measures()
    assert measures["calibration_slope"] == pytest.approx(1, abs=0.1)
    assert measures["observed_rate"] == pytest.approx(risk.mean(), abs=0.015)
    truly = np.mean((risk > 0.3) * (risk - (1 - risk) * 3 / 7))
    assert assessed.details()["curves"].net_benefit[29].model == pytest.approx(truly, abs=0.015)


def test_calibration_undoes_an_exaggerated_hazard():
    rng = np.random.default_rng(0)
    rate = np.exp(rng.normal(-2.5, 0.7, 4000))
    times = rng.exponential(1 / np.array([np.full_like(rate, 0.1), rate]))
    y = follow_up(times.min(axis=0), times.argmin(axis=0))
    raw, priors = -np.expm1(-20 * rate[:, None] ** 2), OUTCOME.priors(y)
    calibrated = OUTCOME.calibrate(raw, y, priors, votes=False).apply(raw, priors)
    assert calibrated[:, 0] == pytest.approx(-np.expm1(-rate * HORIZON), abs=0.04)
