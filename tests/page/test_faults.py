"""Lost answers, outages, and things that change while the page looks at them."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.page.analyst import FILTER, csv
from tests.patients import patients
from tests.service.calls import ENDLESS
from tests.service.fixtures import on_cluster


def lose_the_answer(route):
    route.fetch()
    route.abort()


@on_cluster
def test_a_retry_after_a_lost_answer_starts_no_second_job(analyst, api):
    analyst.open(f"/datasets/{api.upload()}")
    analyst.choose("Outcome", "died")
    analyst.page.route("**/jobs", lose_the_answer, times=1)
    analyst.press("Find a panel")
    expect(analyst.page.get_by_role("alert")).to_contain_text("does not answer")
    analyst.page.reload()
    first = analyst.start()
    assert [f"/jobs/{job['id']}" for job in api.json("/jobs")["items"]] == [first]
    analyst.page.go_back()
    assert analyst.start() != first


@on_cluster
def test_a_job_that_is_deleted_while_watched_says_so(analyst, api):
    analyst.open(job := api.submit(api.upload(), ENDLESS))
    expect(analyst.state).to_have_text("running")
    expect(analyst.page.locator("nav .entry:visible")).to_have_count(1)
    api.delete(job)
    expect(analyst.title).to_have_text("This job is gone")
    expect(analyst.page.locator("nav .entry:visible")).to_have_count(0)


def test_a_result_is_fetched_again_after_a_failure(analyst, api):
    job = api.submit(api.upload(), FILTER)
    result = api.result(job)
    failures = iter([{"status": 502, "body": "<h1>Bad gateway"}, {"body": '{"features": ["ag'}])
    analyst.page.route("**/result", lambda route: route.fulfill(**next(failures)), times=2)
    analyst.open(job)
    expect(analyst.page.get_by_role("alert")).to_contain_text("Trying again")
    expect(analyst.rows("The panel")).to_have_count(len(result["features"]))
    expect(analyst.page.get_by_role("alert")).to_have_count(0)


def test_a_file_that_was_mended_on_disk_can_be_sent_again(analyst, tmp_path):
    (file := tmp_path / "ward.csv").write_text("a,b\n")
    analyst.upload(file)
    expect(analyst.page.get_by_role("alert")).to_contain_text("rows below it")
    file.write_bytes(csv(patients(20)))
    os.utime(file, (0, file.stat().st_mtime + 60))
    analyst.press("Send ward.csv again")
    expect(analyst.page.get_by_role("alert")).to_contain_text("Choose it again")
    analyst.upload(file)
    expect(analyst.title).to_have_text("ward.csv")


@pytest.mark.parametrize("slow", ["datasets", "jobs"])
def test_a_slow_answer_leaves_the_open_screen_alone(analyst, api, slow):
    page, held, table = analyst.page, [], f"/datasets/{api.upload()}"
    page.route(f"**/{slow}", lambda route: held.append(route))
    with page.expect_request(f"**/{slow}"):
        if slow == "datasets":
            analyst.upload("slow.csv", csv(patients(20)))
        else:
            analyst.open(table)
            analyst.choose("Outcome", "died")
            analyst.press("Find a panel")
    analyst.open("/studies/new")
    analyst.field("Runs").fill("7")
    expect(page.get_by_role("progressbar", name="Upload")).to_have_count(int(slow == "datasets"))
    with page.expect_response(re.compile(r"/studies\?")):  # the lists refresh once it has arrived
        held[0].continue_()
    expect(analyst.field("Runs")).to_be_focused()
    assert analyst.path == "/studies/new"
    if slow == "datasets":
        page.get_by_role("link", name="Open it").click()
        expect(analyst.title).to_have_text("slow.csv")


def test_a_slow_upload_shows_its_progress_and_can_be_cancelled(analyst, api):
    network = analyst.page.context.new_cdp_session(analyst.page)
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", conditions | {"uploadThroughput": 100_000})
    analyst.upload("large.csv", b"a,b\n" + b"1,2\n" * 500_000)
    expect(analyst.main).to_contain_text(re.compile(r"[1-9]\d?\.\d% sent"))
    analyst.press("Cancel the upload")
    expect(analyst.page.get_by_label("Choose a table")).to_be_attached()
    assert api.json("/datasets")["items"] == []
