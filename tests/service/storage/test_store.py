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

from fscore.errors import InputError
from fscore.spec import Spec
from fscore_migrations.revisions import SchemaError, prepare, upgrade
from fscore_store import logs, releases
from fscore_store.errors import NotFoundError
from fscore_store.queue import claims, leases
from fscore_store.resources import audit, datasets, events, jobs, keys
from fscore_store.sql import schema
from fscore_worker import plans
from fscore_worker.runner import drain
from tests.service.stored import Project, change, expire_leases, finish, panel, points, record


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
        while claim := claims.claim(db):
            claimed += [(claim.job.id, run.number) for run in claim.runs]
            finish(db, claim, seconds=0.01)
        return claimed

    with ThreadPoolExecutor(4) as pool:
        taken = Counter(claim for claimed in pool.map(work, range(4)) for claim in claimed)
    assert taken == {(id, number): 1 for id in ids for number in range(4)}
    assert {project.job(id).state for id in ids} == {"succeeded"}


def test_workers_spread_over_projects_and_then_over_jobs(db):
    busy, quiet = Project(db, "busy"), Project(db, "quiet")
    first, second, late = busy.submit(5), busy.submit(5), quiet.submit(2)
    claimed = [claims.claim(db).job.id for _ in range(5)]
    assert Counter(claimed) == {first: 2, second: 1, late: 2}
    assert set(claimed[:2]) == {first, late}


def test_with_one_worker_neither_a_long_study_nor_a_backlog_starves_a_job(db):
    busy, quiet = Project(db, "busy"), Project(db, "quiet")
    busy.submit(runs=1000)
    finish(db, claims.claim(db), seconds=1)
    behind_the_study = busy.submit()
    for _ in range(20):
        busy.submit()
    behind_the_backlog = quiet.submit()
    for _ in range(5):
        finish(db, claims.claim(db), seconds=1)
    assert busy.job(behind_the_study).state == quiet.job(behind_the_backlog).state == "succeeded"


def test_only_the_latest_attempt_may_write(db):
    project = Project(db)
    id = project.submit()
    stale = claims.claim(db)
    assert leases.overdue(db) is None
    assert len(expire_leases(db)) == 1
    current = claims.claim(db)

    assert not record(db, stale, points=points(0.5))
    assert not record(db, stale, ending="handed back")
    assert not finish(db, stale)
    assert finish(db, current)
    assert not finish(db, current)
    assert (project.job(id).done, project.job(id).lost_leases) == (1, 1)


@pytest.mark.parametrize(
    ("replay", "restarts"),
    [((0.5, 0.4, 0.3, 0.2), 0), ((0.5, 0.4, 0.3), 0), ((0.5, 0.45, 0.3, 0.2), 1), ((0.5, 0.4), 1)],
)
def test_a_retry_skips_its_replayed_points_or_replaces_them(db, replay, restarts):
    project = Project(db)
    id = project.submit()
    record(db, claims.claim(db), points=points(0.5, 0.4, 0.3))
    expire_leases(db)
    retry = claims.claim(db)
    record(db, retry, points=points(*replay[:1]))
    record(db, retry, points=points(*replay), sent=1, ending=b"")

    assert events.convergence(db, project.job(id), None)[1] == points(*replay)
    kinds = [event.kind for event in events.since(db, id, 0, 100)]
    assert kinds == ["state"] * 2 + ["restart"] * restarts + ["iteration"] * len(replay)


def test_the_best_panel_is_that_of_the_last_stored_point_whoever_writes(db):
    project = Project(db)
    id = project.submit()

    def stored_after(claim, fitnesses, **fields):
        record(db, claim, points=points(*fitnesses), **fields)
        return events.convergence(db, project.job(id), None).panel

    a, b, c = panel("a"), panel("b"), panel("c")
    stale = claims.claim(db)
    assert stored_after(stale, []) is None
    assert stored_after(stale, [0.5], panel=a) == a
    assert stored_after(stale, [0.5, 0.5], panel=a, sent=1, sent_panel=a) == a
    assert stored_after(stale, [0.5, 0.5, 0.3], panel=b, sent=2, sent_panel=a) == b
    expire_leases(db)
    retry = claims.claim(db)
    assert stored_after(stale, [0.5, 0.5, 0.3, 0.2], panel=c, sent=3, sent_panel=b) == b
    assert stored_after(retry, [0.5], panel=a) == b
    assert stored_after(retry, [0.5, 0.5, 0.5], panel=a, sent=1, sent_panel=a) == a
    jobs.cancel(db, project.caller, "job", id)
    assert stored_after(retry, [0.5, 0.5, 0.5, 0.1], panel=c, sent=3, sent_panel=a) == a


def test_a_crash_fails_the_job_and_stops_its_runs_and_no_cell_is_logged(db, monkeypatch, capsys):
    secret = "".join(["Jane", " Doe"])

    class Crashing:
        def run(self, index, report, threads):
            report(points(0.5)[0], panel("a"))
            warnings.warn(f"unknown level {secret}", stacklevel=1)
            try:
                float(secret)
            except ValueError as error:
                raise KeyError(secret) from error

    project = Project(db)
    id = project.submit(runs=3)
    sibling = claims.claim(db)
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
    assert claims.claim(db) is None
    assert not finish(db, sibling)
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


def test_a_new_first_key_revokes_the_old_and_a_revoked_one_stays_revoked(db):
    old, new = keys.generate(), keys.generate()
    keys.set_first(db, old)
    first = keys.find(db, old)
    keys.set_first(db, new)
    assert [key.id for key in keys.every(db) if key.revoked_at] == [first.id]
    keys.set_first(db, old)
    assert keys.find(db, old) is None
    assert keys.find(db, new).project_id == first.project_id
    keys.revoke(db, keys.find(db, new).id)
    keys.set_first(db, new)
    assert keys.find(db, new) is None


def test_short_runs_are_claimed_and_recorded_together(db):
    project, statements = Project(db), []
    id = project.submit(runs=31)
    sa.event.listen(db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    while claim := claims.claim(db):
        finish(db, claim, seconds=0.035)
    assert len(statements) < 3 * 31
    assert project.job(id).state == "succeeded"
    assert not any("RETURNING" in statement for statement in statements)  # SQLite 3.34 lacks it


def test_a_job_starts_again_under_a_newer_release_and_an_older_one_leaves_it(db, monkeypatch):
    project, older = Project(db), releases.CURRENT
    id = project.submit(runs=3)
    record(db, claims.claim(db), points=points(0.5), ending=b"old", seconds=1)
    late = claims.claim(db)

    monkeypatch.setattr(releases, "CURRENT", older + 1)
    claim = claims.claim(db)
    assert not record(db, late, ending=b"old")
    with monkeypatch.context() as patch:
        patch.setattr(releases, "CURRENT", older)
        assert claims.claim(db) is None
    while claim.runs[0].number < 3:
        record(db, claim, points=points(0.4), ending=b"new", seconds=1)
        claim = claims.claim(db)
    assert claims.outputs(db, claim.job) == [b"new"] * 3
    assert events.convergence(db, claim.job, None)[1] == points(0.4)
    assert [event.kind for event in events.since(db, id, 0, 9)].count("restart") == 1


def test_a_repeated_request_is_known_by_its_meaning(db):
    project = Project(db)

    def submit(spec, digest):
        work = jobs.Submission("job", ["final"], {project.dataset}, spec, project.dataset)
        return jobs.submit(db, project.caller, work, digest, "once").id

    first = submit('{"target": "died"}', "before the spec gained fields")
    assert submit(Spec(target="died").model_dump_json(), "after") == first
    with pytest.raises(InputError, match="already used"):
        submit(Spec(target="died", seed=1).model_dump_json(), "after")
