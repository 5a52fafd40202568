"""The schema, the queue and the worker's loop in this process, on both databases."""

import json
import logging
import sys
import threading
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from fscore.plan import Outcome
from fscore.result import Point
from fscore.tables.reading import read_table
from fscore_api.models import Health
from fscore_migrations.revisions import SchemaError, prepare, upgrade
from fscore_store import audit, datasets, events, jobs, keys, logs, queue, schema
from fscore_store.audit import Caller
from fscore_store.database import Database
from fscore_store.errors import LeaseLostError, NotFoundError
from fscore_store.settings import Settings
from fscore_worker import plans
from fscore_worker.runner import drain
from tests.service.calls import patients


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, tmp_path):
    """Makes databases with no tables."""
    made = []

    def make():
        url = None
        if request.param == "postgres":
            url = request.getfixturevalue("cluster").postgres.new_database()
        made.append(Database(Settings(data_dir=tmp_path / str(len(made)), database_url=url)))
        return made[-1]

    yield make
    for db in made:
        db.engine.dispose()


@pytest.fixture
def db(empty):
    db = empty()
    upgrade(db)
    return db


class Project:
    def __init__(self, db, name="a"):
        self.db = db
        self.caller = Caller(keys.find(db, keys.create(db, name, "", False)[1]).project_id)
        self.dataset = self.upload("first")

    def upload(self, fingerprint):
        profile = read_table(patients(10, 2)).profile
        return datasets.add(self.db, self.caller, fingerprint, "", profile, b"a", b"b").id

    def submit(self, runs=1):
        work = jobs.Work("job", [f"run-{n}" for n in range(runs)], {self.dataset})
        return jobs.submit(self.db, self.caller, work, "", None).id

    def job(self, id):
        return jobs.get(self.db, self.caller, "job", id)


def change(db, table, **values):
    with db.write() as connection:
        connection.execute(sa.update(table).values(values))


def expire_leases(db):
    change(db, schema.runs, lease_until=schema.runs.c.lease_until - 10**6)
    return queue.sweep(db)


def points(*fitnesses):
    return [
        Point(iteration=n, best_fitness=fitness, mean_fitness=1, n_features=1, evaluations=n + 1)
        for n, fitness in enumerate(fitnesses)
    ]


def finish(db, claim, seconds=0.01):
    queue.finish(db, claim, [], 0, Outcome(Health(), None) if claim.combines else b"", seconds)


def test_the_migrations_produce_the_schema(db, empty):
    def details(engine):
        """What Alembic's comparison leaves out."""
        inspector = sa.inspect(engine)
        return {
            name: (
                inspector.get_pk_constraint(name)["constrained_columns"],
                sorted((c["name"], c["sqltext"]) for c in inspector.get_check_constraints(name)),
                {
                    index["name"]: list(map(str, index.get("dialect_options", {}).values()))
                    for index in inspector.get_indexes(name)
                },
            )
            for name in schema.metadata.tables
        }

    upgrade(db)
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    declared = empty()
    schema.metadata.create_all(declared.engine)
    assert details(db.engine) == details(declared.engine)


def test_a_newer_schema_is_refused(db):
    change(db, sa.table("alembic_version", sa.column("version_num")), version_num="9999")
    for step in (prepare, upgrade):
        with pytest.raises(SchemaError, match=r"9999.*newer"):
            step(db)


def test_competing_workers_claim_each_run_once(db):
    project = Project(db)
    ids = [project.submit(runs=3) for _ in range(15)]

    def work(_):
        claimed = []
        while claim := queue.claim(db):
            claimed.append((claim.job.id, claim.number))
            finish(db, claim)
        return claimed

    with ThreadPoolExecutor(4) as pool:
        claims = Counter(claim for claimed in pool.map(work, range(4)) for claim in claimed)
    assert claims == {(id, number): 1 for id in ids for number in range(4)}
    assert {project.job(id).state for id in ids} == {"succeeded"}


def test_workers_spread_over_projects_and_then_over_jobs(db):
    busy, quiet = Project(db, "busy"), Project(db, "quiet")
    first, second, late = busy.submit(5), busy.submit(5), quiet.submit(2)
    claimed = [queue.claim(db).job.id for _ in range(5)]
    assert Counter(claimed) == {first: 2, second: 1, late: 2}
    assert set(claimed[:2]) == {first, late}


def test_with_one_worker_neither_a_long_study_nor_a_backlog_starves_a_job(db):
    busy, quiet = Project(db, "busy"), Project(db, "quiet")
    busy.submit(runs=1000)
    finish(db, queue.claim(db), seconds=1)
    behind_the_study = busy.submit()
    for _ in range(20):
        busy.submit()
    behind_the_backlog = quiet.submit()
    for _ in range(5):
        finish(db, queue.claim(db), seconds=1)
    assert busy.job(behind_the_study).state == quiet.job(behind_the_backlog).state == "succeeded"


def test_only_the_latest_attempt_may_write(db):
    project = Project(db)
    id = project.submit()
    stale = queue.claim(db)
    assert queue.sweep(db) == []
    assert len(expire_leases(db)) == 1
    current = queue.claim(db)

    for write in (
        lambda: queue.renew(db, stale, points(0.5), 0),
        lambda: queue.hand_back(db, stale),
        lambda: finish(db, stale),
    ):
        with pytest.raises(LeaseLostError):
            write()
    finish(db, current)
    with pytest.raises(LeaseLostError):
        finish(db, current)
    assert (project.job(id).done, project.job(id).lost_leases) == (1, 1)


@pytest.mark.parametrize(
    ("replay", "restarts"),
    [((0.5, 0.4, 0.3, 0.2), 0), ((0.5, 0.4, 0.3), 0), ((0.5, 0.45, 0.3, 0.2), 1), ((0.5, 0.4), 1)],
)
def test_a_retry_skips_its_replayed_points_or_replaces_them(db, replay, restarts):
    project = Project(db)
    id = project.submit()
    queue.renew(db, queue.claim(db), points(0.5, 0.4, 0.3), 0)
    expire_leases(db)
    retry = queue.claim(db)
    queue.renew(db, retry, points(*replay[:1]), 0)
    queue.finish(db, retry, points(*replay), 1, b"", 1)

    assert events.convergence(db, project.job(id), None)[1] == points(*replay)
    kinds = [event.kind for event in events.since(db, id, 0, 100)]
    assert kinds == ["state"] * 2 + ["restart"] * restarts + ["iteration"] * len(replay)


def test_a_crash_fails_the_job_and_stops_its_runs_and_no_cell_is_logged(db, monkeypatch, capsys):
    secret = "".join(["Jane", " Doe"])

    class Crashing:
        def run(self, index, report, threads):
            report(points(0.5)[0])
            warnings.warn(f"unknown level {secret}", stacklevel=1)
            try:
                float(secret)
            except ValueError as error:
                raise KeyError(secret) from error

    project = Project(db)
    id = project.submit(runs=3)
    sibling = queue.claim(db)
    monkeypatch.setattr(plans, "build", lambda db, job: Crashing())
    for owner, name in [(sys, "excepthook"), (threading, "excepthook"), (logging.root, "level")]:
        monkeypatch.setattr(owner, name, getattr(owner, name))  # restored after the test
    monkeypatch.setattr(logging.root, "handlers", [])
    with warnings.catch_warnings(action="always"):
        logs.configure("INFO")
        drain(db, lambda: False)

    job = project.job(id)
    assert job.state == "failed"
    assert "KeyError" in json.loads(job.error)["detail"]
    assert events.convergence(db, job, "run-1")[1] == points(0.5)
    assert queue.claim(db) is None
    with pytest.raises(LeaseLostError):
        finish(db, sibling)
    log = capsys.readouterr().err
    assert secret not in log
    assert all(word in log for word in (str(id), "UserWarning", "KeyError", "ValueError"))


def test_retention_erases_old_datasets_once_they_are_idle(db):
    project = Project(db)
    job, idle, renewed = project.submit(), project.upload("idle"), project.upload("renewed")
    change(db, schema.datasets, uploaded_at=schema.now() - timedelta(days=8))
    datasets.reuse(db, project.caller, "renewed")

    def remaining():
        datasets.expire(db)
        return {row.id for row in datasets.page(db, project.caller, None, 10)[0]}

    assert remaining() == {project.dataset, idle, renewed}
    db.settings = db.settings.model_copy(update={"retention_days": 7})
    assert remaining() == {project.dataset, renewed}
    jobs.cancel(db, project.caller, "job", job)
    assert remaining() == {renewed}
    with pytest.raises(NotFoundError):
        project.job(job)
    [latest], _ = audit.page(db, project.caller, None, 1)
    assert (latest.action, latest.subject_id, latest.key_id) == ("delete", project.dataset, None)


def test_a_broken_upload_is_never_seen_and_is_erased(db):
    project = Project(db)
    change(db, schema.datasets, fingerprint=None, uploaded_at=schema.now() - timedelta(hours=1))
    assert datasets.page(db, project.caller, None, 10)[0] == []
    datasets.expire(db)
    with db.read() as connection:
        assert connection.execute(sa.select(schema.chunks)).all() == []


def test_a_new_first_key_replaces_the_old_and_a_revoked_one_stays_revoked(db):
    keys.set_first(db, "old")
    project = keys.find(db, "old").project_id
    keys.set_first(db, "new")
    assert keys.find(db, "old") is None
    assert keys.find(db, "new").project_id == project
    keys.revoke(db, keys.find(db, "new").id)
    keys.set_first(db, "new")
    assert keys.find(db, "new") is None
