"""The databases, brokers and folders that hospitals have."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from kombu.exceptions import OperationalError

from fscore_migrations.revisions import prepare
from fscore_store import broker
from fscore_store.errors import StorageError
from fscore_store.queue import claims
from fscore_store.resources import datasets
from fscore_store.settings import Settings
from fscore_store.sql import postgres
from fscore_store.sql.database import Database
from tests.service.fixtures import need_programs
from tests.service.stack import Process, free_port, program, until
from tests.service.stored import Project, finish


def exercise(url):
    """Four workers compete for some jobs, whose dataset is then deleted."""
    db = Database(Settings(database_url=url))

    def work(_):
        submitted = [project.submit(runs=3) for _ in range(3)]
        while claim := claims.claim(db):
            finish(db, claim)
        return submitted

    try:
        prepare(db)
        project = Project(db)
        with ThreadPoolExecutor(4) as pool:
            ids = [id for submitted in pool.map(work, range(4)) for id in submitted]
        db.check()
        states = {project.job(id).state for id in ids}
        datasets.delete(db, project.caller, project.dataset)
        return states
    finally:
        db.engine.dispose()


def test_behind_pgbouncer_in_transaction_mode(cluster, tmp_path):
    need_programs("pgbouncer")
    port, name = free_port(), cluster.postgres.new_database().rpartition("/")[2]
    (config := cluster.postgres.folder / "pgbouncer.ini").write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={cluster.postgres.port} user=fscore\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    pooler = Process([program("pgbouncer"), config], tmp_path / "log", **user)
    url = f"postgresql://fscore@127.0.0.1:{port}/{name}"
    try:
        until(lambda: "process up" in pooler.log.read_text(), 60)
        assert exercise(url) == {"succeeded"}
        with psycopg.connect(url) as neighbour:
            assert neighbour.execute("SHOW lock_timeout").fetchone() == ("0",)
    finally:
        pooler.kill()


def test_a_url_of_several_hosts_with_pgoptions_and_a_strict_isolation_level(cluster, monkeypatch):
    url = cluster.postgres.new_database()
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("CREATE SCHEMA ward")
        options = "-c search_path=ward -c default_transaction_isolation=serializable"
        monkeypatch.setenv("PGOPTIONS", options)
        assert exercise(url.replace("@", f"@127.0.0.1:{free_port()},")) == {"succeeded"}
        assert admin.execute("SELECT count(*) FROM ward.projects").fetchone() == (1,)


def test_the_services_role_can_work_but_cannot_touch_the_audit_trail(cluster):
    url = cluster.postgres.new_database()
    env = cluster.env | {"FSCORE_DATABASE_URL": url, "SERVICE_PASSWORD": "100% 'new'"}
    migrate = [sys.executable, "-m", "fscore_cli", "migrate", "--service-role", "limited"]
    subprocess.run(migrate, env=env, check=True, capture_output=True)
    owner = Database(Settings(database_url=url))
    with owner.write() as connection:
        postgres.admit(connection, "limited", "changed")
    with pytest.raises(StorageError, match="owner"), owner.write() as connection:
        postgres.admit(connection, "fscore", None)
    owner.engine.dispose()

    limited = url.replace("fscore@", "limited@")
    assert exercise(limited) == {"succeeded"}
    with psycopg.connect(limited, autocommit=True) as connection:
        for statement in (
            "ALTER TABLE audit DISABLE TRIGGER audit_append_only",
            "DROP FUNCTION audit_refuse CASCADE",
            "SET session_replication_role = replica",
            "DELETE FROM audit",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)


def test_celerys_own_variables_do_not_override_the_broker(cluster, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL"):
        monkeypatch.setenv(f"CELERY_{name}", f"redis://127.0.0.1:{free_port()}/0")
    with broker.connect(cluster.db.settings) as app:
        assert app.conf.broker_read_url == app.conf.broker_write_url == cluster.redis.url
        broker.wake(app, 1)


def test_rediss_verifies_the_certificate_and_its_name(tmp_path):
    need_programs("redis-server", "openssl")
    port, key, certificate = free_port(), tmp_path / "key", tmp_path / "certificate"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=redis"]
    make += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make, check=True, capture_output=True)
    command = [program("redis-server"), "--port", 0, "--tls-port", port, "--bind", "127.0.0.1"]
    command += ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    server = Process(command, tmp_path / "log", cwd=tmp_path)

    def wake(host, path):  # each has its own database, or it would reuse another's connection
        with broker.connect(Settings(broker_url=f"rediss://{host}:{port}/{path}")) as app:
            broker.wake(app, 1)

    try:
        until(lambda: "Ready to accept" in server.log.read_text(), 60)
        wake("127.0.0.1", f"0?ssl_ca_certs={certificate}")
        for arguments in (["127.0.0.1", "1"], ["localhost", f"2?ssl_ca_certs={certificate}"]):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                wake(*arguments)
    finally:
        server.kill()


@pytest.mark.skipif(os.geteuid() or not shutil.which("setpriv"), reason="needs root and setpriv")
def test_a_data_folder_that_belongs_to_another_user(tmp_path):
    (folder := tmp_path / "mounted").mkdir(mode=0o777)
    shutil.chown(folder, "nobody")
    # Without this capability, root too may write to the folder but not change its mode.
    command = ["setpriv", "--bounding-set=-fowner", sys.executable, "-m", "fscore_cli", "migrate"]
    subprocess.run(command, env={"FSCORE_DATA_DIR": folder}, check=True, capture_output=True)
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
