"""Risks on wide tables, where a panel can be fitted to luck; and the model written out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import fscore
from tests.jobs.samples import noise
from tests.patients import patients

SCREENED = {"screen": 15, "classifier": "logistic"}
METHODS = {
    "auto": {},
    "filter": {"algorithm": "filter", "classifier": "logistic"},
    "mda": {"algorithm": {"name": "mda", "iterations": 20}, **SCREENED},
    "exhaustive": {"algorithm": "exhaustive", "max_features": 2, **SCREENED},
}


@pytest.mark.parametrize("fields", METHODS.values(), ids=METHODS)
def test_a_panel_chosen_from_noise_gives_about_the_constant_risk(fields):
    spreads = []
    for seed in range(3):
        model = fscore.fit(noise(80, 300, seed), target="died", outer_folds=0, **fields)
        spreads.append(model.predict(noise(200, 300, 9)).risk.std())
    # Calibrated on the rows that chose the panel, they would spread by about 0.3.
    assert np.median(spreads) < 0.03


def by_hand(model, row):
    log_odds = np.array(model.intercepts)
    for term in model.terms:
        value = row[term.column]
        if pd.isna(value):
            log_odds += term.missing.coefficients
        if term.kind == "categorical":
            log_odds += 0 if pd.isna(value) else term.levels.get(value, term.other).coefficients
            continue
        value = term.impute if pd.isna(value) else value
        if term.kind == "numeric":
            log_odds += np.multiply(term.coefficients, np.clip(value, term.low, term.high))
        else:
            curves = np.transpose([effect.coefficients for effect in term.effects])
            log_odds += [np.interp(value, term.values, curve) for curve in curves]
    return softmax([0, *log_odds])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_written_additive_model_gives_the_models_risks(classes):
    def table(seed):
        frame = patients(400, seed, noise=0)
        frame["died"] += (classes - 2) * (frame.age > 70)
        frame["stage"], frame["dose"] = (frame.lactate // 1.5).clip(0, 3), 5 + 5 * (frame.age > 60)
        return frame.assign(lactate=frame.lactate.mask(frame.index % 9 == 0))

    training, new = table(0), table(1)[:60]
    every = list(training.columns.drop("died"))
    model = fscore.fit(training, target="died", classifier="additive", require=every, outer_folds=0)
    written = model.result.model
    assert {term.kind for term in written.terms} == {"curve", "numeric", "categorical"}
    expected = np.array([by_hand(written, row) for _, row in new.iterrows()])
    risks = model.predict(new).filter(like="risk").to_numpy()
    np.testing.assert_allclose(risks, expected[:, -risks.shape[1] :], atol=1e-4)


def test_a_job_says_how_many_patients_its_model_will_refuse():
    frame = patients(noise=0)[["lactate", "died"]]
    frame["lactate"] = frame.lactate.mask(frame.index % 3 == 0)
    model = fscore.fit(frame, target="died", outer_folds=0)
    [note] = [note for note in model.result.notes if note.code == "rows_without_values"]
    assert note.message.startswith(f"{model.predict(frame).risk.isna().sum()} of 300 rows")
    assert fscore.evaluate(model, frame).risk_drift[0].status == "stable"


def test_repeated_rows_do_not_make_luck_look_like_signal():
    spreads = []
    for seed in range(6):
        frame = noise(40, 10, seed).assign(patient=range(40))
        visits = frame.loc[frame.index.repeat(10)]
        model = fscore.fit(visits, target="died", group="patient", outer_folds=0)
        spreads.append(model.predict(noise(200, 10, 9)).risk.std())
    assert np.median(spreads) < 0.02
