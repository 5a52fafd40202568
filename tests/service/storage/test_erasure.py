"""Deleted patients leave the database's files, whatever else is going on."""

import subprocess
import sys
from contextlib import contextmanager
from uuid import uuid4

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from fscore_migrations.revisions import upgrade
from fscore_store.errors import NotFoundError
from fscore_store.resources import datasets, jobs, models
from fscore_store.sql import schema
from fscore_store.sql.database import Database
from tests.service.calls import Calls, expect, patients_csv
from tests.service.stack import running, until
from tests.service.stored import Project, holds

BACKUP = """
import sqlite3, sys
reader = sqlite3.connect(sys.argv[1])
reader.execute("BEGIN").execute("SELECT count(*) FROM chunks")
print(flush=True)
input()
"""


@contextmanager
def backup_under_way(folder):
    """Another process holds a snapshot, as `VACUUM INTO` does, and is then killed."""
    arguments = [sys.executable, "-c", BACKUP, folder / "fscore.sqlite"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        try:
            yield
        finally:
            reader.kill()


@contextmanager
def dying_after(db, writes):
    """As if the process were killed: no later transaction is made."""

    def write(*size):
        if next(left, None) is None:
            raise SystemExit
        return Database.write(db, *size)

    left, db.write = iter(range(writes)), write
    with pytest.raises(SystemExit):
        yield
    del db.write


def stored(db, table):
    with db.read() as connection:
        return connection.execute(sa.select(table)).all()


def test_a_deletion_during_a_backup_blocks_nobody_and_is_completed_after_it():
    with running("embedded", workers=0) as service, Calls(service.url, service.key) as api:
        folder = service.folder / "data"
        for restart in (False, True):
            secret = uuid4().hex
            dataset = api.upload(patients_csv().replace(b"yes", secret.encode()))
            with backup_under_way(folder):
                expect(api.delete(f"/datasets/{dataset}"), 204)
                api.submit(api.upload())
                assert holds(folder, secret)
                assert "deleted data stays" in service.api.log.read_text()
                if restart:
                    service.api.kill()
            if restart:
                service.api.start()
            until(lambda secret=secret: not holds(folder, secret), 60)


def test_deleting_a_retried_upload_takes_the_copy_that_a_crash_left(db):
    project = Project(db)
    datasets.delete(db, project.caller, project.dataset)
    with dying_after(db, writes=2):
        project.upload("file")
    assert len(stored(db, schema.chunks)) == 1
    datasets.delete(db, project.caller, project.upload("file"))
    assert stored(db, schema.chunks) == stored(db, schema.datasets) == []


def test_an_upload_survives_the_deletion_of_its_twin(db):
    project, writes = Project(db), iter(range(100))

    def write(*size):
        if next(writes) == 2:
            datasets.delete(db, project.caller, project.dataset)
        return Database.write(db, *size)

    db.write = write
    id = project.upload("the same file", b"whole")
    assert datasets.content(db, project.caller, id, "original") == b"whole"
    assert [dataset.id for dataset in stored(db, schema.datasets)] == [id]


def test_a_deletion_that_a_crash_cut_short_is_finished(db):
    project = Project(db)
    job = project.submit()
    with dying_after(db, writes=1):
        datasets.delete(db, project.caller, project.dataset)
    assert project.job(job).state == "cancelled"
    with pytest.raises(NotFoundError):
        project.submit()
    datasets.expire(db)
    assert stored(db, schema.chunks) == stored(db, schema.jobs) == []


@pytest.mark.parametrize("empty", ["postgres"], indirect=True)
def test_postgres_keeps_no_value_in_its_statistics_even_from_before_the_upgrade(empty):
    db, secret = empty(), uuid4().hex

    def sampled(analyze):
        with db.write() as connection:
            if analyze:
                connection.exec_driver_sql("ANALYZE")
            query = "SELECT pg_stats::text FROM pg_stats WHERE schemaname = 'public'"
            text = str(connection.exec_driver_sql(query).all())
        return secret in text or secret.encode().hex() in text

    with db.write() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "fscore_migrations:.")
        command.upgrade(config, "0001")
        owner = {"id": schema.new_id(), "name": "old"}
        connection.execute(sa.insert(schema.projects), owner)
        old = {"project_id": owner["id"], "name": secret, "sha256": secret}
        connection.execute(sa.insert(schema.datasets), [old, old])
    assert sampled(analyze=True)

    upgrade(db)
    assert not sampled(analyze=False)
    project = Project(db)
    for fingerprint in "ab":
        project.upload(fingerprint, secret.encode(), name=secret)
    file = secret.encode()
    for key in "ab":
        work = jobs.Submission("job", [secret], {project.dataset}, secret, keywords=[secret])
        jobs.submit(db, project.caller, work, secret, secret + key)
        models.add(db, project.caller, models.NewModel(secret, key, None, secret, secret, file))
    assert not sampled(analyze=True)
