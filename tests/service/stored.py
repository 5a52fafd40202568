"""Use the store directly, as the API and a worker do."""

import subprocess
import time
from dataclasses import replace

import sqlalchemy as sa

from fscore.jobs.plan import Combined
from fscore.result import BestPanel, Point
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table
from fscore_api.schemas import Health
from fscore_store.queue import leases
from fscore_store.resources import datasets, jobs, keys
from fscore_store.resources.audit import Caller
from fscore_store.sql import schema
from tests.service.calls import patients_csv


class Project:
    def __init__(self, db, name="a"):
        self.db = db
        self.caller = Caller(keys.find(db, keys.create(db, name, "", False)[1]).project_id)
        self.dataset = self.upload("first")

    def upload(self, fingerprint, content=b"a", name=""):
        profile = read_table(patients_csv(10, noise=0)).profile
        return datasets.add(
            self.db, self.caller, fingerprint, name, profile, content, b"b", ReadOptions()
        ).id

    def submit(self, runs=1):
        work = jobs.Submission("job", [f"run-{n}" for n in range(runs)], {self.dataset})
        return jobs.submit(self.db, self.caller, work, "", None).id

    def job(self, id):
        return jobs.get(self.db, self.caller, "job", id)


def change(db, table, **values):
    with db.write() as connection:
        connection.execute(sa.update(table).values(values))


def expire_leases(db):
    change(db, schema.runs, lease_until=schema.runs.c.lease_until - 10**6)
    return leases.sweep(db, time.time())


def points(*fitnesses):
    return [
        Point(iteration=n, best_fitness=fitness, mean_fitness=1, n_features=1, evaluations=n + 1)
        for n, fitness in enumerate(fitnesses)
    ]


def panel(*features):
    return BestPanel(features=features, fitness=0.5)


def record(db, claim, **fields):
    """Whether the worker still held the runs."""
    runs = [replace(run, **fields) for run in claim.runs]
    return not leases.record(db, claim._replace(runs=runs))


def finish(db, claim, seconds=0.6):
    combines = claim.runs[0].number == claim.job.runs
    return record(db, claim, ending=Combined(Health(), None) if combines else b"", seconds=seconds)


def holds(folder, text):
    """Searched by another process: closing a SQLite file here would drop this one's locks."""
    return not subprocess.run(["grep", "-rqs", text, folder], check=False).returncode
