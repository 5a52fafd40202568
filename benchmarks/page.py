"""Time the web page in headless Chromium, with 50,000 columns and 10,000 jobs.

python -m benchmarks.page [embedded|cluster]
"""

import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from uuid import UUID

import numpy as np
import pandas as pd
import sqlalchemy as sa
from playwright.sync_api import sync_playwright

from fscore_store.sql import schema
from fscore_store.sql.database import Database
from tests.page.analyst import Analyst, csv
from tests.service.calls import Calls
from tests.service.stack import running

COLUMNS, ROWS, JOBS, ROUNDS = 50_000, 60, 10_000, 3

seconds: dict[str, list[float]] = defaultdict(list)


def wide_table() -> bytes:
    genes = pd.DataFrame(np.random.default_rng(0).random((ROWS, COLUMNS - 1)).round(2))
    return csv(genes.add_prefix("gene").assign(died=(genes[0] + genes[1] > 1).astype(int)))


def copy_job(db: Database, id: UUID) -> None:
    """The copies are newer, and are not found by the original's name."""
    with db.write() as connection:
        job = connection.execute(sa.select(schema.jobs).filter_by(id=id)).one()._asdict()
        copies = [job | {"id": schema.new_id(), "keywords": "died"} for _ in range(JOBS - 1)]
        connection.execute(sa.insert(schema.jobs), copies)
        reads = [{"job_id": each["id"], "dataset_id": job["dataset_id"]} for each in copies]
        connection.execute(sa.insert(schema.inputs), reads)


def walk(analyst: Analyst, key: str, table: str, job: str) -> None:
    page = analyst.page

    @contextmanager
    def timed(step: str, where: str, text: str) -> Iterator[None]:
        """Until an element has this text, which is looked for at every frame."""
        start = time.perf_counter()
        yield
        page.evaluate(
            """async ([where, text]) => {
                const has = (element) => element.textContent.includes(text);
                const patience = AbortSignal.timeout(20000);
                do {
                    await new Promise(requestAnimationFrame);
                    if (patience.aborted) throw new Error(`${where} never showed ${text}`);
                } while (![...document.querySelectorAll(where)].some(has));
            }""",
            [where, text],
        )
        seconds[step].append(time.perf_counter() - start)

    with timed("Load the page and sign in", "nav .entry", "wide.csv"):
        analyst.open("")
        analyst.sign_in(key)
    with timed("List the jobs", "nav .entry", "needle"):
        analyst.press("Jobs")
    with timed("Find the oldest job by name", "nav li:only-child", "needle"):
        analyst.field("Search jobs").fill("needle")
    with timed("Open its result", ".panel", "gene"):
        analyst.open(job)
    with timed("Open the table's form", ".summary", "Candidates"):
        analyst.open(table)
    with timed("Find a column", ".pager", "of 11,111"):
        analyst.field("Find a column").fill("gene2")
    with timed("Exclude one column", ".summary", "49,998 of"):
        analyst.choose("Use of gene2", "excluded")
    with timed("Exclude by a pattern", ".summary", "38,887 of"):
        analyst.add("Exclude", "gene3*")
    with timed("Exclude 11,110 by name", ".summary", "27,777 of"):
        analyst.press("Exclude 11,110 columns")
    with timed("Type in the form after that", ".summary", "Most columns7"):
        analyst.field("Most columns").fill("7")
    with timed("Count what a deletion takes", "dialog", f"{JOBS:,} jobs"):
        analyst.press("Delete")


def main(mode: str = "embedded") -> None:
    with running(mode) as stack, Calls(stack.url, stack.key) as api, sync_playwright() as driver:
        table = api.upload(wide_table(), "wide.csv")
        job = api.submit(table, {"name": "needle", "algorithm": "filter", "outer_folds": 0})
        api.result(job)
        copy_job(stack.db, UUID(job.removeprefix("/jobs/")))
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            with browser.new_context() as context:
                walk(Analyst(context.new_page(), stack.url), stack.key, f"datasets/{table}", job)
    for step, times in seconds.items():
        print(f"{step:32} {median(times):5.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
