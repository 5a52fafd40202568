"""Validation by site: what is left out, and what a site's own marks are worth."""

import io

import numpy as np
import pandas as pd
import pytest

import fscore
from fscore.cohort.splits import site_splits
from fscore.jobs.local import plan_job, run_plan
from tests.patients import patients, stays

QUICK = {"target": "died", "site": "hospital", "algorithm": "filter", "classifier": "logistic"}


def hospitals(count, rows=120):
    """Later hospitals have more deaths, and their `assay` reads higher."""
    parts = [patients(rows, seed, intercept=4 * seed / count - 2.5) for seed in range(count)]
    frame = pd.concat(parts, keys=range(count), names=["hospital", None]).reset_index(0)
    noise = np.random.default_rng(0).normal(0, 0.1, len(frame))
    return frame.assign(assay=frame.hospital + noise).reset_index(drop=True)


def test_each_site_is_a_fold_with_an_estimate_of_its_own_and_is_no_candidate():
    combined = run_plan(plan_job(hospitals(4), QUICK | {"exclude": "assay"}))
    result, rows = combined.result, pd.read_csv(io.BytesIO(combined.rows))
    assert (result.validation.folds, result.validation.repeats) == (4, 1)
    assert (rows.groupby((rows.row - 1) // 120).fold.nunique() == 1).all()
    assert ("hospital", "site") in [(column.name, column.reason) for column in result.left_out]
    assert [(site.level, site.rows) for site in result.validation.sites] == [
        (str(level), 120) for level in range(4)
    ]
    assert all(site.intervals["roc_auc"][0] > 0.5 for site in result.validation.sites)
    # No site lends its own prevalence to the model that predicts it.
    first, *_, last = (site.intervals["calibration_intercept"] for site in result.validation.sites)
    assert first[1] < 0 < last[0]


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "brier"])
def test_a_marker_that_only_tells_the_site_is_at_chance(metric):
    fields = QUICK | {"include": "assay", "metric": metric}
    assert (
        fscore.select(hospitals(5), **fields | {"site": None}).validation.metrics["roc_auc"] > 0.65
    )
    result = fscore.select(hospitals(5), **fields)
    assert result.validation.metrics["roc_auc"] == pytest.approx(0.5, abs=0.05)
    assert "chance_level" in [note.code for note in result.notes]


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_a_marker_of_the_site_explains_nothing_of_an_amount(metric):
    frame = hospitals(5).assign(stay=lambda rows: 2 * rows.hospital + rows.noise0)
    fields = {"target": "stay", "include": "assay", "metric": metric, "classifier": "linear"}
    result = fscore.select(frame, **QUICK | fields)
    assert result.validation.metrics["r2"] < 0.02
    assert result.validation.importance["assay"] < 0.02
    assert "chance_level" in [note.code for note in result.notes]


def test_a_tiny_site_changes_neither_the_interval_nor_the_front():
    frame = stays(600).drop(columns="cost")
    fields = QUICK | {"target": "score", "site": "ward", "classifier": "linear"}
    plain = fscore.select(frame, **fields)
    frame.loc[:2, "ward"] = "day"
    tiny = fscore.select(frame, **fields)
    assert tiny.validation.interval == pytest.approx(plain.validation.interval, abs=0.02)
    assert tiny.front[0].score == pytest.approx(plain.front[0].score, abs=0.02)


def test_many_sites_share_ten_folds():
    validation = fscore.select(hospitals(24, rows=20), **QUICK).validation
    assert (validation.folds, len(validation.sites)) == (10, 24)


def test_a_site_can_be_held_out_and_rows_without_a_site_are_one_more():
    frame = hospitals(4).astype({"hospital": "Int64"})
    frame.loc[frame.hospital == 0, "hospital"] = None
    result = fscore.select(frame, holdout={"column": "hospital", "values": 3}, **QUICK)
    assert [site.level for site in result.validation.sites] == ["1", "2", "(missing)"]
    assert (result.validation.folds, result.holdout.rows) == (3, 120)


@pytest.mark.parametrize("seed", range(20))
def test_no_site_and_no_patient_is_on_both_sides_and_every_row_is_tested_once(seed):
    rng = np.random.default_rng(seed)
    sites, people = rng.integers(rng.integers(2, 30), size=300), rng.integers(250, size=300)
    splits = site_splits(sites, people, 10)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(300))
    for train, test in splits:
        assert not set(sites[train]) & set(sites[test])
        assert not set(people[train]) & set(people[test])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"site": "died"}, "is the target"),
        ({"require": "hospital"}, "it is the site column"),
        ({"repeats": 2}, "each site once"),
        ({"drop_rows": {"hospital": [1, 2]}}, "too few patients or outcomes"),
    ],
)
def test_refusals(fields, message):
    with pytest.raises(fscore.InputError, match=message):
        fscore.select(hospitals(3), **QUICK | fields)
