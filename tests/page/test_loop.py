"""From a job to the next: exclude, resize, compare, keep and delete."""

import json

import pytest
from playwright.sync_api import expect

from tests.front.samples import SCRIPT
from tests.page.analyst import FILTER, csv, leaking
from tests.patients import followed, patients
from tests.service.calls import ENDLESS
from tests.service.fixtures import on_cluster


@on_cluster
def test_a_leak_is_excluded_in_one_click_and_stays_out(analyst, api):
    page = analyst.page
    analyst.upload("<img src=x>.csv", csv(leaking().rename(columns={"lactate": SCRIPT})))
    expect(analyst.title).to_have_text("<img src=x>.csv")
    analyst.choose("Outcome", "died")
    analyst.choose(f"Use of {SCRIPT}", "required")
    analyst.choose("Use of noise0", "excluded")
    analyst.unfold("Algorithm, model and folds")
    analyst.field("Outer folds").fill("2")
    analyst.field("Repeats").fill("1")
    first = analyst.start()
    expect(analyst.rows("The panel").filter(has_text="los_days")).to_have_count(1)

    second = analyst.start("Exclude los_days and run again")
    result = api.result(second)
    assert api.json(second)["spec"] == api.json(first)["spec"] | {"exclude": ["noise0", "los_days"]}
    expect(page.locator(".score")).to_contain_text(f"{result['validation']['score']:.3f}")
    assert sorted(analyst.rows("The panel").all_inner_texts()) == sorted(result["features"])
    expect(page.locator("nav .entry:visible").last).to_contain_text("warning")

    analyst.press("Compare")
    analyst.dialog.locator(".entry").click()
    expect(analyst.card("How the questions differ").locator("td")).to_have_text(
        ["los_days", "none"]
    )
    expect(page.get_by_role("group", name="Only in B")).to_contain_text("los_days")

    page.go_back()
    analyst.follow("<img src=x>.csv")
    expect(analyst.field("Use of los_days")).to_have_value("excluded")
    analyst.open(first)
    analyst.follow("Run again with changes")
    expect(analyst.summary).to_contain_text("The last job excluded los_days")
    analyst.press("Exclude again")
    assert api.json(analyst.start())["spec"] == api.json(second)["spec"]


@pytest.mark.parametrize("target", ["status", "days"])
def test_a_job_that_ignores_censoring_becomes_a_survival_job(analyst, api, target):
    quick = {"target": target, "algorithm": "filter", "outer_folds": 0}
    analyst.open(api.submit(api.upload(csv(followed())), quick))
    result = api.result(analyst.start("Predict the time to the event"))
    assert (result["task"], result["follow_up"]["column"]) == ("survival", "days")


def test_another_size_is_selected_and_validated_afresh(analyst, api):
    job = api.submit(api.upload(csv(patients(200))), FILTER | {"name": "first try"})
    result = api.result(job)
    size = min(each["size"] for each in result["front"])
    analyst.open(job)
    expect(analyst.title).to_have_text("first try")
    resized = analyst.start(f"Run with {size}")
    assert len(api.result(resized)["features"]) == size < len(result["features"])
    assert api.json(resized)["spec"]["require"] == []

    analyst.press("Delete")
    analyst.press("Delete the job")
    expect(analyst.main.locator(".entry")).to_have_count(1)
    assert api.get(resized).status_code == 404


def test_a_jobs_files_and_report(analyst, api):
    job = api.submit(api.upload(csv(patients(100).rename(columns={"age": SCRIPT}))), FILTER)
    analyst.open(job)
    for button, route in [("Panel data (CSV)", "data"), ("Model (JSON)", "model")]:
        assert analyst.download(button) == api.get(f"{job}/{route}").content
    with analyst.page.expect_popup() as report:
        analyst.press("Open the report")
    expect(report.value.locator("main")).to_contain_text(SCRIPT)
    expect(report.value.locator("html")).not_to_have_css("font-family", '"Times New Roman"')


def test_a_failed_holdout_leads(analyst, api):
    later = api.upload(csv(patients(200, seed=1).assign(died=[1, 0] * 100)), "later.csv")
    job = api.submit(api.upload(csv(patients(200))), FILTER | {"holdout": {"dataset_id": later}})
    result = api.result(job)
    analyst.open(job)
    expect(analyst.page.locator(".score")).to_contain_text(f"{result['holdout']['score']:.3f}")
    expect(analyst.card("on the hold-out")).to_contain_text(f"{result['validation']['score']:.3f}")
    expect(analyst.card("The question")).to_contain_text("later.csv")
    assert api.json(job)["headline"]["score"] == result["holdout"]["score"]


@on_cluster
def test_a_job_is_watched_cancelled_and_leaves_its_best_panel(analyst, api):
    job = api.submit(api.upload(), ENDLESS | {"outer_folds": 2, "repeats": 1})
    analyst.open(job)
    expect(analyst.page.get_by_role("progressbar").locator("span")).to_have_count(3)
    caption = analyst.page.locator("figcaption")
    expect(caption).not_to_have_text(caption.inner_text())
    analyst.press("Cancel")
    expect(analyst.state).to_have_text("cancelled")
    best = api.json(f"{job}/convergence")["best_panel"]["features"]
    expect(analyst.card("not validated").locator("li")).to_have_text(best)
    assert json.loads(analyst.download("Save all the names")) == best


def test_a_kept_model_scores_one_patient(analyst, api):
    frame = patients(200, noise=0).rename(columns={"lactate": "lab.lactate"})
    spec = FILTER | {"require": ["age", "lab.lactate", "ward"], "max_features": 3}
    spec |= {"positive_label": 0}
    analyst.open(api.submit(api.upload(csv(frame)), spec))
    analyst.press("Keep the model")
    analyst.dialog.get_by_label("Name").fill(SCRIPT)
    analyst.press("Keep it")
    expect(analyst.title).to_have_text(SCRIPT)

    analyst.field("lab.lactate").fill("4.75")
    analyst.choose("ward", "icu")
    analyst.press("Score")
    patient = {"age": None, "lab.lactate": 4.75, "ward": "icu"}
    [scored] = api.post(f"{analyst.path}/score", json={"rows": [patient]}).json()["rows"]
    card = analyst.card("Risk that died is 0")
    expect(card).to_contain_text(f"{scored['risk']:.1%}")
    expect(card).to_contain_text("treated as in training: age.")
    for column in ("lab.lactate", "ward"):
        moved = f"{100 * scored['contributions'][column]:+.1f} points"
        expect(card.get_by_role("row").filter(has_text=column)).to_contain_text(moved)
    assert "4.75" not in analyst.page.evaluate("JSON.stringify(sessionStorage)")

    analyst.field("age").fill("70000")
    expect(card).to_be_hidden()
    analyst.press("Score")
    expect(analyst.card("No prediction")).to_contain_text("another unit")


def test_a_study_takes_the_question_and_shows_its_ranking(analyst, api):
    analyst.open(f"/datasets/{api.upload(csv(leaking(100)), SCRIPT)}")
    analyst.choose("Outcome", "died")
    analyst.add("Exclude", "los_*")
    analyst.press("Compare algorithms on it")
    for algorithm in ("filter", "exhaustive"):
        analyst.tick("Algorithms", algorithm)
    analyst.field("Runs").fill("0")
    analyst.press("Start the study")
    expect(analyst.field("Runs")).to_have_attribute("aria-invalid", "true")
    analyst.field("Runs").fill("2")

    result = api.result(analyst.start("Start the study"))
    assert result["spec"]["datasets"][0]["exclude"] == ["los_*"]
    for place in (0, -1):
        ranking = result["comparisons"][place]
        analyst.field("Rank by").select_option(index=place % len(result["comparisons"]))
        expect(analyst.rows("Ranking")).to_have_text(
            [each["algorithm"] for each in ranking["standings"]]
        )
        expect(analyst.card("Ranking")).to_contain_text(ranking["title"])
    assert analyst.download("Runs (CSV)") == api.get(f"{analyst.path}/runs").content
