"""Headless Chromium, and what an analyst does with the page in it."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.patients import patients

PATIENCE_MS = 60_000
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FILTER = {"algorithm": "filter", "classifier": "logistic", "outer_folds": 2, "repeats": 1}


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the page's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def csv(frame):
    return frame.to_csv(index=False).encode()


def leaking(rows=150):
    """`los_days` gives the outcome away."""
    frame = patients(rows, noise=2)
    return frame.assign(los_days=10 - 6 * frame.died + frame.pop("noise1"))


class Analyst:
    """Finds things as a person does, by their labels."""

    def __init__(self, page, url):
        self.page, self._url = page, url
        self.main = page.get_by_role("main")
        self.title = page.get_by_role("heading", level=1)
        self.state = page.locator(".screen .badge")
        self.summary = page.get_by_label("Summary")
        self.dialog = page.get_by_role("dialog")

    @property
    def path(self):
        return "/" + self.page.url.partition("#")[2]

    def open(self, path):
        self.page.goto(f"{self._url}/#{path.removeprefix('/')}")

    def sign_in(self, key):
        self.field("API key").fill(key)
        self.press("Sign in")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def choose(self, label, option):
        self.field(label).select_option(option)

    def add(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def tick(self, group, value):
        boxes = self.page.get_by_role("group", name=group, exact=True)
        boxes.get_by_label(re.compile(rf"^\s*{re.escape(value)}")).check()

    def unfold(self, title):
        self.page.locator("summary", has_text=title).click()

    def card(self, title):
        return self.page.locator(".card", has=self.page.get_by_role("heading", name=title))

    def rows(self, table):
        """The first cell of each row."""
        return self.page.get_by_role("group", name=table, exact=True).locator("tbody th > bdi")

    def upload(self, file, content=None):
        named = {"name": file, "mimeType": "text/csv", "buffer": content}
        self.page.get_by_label("Choose a table").set_input_files(named if content else file)

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path().read_bytes()

    def start(self, button="Find a panel", **click):
        """Presses a button that queues work, and returns the work's path once it is on screen."""
        before = self.page.url
        self.button(button).click(**click)
        self.page.wait_for_url(lambda url: url != before and re.search(r"#(jobs|studies)/\d", url))
        expect(self.state).to_be_visible()
        return self.path
