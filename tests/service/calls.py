"""A plain HTTP caller, and the small tables and jobs that the service's tests share."""

import io
import json
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

import httpx
import pandas as pd

from tests.patients import patients
from tests.service.stack import PATIENCE

ENDED = ("succeeded", "failed", "cancelled")
QUICK = {
    "algorithm": {"name": "mda", "population": 6, "iterations": 4},
    "outer_folds": 2,
    "repeats": 1,
}
KEEPABLE = QUICK | {"classifier": "logistic", "require": ["age", "lactate", "ward"]}
"""Its model holds no rows."""
ENDLESS = {
    "algorithm": {"name": "random", "population": 6, "iterations": 10_000},
    "classifier": "svm",
    "outer_folds": 0,
}


def patients_csv(rows=80, seed=0, noise=16):
    """`died` is `yes` or `no`, so that a test can put a secret in place of one."""
    frame = patients(rows, seed, noise=noise)
    return frame.assign(died=frame.died.map({0: "no", 1: "yes"})).to_csv(index=False).encode()


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


class Event(NamedTuple):
    id: int
    kind: str
    data: dict


class Calls(httpx.Client):
    def __init__(self, url, key):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False)
        self.key = key

    def json(self, path, **params):
        return expect(self.get(path, params=params), 200)

    def upload(self, content=None, name="patients.csv", **options):
        files = {"file": (name, patients_csv() if content is None else content)}
        return expect(self.post("/datasets", files=files, data=options), 201)["id"]

    def submit(self, dataset_id, spec=QUICK):
        """Returns the job's path."""
        return self.start("/jobs", {"dataset_id": dataset_id, "target": "died"} | spec)

    def start(self, path, body):
        response = self.post(path, json=body)
        expect(response, 202)
        return response.headers["Location"]

    def keep(self, job, name=""):
        """Keeps the job's model once there is one. Returns the model's path."""
        self.result(job)
        response = self.post("/models", json={"job_id": job.removeprefix("/jobs/"), "name": name})
        expect(response, 201)
        return response.headers["Location"]

    def result(self, path):
        status = self.json(path, wait=PATIENCE - 10)
        assert status["state"] == "succeeded", status
        return self.json(f"{path}/result")

    @contextmanager
    def events(self, path, after=0):
        """One connection's events."""
        headers = {"Last-Event-ID": str(after)}
        with self.stream("GET", f"{path}/events", headers=headers) as response:
            yield _parse(response.raise_for_status().iter_lines())

    def follow(self, path):
        """Every event to the last state, across outages."""
        after, deadline = 0, time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(httpx.HTTPError), self.events(path, after) as events:
                for event in events:
                    yield event
                    after, deadline = event.id, time.monotonic() + PATIENCE
                    if event.data.get("state") in ENDED:
                        return
            time.sleep(0.2)
        raise TimeoutError(f"{path} did not end")


def expect(response, status, code=None):
    """The body of a response that must have this status and, for a problem, this code."""
    assert response.status_code == status, response.text
    if status >= 400:
        assert response.headers["Content-Type"] == "application/problem+json"
        assert code in (None, response.json()["code"]), response.text
    return response.json() if response.content else None


def study_of(*datasets):
    entries = [{"dataset_id": id, "target": "died"} for id in datasets]
    return {"datasets": entries, "algorithms": ["de"], "baselines": [], "runs": 1, "budget": 60}


def one_of_each(api):
    """Finished work of every kind: the id for each collection."""
    dataset = api.upload()
    job, study = api.submit(dataset, KEEPABLE), api.start("/studies", study_of(dataset))
    model = api.keep(job)
    evaluation = api.start(f"{model}/evaluate", {"dataset_id": dataset})
    prediction = api.start(f"{job}/predict", {"dataset_id": dataset})
    for work in (study, prediction, evaluation):
        api.result(work)
    paths = (job, study, prediction, model, evaluation)
    return {"datasets": dataset} | dict(path.split("/")[1:] for path in paths)


def iterations(events):
    """The points of each run, by label."""
    runs = {}
    for event in events:
        if event.kind == "iteration":
            point = dict(event.data)
            runs.setdefault(point.pop("run"), []).append(point)
    return runs


def _parse(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}
