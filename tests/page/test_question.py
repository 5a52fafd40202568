"""The form that states a question: it can say everything, and loses nothing."""

import json
import random
import re
from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fscore
from tests.page.analyst import csv, leaking
from tests.patients import patients


def visits(rows=160):
    rng = np.random.default_rng(0)
    frame = patients(rows)
    time = np.exp(rng.normal(6, 0.5, rows) - (frame.age - 65) / 15).round()
    return frame.assign(
        mrn=[f"P{number:04}" for number in range(rows)],
        hospital=rng.choice(["north", "south", "east"], rows),
        admitted=pd.date_range("2023-01-01", periods=rows, freq="3D"),
        days=time,
        status=rng.choice(["alive", "relapse", "transplant"], rows, p=[0.3, 0.55, 0.15]),
        cost=(50 * frame.age + rng.gamma(2, 200, rows)).round(2),
    )


def test_every_field_of_a_spec_has_a_control_and_survives_running_again(analyst, api):
    page = analyst.page
    analyst.open(f"/datasets/{api.upload(csv(visits()))}")
    analyst.choose("Outcome", "status")
    analyst.tick("Values to predict", "relapse")
    analyst.add("Exclude", "days, cost")
    analyst.add("Require", "age")
    analyst.add("Use only", "*")
    analyst.choose("Kind of died", "categorical")
    page.get_by_label("Give columns a cost").check()
    analyst.field("Cost of lactate").fill("2.5")
    analyst.choose("Hold-out", "since")
    analyst.choose("Hold-out column", "admitted")
    analyst.choose("Threshold", "sensitivity")
    analyst.choose("Site", "hospital")
    analyst.add("Subgroups", "smoker")
    analyst.add("Existing scores", "noise0")
    analyst.unfold("Patients and rows")
    analyst.choose("Patient column", "mrn")
    for rule, column in [("Drop rows", "ward"), ("Not measured", "noise1")]:
        page.get_by_role("group", name=rule).get_by_label("Add a column").fill(column)
        page.keyboard.press("Enter")
    analyst.tick("ward", "surgical")
    analyst.add("Values of noise1", "999")
    analyst.unfold("Algorithm, model and folds")
    analyst.choose("Algorithm", "mda")
    analyst.choose("Mutation", "one_bit")
    analyst.choose("Model", "logistic")
    analyst.choose("Metric", "roc_auc")
    typed = {"Name": "all of it", "First day held out": "2024-01-01", "Sensitivity": "0.9"}
    typed |= {"Most columns": "4", "Fewest columns": "2", "Most cost": "9", "Iterations": "2"}
    typed |= {"Outer folds": "3", "Repeats": "1", "Inner folds": "3", "Screen": "5", "Alpha": "0.9"}
    typed |= {"Most subsets": "99", "Patience": "7", "Rows to search": "80", "Seed": "11", "C": "2"}
    for label, text in typed.items():
        analyst.field(label).fill(text)
    job = analyst.start()

    asked = {
        "name": "all of it",
        "target": "status",
        "positive_label": ["relapse"],
        "exclude": ["days", "cost"],
        "require": ["age"],
        "include": ["*"],
        "kinds": {"died": "categorical"},
        "costs": {"lactate": 2.5},
        "holdout": {"column": "admitted", "since": "2024-01-01"},
        "threshold": {"sensitivity": 0.9},
        "site": "hospital",
        "subgroups": ["smoker"],
        "compare": ["noise0"],
        "group": "mrn",
        "drop_rows": {"ward": ["surgical"]},
        "missing_values": {"noise1": ["999"]},
        "algorithm": {"name": "mda", "iterations": 2, "mutation": "one_bit"},
        "classifier": {"name": "logistic", "c": 2},
        "metric": "roc_auc",
    }
    asked |= {"max_features": 4, "min_features": 2, "max_cost": 9, "outer_folds": 3, "repeats": 1}
    asked |= {"inner_folds": 3, "screen": 5, "alpha": 0.9, "max_evaluations": 99, "patience": 7}
    asked |= {"search_rows": 80, "seed": 11}
    assert fscore.Spec.model_fields.keys() - asked.keys() == {"time", "competing", "horizon"}
    assert fscore.Spec(**api.json(job)["spec"]) == fscore.Spec(**asked)
    expect(analyst.rows("Sites")).to_have_count(3)
    expect(analyst.rows("Subgroups")).to_have_count(2)
    expect(analyst.rows("Existing scores")).to_have_text(["noise0", "The panel"])

    analyst.follow("Run again with changes")
    assert api.json(analyst.start())["spec"] == api.json(job)["spec"]


@pytest.mark.parametrize("task", ["survival", "regression"])
def test_the_other_kinds_of_outcome_from_the_form_to_one_patient(analyst, api, task):
    analyst.open(f"/datasets/{api.upload(csv(visits()))}")
    if task == "survival":
        analyst.tick("Kind of outcome", "Time to an event")
        analyst.choose("Outcome", "status")
        analyst.choose("Follow-up time", "days")
        analyst.tick("Values to predict", "relapse")
        analyst.field("Horizon").fill("365")
        analyst.press("Find a panel")
        expect(analyst.summary.get_by_role("alert")).to_contain_text("Competing events")
        analyst.tick("Competing events", "transplant")
    else:
        analyst.choose("Outcome", "cost")
        expect(analyst.page.get_by_label("An amount")).to_be_checked()
    analyst.add("Use only", "age, lactate")
    analyst.unfold("Algorithm, model and folds")
    analyst.choose("Model", {"survival": "cox", "regression": "linear"}[task])
    analyst.field("Repeats").fill("1")
    job = analyst.start()
    result = api.result(job)
    assert (result["task"], result["horizon"]) == (task, 365 if task == "survival" else None)
    expect(analyst.page.locator(".score")).to_contain_text(f"{result['validation']['score']:.3f}")

    analyst.press("Keep the model")
    analyst.press("Keep it")
    analyst.field("age").fill("80")
    analyst.press("Score")
    [row] = api.post(f"{analyst.path}/score", json={"rows": [{"age": 80}]}).json()["rows"]
    if task == "survival":
        expect(analyst.card("by 365 in “days”")).to_contain_text(f"{row['risk']:.1%}")
    else:
        for shown in ("{prediction:,.0f}", "90% interval {lower:,.0f} to {upper:,.0f}"):
            expect(analyst.card("Predicted cost")).to_contain_text(shown.format(**row))

    analyst.open(job)
    analyst.follow("Run again with changes")
    assert api.json(analyst.start())["spec"] == api.json(job)["spec"]


def test_exclusions_survive_a_reload_back_and_a_failed_job(analyst, api):
    page = analyst.page
    analyst.open(f"/datasets/{api.upload(csv(leaking()))}")

    def check():
        expect(analyst.summary).to_contain_text("noise0, los_*")
        expect(analyst.field("Use of noise0")).to_have_value("excluded")
        expect(analyst.field("Use of los_days")).to_contain_text("excluded by los_*")

    analyst.choose("Outcome", "died")
    analyst.choose("Use of noise0", "excluded")
    analyst.add("Exclude", "los_*")
    page.reload()
    check()
    analyst.unfold("Patients and rows")
    page.get_by_label("Add a column").first.fill("died")
    page.keyboard.press("Enter")
    analyst.tick("died", "1")
    analyst.field("Require").fill("smoker")  # with no Enter, so the summary grows at the click
    job = analyst.start(position={"x": 20, "y": 2}, delay=50)
    assert api.json(job)["spec"]["require"] == ["smoker"]
    assert api.json(job)["spec"]["exclude"] == ["noise0", "los_*"]
    expect(analyst.state).to_have_text("failed")
    expect(page.get_by_role("alert")).to_contain_text("“Drop rows”")
    page.go_back()
    check()
    page.go_forward()
    analyst.follow("Run again with changes")
    check()


def test_a_refusal_sits_at_its_field_in_the_forms_words(analyst, api):
    analyst.open(f"/datasets/{api.upload()}")

    def refused(label, message):
        analyst.press("Find a panel")
        expect(analyst.field(label)).to_have_accessible_description(re.compile(message))
        expect(analyst.field(label)).to_be_focused()
        expect(analyst.summary.get_by_role("alert")).to_contain_text(label)

    refused("Outcome", "Choose the column")
    analyst.choose("Outcome", "died")
    analyst.add("Exclude", "lactat")
    refused("Exclude", "The table has no column 'lactat'. Did you mean 'lactate'")
    analyst.press("Remove lactat")
    analyst.add("Require", "age, ward")
    analyst.field("Most columns").fill("one")
    refused("Most columns", "Give a whole number")
    analyst.field("Most columns").fill("1")
    refused("Require", "names 2 columns, but “Most columns” is 1")
    analyst.field("Most columns").fill("")
    analyst.choose("Threshold", "flag_share")
    refused("Share to flag", "between 0 and 1")
    analyst.field("Share to flag").fill("20")
    refused("Share to flag", "less than")
    analyst.choose("Threshold", "")
    analyst.unfold("Algorithm, model and folds")
    analyst.choose("Algorithm", "mda")
    analyst.field("Population").fill("0")
    analyst.unfold("Algorithm, model and folds")
    refused("Population", "It must be greater")
    assert api.json("/jobs")["items"] == []


def test_text_among_numbers_counts_as_missing(analyst, api):
    frame = patients(200)
    frame["lactate"] = frame.lactate.astype(object).mask(frame.index < 30, "hemolysed")
    analyst.open(f"/datasets/{api.upload(csv(frame))}")
    row = analyst.page.get_by_role("row").filter(has_text="lactate")
    expect(row).to_contain_text("15.0%30 as text")
    analyst.choose("Show", "with missing values")
    expect(analyst.rows("Columns")).to_have_text(["lactate"])


def test_patterns_match_as_the_services_do(visitor):
    rng = random.Random(0)
    names = sorted({"".join(rng.choices("aB.(é]_!", k=rng.randint(1, 5))) for _ in range(200)})
    pieces = [*"Ab.(É]_", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]"]
    patterns = {"".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(400)} - {*names}
    found = visitor.page.evaluate(
        """async ([names, patterns]) => {
            const { matching } = await import("./assets/question/roles.js");
            const table = { columns: names.map((name) => ({ name })) };
            return JSON.stringify(patterns.map((pattern) => matching(table, pattern)));
        }""",
        [[*names, "a" * 200], patterns := [*sorted(patterns), "*a" * 30 + "*b"]],
    )
    for pattern, matches in zip(patterns, json.loads(found), strict=True):
        every = [*names, "a" * 200]
        assert matches == [n for n in every if fnmatch(n.lower(), pattern.lower())], pattern


def test_a_wide_table_shows_a_page_of_columns_and_excludes_many_at_once(analyst, api):
    genes = pd.DataFrame(np.random.default_rng(0).random((30, 3000)).round(2)).add_prefix("gene")
    analyst.open(f"/datasets/{api.upload(csv(genes.assign(died=[0, 1] * 15)))}")
    analyst.field("Outcome").fill("died")
    analyst.field("Find a column").fill("GENE2")
    expect(analyst.main.get_by_role("status")).to_have_text("1 to 20 of 1,111 columns")
    analyst.press("Exclude 1,111 columns")
    expect(analyst.summary).to_contain_text("1,889 of 3,001 columns")
    assert analyst.page.locator("*").count() < 1500
    job = analyst.start()
    assert len(api.post(f"{job}/cancel").json()["spec"]["exclude"]) == 1111
