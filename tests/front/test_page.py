"""The web page in headless Chromium, from signing in to the report."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.front.samples import QUICK, SCRIPT
from tests.patients import patients

PATIENCE_MS = 60_000
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the page's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, embedded, key, http):
    """Fails the test on a script error, a breach of the policy, or a stray or leaking request."""
    faults, urls = [], []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: urls.append(request.url))
        page = context.new_page()
        page.goto(embedded.url)
        yield page
        assert all(each.evaluate("window.hacked") is None for each in context.pages)
    assert not faults
    assert all(url.removeprefix("blob:").startswith(embedded.url) for url in urls)
    assert not any(key in url for url in urls)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Sign in")


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.get_by_label("Table (").set_input_files(file)
    press(page, "Upload")


def test_sign_in_upload_watch_cancel_and_read_the_report(page, key, http):
    assert "script-src 'self';" in http.get("/").headers["Content-Security-Policy"]
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    sign_in(page, key)
    upload(page, "empty.csv", b"a,b\n")
    expect(page.get_by_role("alert")).to_contain_text("rows")
    frame = patients(noise=20).rename(columns={"lactate": SCRIPT})
    upload(page, "<img src=x>.csv", frame.to_csv(index=False).encode())
    expect(page.get_by_role("heading", level=1)).to_have_text("<img src=x>.csv")
    expect(page.get_by_role("row").filter(has_text=SCRIPT)).to_contain_text("numeric")

    def start(population, iterations):
        page.get_by_label("Outcome").select_option("died")
        page.get_by_label("Algorithm").select_option("mda")
        page.get_by_label(f"Use of {SCRIPT}").select_option("require")
        page.get_by_label("Use of noise0").select_option("exclude")
        page.get_by_text("More options").click()
        page.get_by_label("Population").fill(population)
        page.get_by_label("Iterations").fill(iterations)
        page.get_by_label("Other spec fields").fill('{"outer_folds": 2, "repeats": 1}')
        press(page, "Find a panel")

    start("1000", "10000")
    caption, chart = page.get_by_text(re.compile(r"^Iteration \d")), page.locator("img.chart")
    expect(caption).not_to_have_text(caption.inner_text())
    page.wait_for_function("chart => chart.naturalWidth > 0", arg=chart.element_handle())
    press(page, "Cancel")
    expect(page.locator("main .state")).to_have_text("cancelled")
    best = http.get(f"/{page.url.partition('#')[2]}/convergence").json()["best_panel"]["features"]
    expect(page.get_by_role("heading", name="The best panel so far")).to_contain_text(
        "not validated"
    )
    expect(page.locator(".chips li")).to_have_text(best)
    with page.expect_download() as download:
        press(page, "Save all the names")
    assert SCRIPT in best == json.loads(Path(download.value.path()).read_bytes())

    page.get_by_role("link", name="its table").click()
    start("6", "5")
    expect(page.locator(".chips")).to_contain_text(SCRIPT)
    job = page.url.partition("#")[2]
    result = http.get(f"/{job}/result").json()
    assert result["provenance"]["spec"]["exclude"] == ["noise0"]
    page.reload()
    expect(page.locator(".chips li")).to_have_text(result["features"])
    expect(page.locator(".score")).to_contain_text(f"{result['validation']['score']:.3f}")
    with page.expect_download() as download:
        press(page, "Panel data (CSV)")
    assert Path(download.value.path()).read_bytes() == http.get(f"/{job}/data").content
    with page.expect_download() as download:
        press(page, "Model (JSON)")
    assert Path(download.value.path()).read_bytes() == http.get(f"/{job}/model").content
    with page.expect_popup() as report:
        press(page, "Open the report")
    expect(report.value.locator(".chips")).to_contain_text(SCRIPT)
    expect(report.value.locator(".score")).to_have_css("font-weight", "700")

    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "died" not in page.content()


def test_a_studys_report_opens_and_deleting_its_table_removes_it(page, key, client):
    dataset = {"dataset_id": client.upload(patients()).id, "target": "died", "name": SCRIPT}
    client.submit_study({"datasets": [dataset], "algorithms": [QUICK], "baselines": [], "runs": 2})
    sign_in(page, key)
    page.locator("#studies a").click()
    with page.expect_popup() as report:
        press(page, "Open the report")
    expect(report.value.locator("main")).to_contain_text(SCRIPT)

    page.get_by_role("link", name=SCRIPT).click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.locator("nav li")).to_have_count(0)


def test_a_failed_holdout_leads(page, key, client):
    later = client.upload(patients(200, seed=1).assign(died=[1, 0] * 100))
    spec = {"target": "died", "algorithm": "filter", "holdout": {"dataset_id": str(later.id)}}
    result = client.submit(client.upload(patients(200)).id, spec).result()
    sign_in(page, key)
    page.locator("#jobs a").click()
    expect(page.locator(".score")).to_contain_text(f"{result.holdout.score:.3f}")
    expect(page.locator(".card").last).to_contain_text(f"Validated: {result.validation.score:.3f}")
