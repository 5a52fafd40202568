"""Full disks, locks and lasting faults are named in the answer, the probe and the log."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
import sqlalchemy as sa

from fscore_migrations.revisions import prepare
from fscore_store.errors import DiskFullError, StorageError, UnavailableError
from fscore_store.resources import datasets
from fscore_store.settings import Settings
from fscore_store.sql import schema
from fscore_store.sql.database import Database
from tests.service.calls import ENDLESS, Calls, expect, patients_csv
from tests.service.fixtures import on_cluster
from tests.service.stack import running, until
from tests.service.stored import Project, holds


@contextmanager
def small_disk(megabytes):
    with tempfile.TemporaryDirectory(prefix="fscore-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "fscore", folder]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            pytest.skip("the tests of full disks need the right to mount a small one")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    assert os.path.ismount(disk)
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(2**16))


def test_full_disks_under_the_embedded_service(monkeypatch):
    with small_disk(64) as disk, small_disk(4) as temporary:
        monkeypatch.setenv("TMPDIR", str(temporary))
        with (
            running("embedded", data_dir=disk / "data") as service,
            Calls(service.url, service.key) as api,
        ):
            secret = uuid4().hex
            dataset = api.upload(patients_csv().replace(b"yes", secret.encode()))
            job = api.submit(dataset, ENDLESS)
            until(lambda: api.json(job)["state"] == "running")

            def refused():
                fill(disk)
                response = api.post("/datasets", files={"file": ("a.csv", patients_csv(5000))})
                return response.status_code != 201 and response

            fill(disk)
            assert "disk is full" in expect(until(refused, 60), 507, "disk_full")["detail"]
            expect(api.get("/readyz"), 503, "disk_full")
            assert service.records(logger="fscore.api", code="disk_full")
            until(lambda: fill(disk) or service.records(logger="fscore.worker", code="disk_full"))

            expect(api.delete(f"/datasets/{dataset}"), 204)
            until(lambda: not holds(disk / "data", secret), 60)
            (disk / "filler").unlink()
            expect(api.get("/readyz"), 200)
            assert api.result(api.submit(api.upload()))["features"]

            fill(temporary)
            for rows in (80, 20_000):
                response = api.post("/datasets", files={"file": ("a.csv", patients_csv(rows))})
                expect(response, 507, "temporary_folder_full")
            expect(api.get("/readyz"), 503, "temporary_folder_full")
            assert service.records(code="temporary_folder_full")


def test_a_dataset_far_larger_than_the_free_space_is_deleted():
    with small_disk(112) as disk:
        db, secret = Database(Settings(data_dir=disk / "data")), uuid4().hex
        prepare(db)
        project = Project(db)
        db.tidy()
        large = project.upload("large", secret.encode() * 2**20 * 2)
        with pytest.raises(DiskFullError):
            project.upload("too large", bytes(2**26))
        fill(disk)
        datasets.delete(db, project.caller, large)
        assert not holds(disk / "data", secret)
        project.upload("into the freed pages", bytes(2**25))
        db.engine.dispose()


def test_a_full_disk_under_postgres(cluster):
    with small_disk(16) as disk, psycopg.connect(cluster.postgres.url(), autocommit=True) as admin:
        shutil.chown(disk, cluster.postgres.folder.owner())
        admin.execute(f"CREATE TABLESPACE small LOCATION '{disk}'")
        admin.execute("CREATE DATABASE cramped TABLESPACE small")
        db = Database(Settings(database_url=cluster.postgres.url("cramped")))
        try:
            prepare(db)
            project = Project(db)
            project.submit()
            db.check()
            fill(disk)
            for write in (db.check, lambda: project.upload("second", bytes(2**20))):
                with pytest.raises(DiskFullError):
                    write()
            os.truncate(disk / "filler", (disk / "filler").stat().st_size - 2**17)
            datasets.delete(db, project.caller, project.dataset)
            assert datasets.page(db, project.caller, None, 9)[0] == []
        finally:
            db.engine.dispose()
            admin.execute("DROP DATABASE cramped WITH (FORCE)")
            admin.execute("DROP TABLESPACE small")


def test_a_locked_table_gets_503(service, api):
    dataset = api.upload()
    with service.db.write() as connection:
        if service.postgres:
            connection.exec_driver_sql("LOCK TABLE jobs")
        response = api.get("/jobs") if service.postgres else api.delete(f"/datasets/{dataset}")
    expect(response, 503, "unavailable")
    assert service.records(request_id=response.headers["X-Request-ID"], code="unavailable")


@on_cluster
def test_a_fault_that_lasts_is_not_called_temporary(service, api):
    with service.db.write() as connection:
        connection.exec_driver_sql("ALTER TABLE audit RENAME TO mislaid")
    try:
        response = api.post("/datasets", files={"file": ("a.csv", patients_csv())})
    finally:
        with service.db.write() as connection:
            connection.exec_driver_sql("ALTER TABLE mislaid RENAME TO audit")
    assert "UndefinedTable" in expect(response, 500, "database_fault")["detail"]
    assert "Retry-After" not in response.headers


def test_databases_that_cannot_serve_are_refused_with_the_reason(cluster, tmp_path, monkeypatch):
    def refused(url, reason):
        with pytest.raises(StorageError, match=reason):
            prepare(Database(Settings(database_url=url)))

    with psycopg.connect(cluster.postgres.url(), autocommit=True) as admin:
        for encoding in ("latin1", "sql_ascii"):
            admin.execute(f"CREATE DATABASE {encoding} ENCODING {encoding} TEMPLATE template0")
            refused(cluster.postgres.url(encoding), encoding.upper())
    refused(cluster.postgres.url("absent"), "does not exist")
    (file := tmp_path / "damaged").write_bytes(b"not a database" * 1000)
    refused(f"sqlite:///{file}", "SQLITE_NOTADB")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    refused(f"sqlite:///{file}", "needs 3.31")


def test_no_sqlite_checkpoint_overlaps_a_write(tmp_path, monkeypatch):
    """That overlap is what SQLite's WAL-reset bug needs."""
    monkeypatch.setattr("fscore_store.sql.database.LOCK_SECONDS", 0.2)
    db, statements = Database(Settings(data_dir=tmp_path)), []
    prepare(db)
    sa.event.listen(db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    with db.write() as connection:
        connection.execute(sa.delete(schema.jobs))
        connection.commit()  # SQLite's own lock is free now, as it is for an automatic checkpoint
        for step in (db.tidy, db.check):
            with pytest.raises(UnavailableError):
                step()
    assert not any("checkpoint" in statement for statement in statements)
    db.engine.dispose()
