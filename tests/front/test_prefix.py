"""The service behind a proxy that gives it a path prefix."""

import json
import os
import subprocess
import sys
from urllib.parse import urljoin

import httpx
import pytest
from playwright.sync_api import expect

from fscore_cli.client import Client
from tests.page.analyst import PATIENCE_MS, Analyst, browser  # noqa: F401
from tests.patients import patients
from tests.service.stack import running
from tests.service.wire import proxy

PREFIX = "/tools/fscore"
SPEC = {"target": "died", "algorithm": "filter", "outer_folds": 2, "repeats": 1}


@pytest.fixture
def url(embedded):
    with proxy(embedded.port, PREFIX, headers={"X-Forwarded-Prefix": PREFIX}) as url:
        yield url


def check_links(url, key):
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as http:

        def follow(response):
            location = urljoin(str(response.url), response.headers["Location"])
            assert location.startswith(f"{url}/")
            return http.get(location).raise_for_status().json()

        dataset = follow(http.post("datasets", files={"file": patients().to_csv().encode()}))
        job = follow(http.post("jobs", json=SPEC | {"dataset_id": dataset["id"]}))
        assert follow(http.get("jobs/?limit=1"))["items"][0]["id"] == job["id"]
        assert http.get("openapi.json").json()["servers"] == [{"url": PREFIX}]


def test_links_follow_the_proxys_header(url, key, http):
    check_links(url, key)
    for odd in ("//elsewhere.invalid", '/"><script>', "/a/../b", "https://elsewhere.invalid"):
        assert http.get("/docs", headers={"X-Forwarded-Prefix": odd}).text == http.get("/docs").text


def test_links_follow_the_setting_whether_or_not_the_proxy_strips_it():
    with running("embedded", workers=0, root_path=f"{PREFIX}/") as service:
        for strip in (True, False):
            with proxy(service.port, PREFIX, strip, {"X-Forwarded-Prefix": "/other"}) as url:
                check_links(url, service.key)
                page = httpx.get(url, follow_redirects=True, trust_env=False)
                assert f'src="{PREFIX}/assets/main.js"' in page.text
        service.env["FSCORE_ROOT_PATH"] = "https://example.org/fscore"
        refused = service.fscore("serve", "--port", 0, "--workers", 0)
        assert refused.returncode == 1
        assert "Error: FSCORE_ROOT_PATH" in refused.stderr


def test_the_client_and_the_command_need_only_the_url(embedded, key, http, table):
    with proxy(embedded.port, PREFIX) as url, Client(url, key) as client:
        job = client.submit(client.upload(table).id, SPEC)
        assert list(job.events())[-1].state == "succeeded"
        (spec := table.with_name("spec.json")).write_text(json.dumps(SPEC))
        command = [sys.executable, "-m", "fscore_cli", "select", table, "--spec", spec, "--json"]
        env = os.environ | {"FSCORE_API_KEY": key}
        printed = subprocess.check_output([*command, "--server", f"{url}/"], env=env)
        assert json.loads(printed)["features"] == job.result().features


def test_the_page_and_the_reference_in_a_browser(browser, url, key, http, table):  # noqa: F811
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        failed = []
        context.on("response", lambda answer: answer.ok or failed.append(answer.url))
        page = context.new_page()
        page.goto(url)
        analyst = Analyst(page, url)
        analyst.sign_in(key)
        analyst.upload(table)
        analyst.choose("Outcome", "died")
        analyst.press("Find a panel")
        assert b"lactate" in analyst.download("Panel data (CSV)")

        page.get_by_role("link", name="API reference").click()
        page.get_by_text("/healthz", exact=True).click()
        analyst.press("Try it out")
        with page.expect_response(f"{url}/healthz"):
            analyst.press("Execute")
        expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
    assert not failed
