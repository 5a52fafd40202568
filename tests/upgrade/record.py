"""Write a release's stores, and what it served from them, as fixtures for later releases.

Copy this file into a checkout of the release and run it there, in that release's environment:
`python -m tests.upgrade.record FOLDER`.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from fscore_store.queue import claims
from fscore_worker import runner
from tests.service.calls import Calls
from tests.service.stack import program, running

KEY = "the-key-of-the-upgrade-fixtures"
SHORT = {"target": "died", "outer_folds": 2, "repeats": 1}
MDA = {"name": "mda", "population": 6, "iterations": 3}
CLASSIFIERS = ["knn", "logistic", "random_forest", "svm", "decision_tree", "adaboost", "bagging"]
FILES = {
    "jobs": ["result", "convergence", "convergence?run=fold-1", "data", "predictions", "report"],
    "studies": ["result", "convergence", "runs", "report"],
    "predictions": ["result", "risks"],
}


def visits(seed):
    """Two rows a patient, with much that a later release may want to read differently."""
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(50), 2)
    age, lactate = rng.normal(65, 12, 50).round()[patient], rng.normal(3, 1, 50)[patient]
    died = (age - 65) / 10 + lactate - 3 + rng.normal(0, 0.5, 50)[patient] > 0
    frame = pd.DataFrame(
        {
            "hospno": rng.integers(100_000, 999_999, 50)[patient],
            "age": np.where(patient % 10 == 3, 999, age),
            "lactate": (lactate + rng.normal(0, 0.05, 100)).round(2),
            "height": rng.normal(170, 9, 50).round(1)[patient],
            "ward": rng.choice(["icu", "ICU", "médecine"], 100),
            "allele": rng.choice(["AA", "Aa", "aa", "BB"], 100),
            "dipstick": rng.choice(["-", "+", "++"], 100),
            "futime": rng.exponential(np.where(died, 200, 900)).round(),
            "era": np.where(np.arange(100) % 8 == 0, "late", "early"),
            "died": np.where(patient % 12 == 5, "UNK", np.where(died, "yes", "no")),
        }
    )
    return frame.to_csv(index=False).encode()


def fill(stack, api):
    table, new = api.upload(visits(0), "visits.csv"), api.upload(visits(1), "new.csv")
    binary = SHORT | {"positive_label": "yes"}
    specs = [
        SHORT,
        binary | {"algorithm": MDA, "subgroups": ["ward"], "compare": ["lactate"]},
        binary | {"group": "hospno", "holdout": {"column": "era", "values": ["late"]}},
        binary | {"classifier": "logistic", "require": ["allele"], "holdout": {"dataset_id": new}},
        *(binary | {"algorithm": "filter", "classifier": name} for name in CLASSIFIERS),
    ]
    jobs = [api.submit(table, spec) for spec in specs]
    contest = {"algorithms": ["auto", MDA], "baselines": [], "runs": 2}
    study = api.start("/studies", {"datasets": [{"dataset_id": table, "target": "died"}]} | contest)
    runner.drain(stack.db, lambda: False)
    predictions = {api.start(f"{job}/predict", {"dataset_id": new}): job for job in jobs}
    runner.drain(stack.db, lambda: False)

    half_run = api.submit(table, binary)
    for _ in range(2):
        runner._execute(stack.db, claims.claim(stack.db), {}, lambda: False)
    request = {"dataset_id": table} | binary
    queued = api.post("/jobs", json=request, headers={"Idempotency-Key": "queued"})

    paths = [f"/datasets/{table}", f"/datasets/{new}"]
    for work in [*jobs, study, *predictions]:
        api.result(work)
        paths += [work, f"{work}/events", *(f"{work}/{f}" for f in FILES[work.split("/")[1]])]
    return {
        "served": {path: api.get(path).raise_for_status().text for path in paths},
        "audit": api.json("/audit", limit=200)["items"],
        "predictions": predictions,
        "unfinished": [half_run, queued.headers["Location"]],
        "request": request,
    }


def dump(stack):
    if stack.postgres:
        url = stack.db.settings.database_url.get_secret_value()
        command = [program("pg_dump"), "--no-owner", "--inserts", url]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines(True)
        return b"".join(line for line in lines if not line.startswith(b"\\"))
    with closing(sqlite3.connect(stack.db.engine.url.database)) as database:
        database.execute("VACUUM")
        return database.serialize()


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for mode, name in [("embedded", "sqlite"), ("cluster", "postgres")]:
        with running(mode, workers=0, api_key=KEY) as stack, Calls(stack.url, KEY) as api:
            files = {"json": json.dumps(fill(stack, api)).encode(), "store": dump(stack)}
        for kind, content in files.items():
            (folder / f"{name}.{kind}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
