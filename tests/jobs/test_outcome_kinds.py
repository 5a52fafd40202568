"""How a job reads a time to an event or an amount, and what it refuses or leaves out."""

import numpy as np
import pandas as pd
import pytest

from fscore import InputError
from fscore.cohort.cohort import Cohort
from fscore.schema import parse
from fscore.spec import Question
from fscore.tables.reading import read_table
from tests.patients import followed, patients, stays

SURVIVAL = {"target": "status", "time": "days"}
PLAIN, RIVALS, STAYS = followed(), followed(competing=0.4), stays()


def cohort(frame, **fields):
    return Cohort(parse(Question, fields), read_table(frame))


def left_out(frame, **fields):
    return {column.name: column.reason for column in cohort(frame, **fields).left_out}


@pytest.mark.parametrize(
    "levels",
    [
        (False, True),
        ("No", "YES"),
        ("alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("Censored", "Event"),
        ("no relapse", "relapse"),
    ],
)
def test_a_plain_yes_or_no_is_the_event(levels):
    spelled = PLAIN.assign(status=np.array(levels)[PLAIN.status])
    assert (cohort(spelled, **SURVIVAL).training.y["status"] == PLAIN.status).all()


@pytest.mark.parametrize(
    ("frame", "fields", "message"),
    [
        (PLAIN.assign(status=PLAIN.status + 1), {}, "files differ in which"),
        (PLAIN.assign(status=PLAIN.status * 2), {}, "files differ in which"),
        (PLAIN.assign(status=np.array(["A", "D"])[PLAIN.status]), {}, "files differ in which"),
        (PLAIN.rename(columns={"status": "is_alive"}), {"target": "is_alive"}, "positive_label"),
        (PLAIN.rename(columns={"status": "CNSR"}), {"target": "CNSR"}, "positive_label"),
        (RIVALS, {}, "positive_label.*competing"),
        (RIVALS, {"positive_label": 1}, "competing: .* has '0', '2'"),
        (RIVALS, {"positive_label": 1, "competing": [1, 2]}, "Take it out of one"),
        (RIVALS, {"positive_label": 1, "competing": 3}, "no value '3'"),
        (PLAIN.assign(days=PLAIN.days.mask(PLAIN.index % 50 == 7, -1)), {}, "first in row 8"),
        (PLAIN, {"horizon": PLAIN.days.max() + 1}, "past the end of follow-up"),
        (PLAIN.assign(days=PLAIN.days + 9), {"horizon": 5}, "fewer than 2 events"),
        (PLAIN, {"horizon": 0}, "horizon"),
        (PLAIN.assign(days=0), {}, "every time is 0"),
        (PLAIN.assign(status=0), {}, "positive_label"),
        (PLAIN, {"target": "days", "time": "status"}, "swapped"),
        (PLAIN, {"time": "status"}, "is the target"),
        (PLAIN, {"time": "ward"}, "not numbers"),
        (PLAIN.assign(days=pd.date_range("2020-01-01", periods=300)), {}, "holds dates"),
        (PLAIN, {"time": None, "horizon": 100}, "need `time`"),
        (PLAIN.assign(days=PLAIN.days.where(PLAIN.status == 1)), {}, "last contact"),
        (PLAIN.assign(status=PLAIN.status.where(PLAIN.status == 1)), {}, "blank means censored"),
        (
            RIVALS.assign(status=RIVALS.status.where(RIVALS.status > 0)),
            {"positive_label": 1, "competing": 2},
            "blank means censored",
        ),
        (PLAIN.rename(columns={"status": "no_event"}), {"target": "no_event"}, "positive_label"),
        (PLAIN, {"group": "days"}, "is the time"),
    ],
)
def test_a_doubtful_survival_question_is_refused(frame, fields, message):
    with pytest.raises(InputError, match=message):
        cohort(frame, **SURVIVAL | fields)


def test_competing_says_what_the_other_values_are():
    asked = SURVIVAL | {"positive_label": 1}
    assert (cohort(RIVALS, **asked, competing=2).training.y["status"] == RIVALS.status).all()
    assert (cohort(RIVALS, **asked, competing=[]).training.y["status"] == RIVALS.status % 2).all()
    assert len(cohort(RIVALS, **asked, drop_rows={"status": 2}).training.y) < len(RIVALS)


def test_a_patient_lost_to_follow_up_is_censored():
    spelled = np.array(["Alive", "Dead", "Lost to follow-up"])[RIVALS.status]
    found = cohort(RIVALS.assign(status=spelled), **SURVIVAL, positive_label="dead", competing=[])
    assert (found.training.y["status"] == RIVALS.status % 2).all()


def test_columns_that_tell_who_had_the_event_are_left_out():
    dead, rng = PLAIN.status == 1, np.random.default_rng(0)
    copies = {
        "v1": np.where(dead, rng.choice(["cancer", "heart"], 300), "none of these"),
        "v2": PLAIN.age.where(dead) + 1,
        "v3": dead ^ (PLAIN.index == 7),
    }
    assert left_out(PLAIN.assign(**copies), **SURVIVAL) == dict.fromkeys(copies, "other_event")


def test_a_grave_baseline_stage_stays():
    rng = np.random.default_rng(0)
    stage = rng.choice([1, 4], 300)
    time = rng.exponential(np.where(stage == 4, 60, 12_000))
    frame = PLAIN.assign(stage=stage, days=time.clip(max=365), status=time < 365)
    assert left_out(frame, **SURVIVAL) == {}


def test_a_row_without_a_time_or_a_status_is_set_aside():
    frame = PLAIN.astype({"status": object})
    frame.loc[:4, "days"], frame.loc[5:9, "days"], frame.loc[10:14, "status"] = None, -1, "Unknown"
    found = cohort(frame, **SURVIVAL, missing_values={"days": -1})
    assert found.training.rows.tolist() == list(range(15, 300))
    assert found.missing_values == {"status": ["Unknown"], "days": [-1]}


@pytest.mark.parametrize("seed", range(20))
def test_the_default_horizon_is_always_usable(seed):
    rng = np.random.default_rng(seed)
    time = rng.exponential(10.0 ** rng.integers(-1, 4), 60).round(rng.integers(1, 3))
    end = np.quantile(time, rng.uniform(0.2, 1), method="lower")
    frame = patients(60, seed).assign(days=time.clip(max=end))
    frame["status"] = (time <= end) & (rng.random(60) < rng.choice([0.5, 1]))
    horizon = cohort(frame.drop(columns="died"), **SURVIVAL).outcome.horizon
    assert (frame.days >= horizon).mean() >= 0.15
    assert (frame.status & (frame.days <= horizon)).sum() >= 2


def test_a_study_that_ends_on_one_day_has_that_horizon():
    frame = PLAIN.assign(days=PLAIN.days.clip(upper=182), status=PLAIN.status * (PLAIN.days < 182))
    assert cohort(frame, **SURVIVAL).outcome.horizon == 182


@pytest.mark.parametrize(
    ("values", "fields", "task"),
    [
        (STAYS.score, {}, "regression"),
        (np.arange(300) % 30, {}, "regression"),
        (np.arange(300) % 30, {"kinds": {"y": "categorical"}}, "classification"),
        (np.arange(300) % 30, {"positive_label": 0}, "classification"),
        (np.arange(300) % 8, {}, "classification"),
        (np.arange(300) % 8, {"kinds": {"y": "numeric"}}, "regression"),
    ],
)
def test_the_target_or_kinds_settles_the_task(values, fields, task):
    assert cohort(patients().assign(y=values), target="y", **fields).outcome.task == task


def test_an_amount_that_is_text_or_a_code_is_not_known():
    frame = STAYS.assign(stay=(np.arange(300) % 40).astype(object))
    frame.loc[:4, "stay"], frame.loc[5:9, "stay"] = 999, "pending"
    found = cohort(frame, target="stay")
    assert (len(found.training.y), found.missing_values) == (290, {"stay": [999]})


def test_columns_computed_from_an_amount_are_left_out():
    bands = np.array(["mild", "grave", "worst"])[np.digitize(STAYS.score, [-1, 2])]
    derived = {"raised": np.exp(STAYS.score), "low": STAYS.score < -1.5, "band": bands}
    frame = STAYS.assign(**derived, rounded=-STAYS.score.round())
    assert left_out(frame, target="score") == dict.fromkeys([*derived, "rounded"], "from_target")
    assert "low" not in left_out(frame, target="score", require="low")
    assert left_out(STAYS.assign(paid=STAYS.cost > 0), target="cost") == {"paid": "from_target"}


@pytest.mark.parametrize("seed", range(5))
def test_a_strong_cause_of_an_amount_stays(seed):
    frame, rng = stays(seed=seed), np.random.default_rng(seed)
    frame["score"] = 8 * (frame.smoker == "Yes") + rng.normal(size=300)
    assert left_out(frame, target="score") == {}
    frame["uninsured"] = (frame.cost == 0) & (rng.random(300) < 0.5)
    assert left_out(frame, target="cost") == {}


@pytest.mark.parametrize("unit", [1, 30.4375])
def test_another_endpoint_is_left_out_whatever_its_name(unit):
    frame, rng = followed(600), np.random.default_rng(0)
    relapsed = rng.random(600) < 0.2 + 0.4 * frame.status
    before = np.where(relapsed, rng.uniform(0.1, 0.8, 600), 1) * frame.days
    frame = frame.assign(v1=(before / unit).round(1), v2=relapsed * 1, months=frame.days / 30)
    expected = {"v1": "follow_up", "v2": "other_event", "months": "from_target"}
    assert left_out(frame, **SURVIVAL) == expected
    frame = frame.drop(columns="months").rename(columns={"status": "death"})
    assert left_out(frame, target="v2", time="v1") == {"days": "follow_up", "death": "other_event"}


@pytest.mark.parametrize("seed", range(5))
def test_strong_markers_and_earlier_durations_stay_in_a_survival_job(seed):
    frame = followed(800, seed, strength=1.2)
    duration = np.random.default_rng(seed).exponential(300, 800).round()
    frame = frame.assign(reserve=np.exp((65 - frame.age) / 15) * 200, duration=duration)
    assert left_out(frame.assign(heart_failure=frame.ward == "icu"), **SURVIVAL) == {}
