"""A pipeline can stop on the critical notes, and a warning means something."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from fscore.reports.job import job_report
from fscore_cli.terminal import show_result
from tests.jobs.samples import codes, noise, outcome
from tests.patients import patients


def above_info(result):
    return {note.code: note.severity for note in result.notes if note.severity != "info"}


def scrambled(frame, share):
    rng = np.random.default_rng(0)
    changed = rng.random(len(frame)) < share
    return frame.assign(died=np.where(changed, rng.permutation(frame.died), frame.died))


@pytest.mark.parametrize("seed", range(6))
def test_a_sound_job_has_no_warning(seed):
    result, _ = outcome(patients(600, seed), holdout=patients(300, seed + 10))
    assert above_info(result) == {}
    assert not result.holdout_failed


@pytest.mark.parametrize("fields", [{}, {"outer_folds": 0}])
def test_a_holdout_at_chance_is_critical(fields):
    result, _ = outcome(patients(600), holdout=scrambled(patients(300, 1), 1), **fields)
    assert (result.notes[0].code, result.notes[0].severity) == ("holdout_chance_level", "critical")
    assert {"risks_uninformative", "miscalibrated"} <= set(codes(result))


def test_a_holdout_far_below_the_validation_is_critical_and_leads(capsys):
    result, _ = outcome(patients(1500), holdout=scrambled(patients(1500, 1), 0.45))
    assert above_info(result)["holdout_drop"] == "critical"
    assert "holdout_chance_level" not in codes(result)

    page = job_report(result, [])
    assert f'<p class="score">{result.holdout.metrics["roc_auc"]:.3f}' in page
    assert page.index("This panel, on") < page.index("This way of choosing a panel")
    show_result(result)
    shown = capsys.readouterr().out
    assert shown.index("Hold-out") < shown.index("Validated")


def test_a_holdout_of_a_few_rows_that_agrees_stops_nothing():
    few = patients(seed=1).sort_values("lactate").iloc[[0, 1, 2, -3, -2, -1]]
    result, _ = outcome(patients(600), holdout=few.assign(died=[0, 0, 1, 1, 1, 1]))
    assert above_info(result) == {"holdout_too_small": "warning"}


def test_risks_from_noise_get_a_warning():
    assert above_info(outcome(noise(80, 500, 0))[0])["risks_uninformative"] == "warning"


def test_risks_that_are_too_extreme_for_the_holdout_get_a_warning():
    later = patients(1500, seed=1)
    later["died"] ^= later.index % 4 == 0
    assert above_info(outcome(patients(600), holdout=later)[0])["miscalibrated"] == "warning"


@pytest.mark.parametrize(
    ("load", "most"), [(load_breast_cancer, 0), (load_wine, 1), (load_iris, 1)]
)
def test_an_easy_table_is_no_leak(load, most):
    result, _ = outcome(load(as_frame=True).frame, target="target")
    assert len([code for code in codes(result) if "suspicious" in code]) <= most
    assert "easy_table" in codes(result)


def test_a_leak_stands_out_in_an_easy_table():
    frame = load_breast_cancer(as_frame=True).frame
    frame["charges"] = 8 * frame.target + np.random.default_rng(0).normal(size=len(frame))
    result, _ = outcome(frame, target="target")
    assert [n.columns for n in result.notes if n.code == "suspicious_column"] == [["charges"]]
