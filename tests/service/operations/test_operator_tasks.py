"""What an operator does: start, watch, manage keys, back up, and deploy with Compose."""

import json
import os
import re
import stat
import subprocess
from pathlib import Path

import yaml
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from fscore_cli.main import main
from fscore_store.resources import keys
from fscore_store.settings import Settings
from tests.service.calls import Calls, expect
from tests.service.fixtures import need_programs, on_embedded
from tests.service.stack import free_port, program, running, until

ROOT = Path(__file__).parents[3]


def invoke(env, *arguments):
    cleared = {name: None for name in os.environ if name.startswith("FSCORE_")}
    return CliRunner().invoke(main, list(map(str, arguments)), env=cleared | env)


def metrics(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_the_work_and_do_not_fall_when_it_is_deleted(api):
    before = metrics(api)
    job = api.submit(api.upload())
    evaluations = api.result(job)["evaluations"]
    expect(api.delete(job), 204)
    after = metrics(api)

    def rise(*name):
        return after[name] - before.get(name, 0)

    assert rise("fscore_evaluations_total") == 3 * evaluations
    assert rise("fscore_run_seconds_count") == 4
    assert rise("fscore_run_seconds_sum") > 0
    assert rise("fscore_jobs_ended_total", "succeeded") == 1
    assert rise("fscore_http_request_seconds_count", "DELETE", "/jobs/{id}", "204") == 1
    assert after["fscore_queue_depth",] == after["fscore_queue_age_seconds",] == 0
    assert rise("fscore_lost_leases_total") == 0


def test_logs_are_json_with_ids_and_without_keys(service, api):
    job = api.submit(api.upload())
    api.result(job)
    request_id = api.get(job, params={"key": api.key}).headers["X-Request-ID"]

    [line] = service.records(request_id=request_id)
    assert (line["route"], line["status"]) == ("/jobs/{id}", 200)
    assert job.endswith(line["job_id"])
    assert len(service.records(message="run started", job_id=line["job_id"])) == 4
    for process in (service.api, *service.workers):
        text = process.log.read_text()
        assert all(json.loads(line)["timestamp"] for line in text.split("\n")[:-1])
        assert api.key not in text


@on_embedded
def test_algorithms_are_listed_with_their_parameters(api):
    algorithms = {each["name"]: each for each in api.json("/algorithms")}
    assert {"auto", "mda", "desfo"} <= set(algorithms)
    assert "population" in algorithms["mda"]["parameters"]["properties"]


def test_keys_are_created_listed_and_revoked(service):
    key = invoke(service.env, "keys", "create", "--project", "icu", "--read-only").stdout.strip()
    listed = invoke(service.env, "keys", "list").stdout
    [id] = re.findall(r"^(\S+)\ticu\tread-only\t", listed, re.MULTILINE)
    assert key not in listed
    with Calls(service.url, key) as api:
        expect(api.get("/jobs"), 200)
        assert invoke(service.env, "keys", "revoke", id).exit_code == 0
        expect(api.get("/jobs"), 401)
    assert f"{id}\ticu\trevoked" in invoke(service.env, "keys", "list").stdout


def test_the_embedded_service_makes_a_key_and_keeps_it():
    with running("embedded", workers=0, api_key=None) as service:
        file = Path(service.records(message="serving")[0]["key_file"])
        key = file.read_text().strip()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert service.api.stop() == 0
        service.api.start()
        service.await_api()
        with Calls(service.url, key) as api:
            expect(api.get("/jobs"), 200)
        assert key not in service.api.log.read_text()

        keys.set_first(service.db, keys.generate())
        service.api.start()
        service.await_api()
        assert keys.find(service.db, key) is None
        assert keys.find(service.db, file.read_text().strip())


def test_a_worker_shows_its_health_only_while_it_can_work(cluster, tmp_path):
    worker = cluster.spawn("watched", "worker", "--health-file", file := tmp_path / "healthy")
    try:
        until(file.exists)
        with cluster.db.write() as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.exec_driver_sql("LOCK TABLE events")
            until(lambda: "not healthy" in worker.log.read_text())
            file.unlink()
        until(file.exists)
    finally:
        assert worker.stop() == 0
        worker.kill()


def test_a_faulty_set_up_is_explained(embedded, tmp_path):
    broker = {"FSCORE_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
    away = f"postgresql://fscore:hunter2@127.0.0.1:{free_port()}/fscore"
    for env, arguments, cause in [
        (broker, ["serve"], "Run `fscore migrate`"),
        (broker, ["worker"], "Run `fscore migrate`"),
        ({}, ["worker"], "FSCORE_BROKER_URL"),
        ({}, ["serve", "--port", embedded.port], "--port"),
        ({"FSCORE_API_KEY": "hunter2"}, ["serve", "--port", 0], "under 16 characters"),
        ({"FSCORE_LEASE_SECONDS": "soon"}, ["serve"], "FSCORE_LEASE_SECONDS"),
        ({"FSCORE_DATABASE_URL": "hunter2"}, ["migrate"], "FSCORE_DATABASE_URL"),
        ({"FSCORE_DATABASE_URL": "mysql://a:hunter2@b/c"}, ["migrate"], "FSCORE_DATABASE_URL"),
        ({"FSCORE_DATABASE_URL": away}, ["migrate"], "cannot be used"),
    ]:
        outcome = invoke({"FSCORE_DATA_DIR": str(tmp_path)} | env, *arguments)
        assert outcome.exit_code == 1
        assert cause in outcome.stderr
        assert "hunter2" not in outcome.output


def test_a_backup_restores_to_a_working_service(service, api, tmp_path):
    job = api.submit(api.upload())
    result = api.result(job)
    if service.postgres:
        url, tools = service.postgres.new_database(), "pg_"
    else:
        url, tools = f"sqlite:///{tmp_path / 'backup.sqlite'}", "sqlite3 "
    need_programs("pg_dump" if service.postgres else "sqlite3")
    manual = (ROOT / "docs" / "how-to" / "operate.md").read_text()
    recipe = manual.partition("## Backup and restore")[2].split("```")[1].splitlines()
    script = "\n".join(line for line in recipe if tools in line and "docker" not in line)
    env = service.env | {"EMPTY_DATABASE_URL": url}
    env["PATH"] = f"{Path(program('pg_dump') or '.').parent}{os.pathsep}{env['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, umask=0o022, check=True)
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600]

    with running("embedded", 0, database_url=url) as copy, Calls(copy.url, api.key) as restored:
        assert restored.result(job) == result
        assert restored.get(f"{job}/data").content == api.get(f"{job}/data").content


def test_compose_runs_real_commands_and_has_no_default_secret():
    text = (ROOT / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"]
    assert set(services) == {"api", "worker", "migrate", "postgres", "redis"}
    for name in ("api", "worker", "migrate"):
        _, command, *options = (
            re.sub(r"\$\{\w+:-(.*)}", r"\1", w) for w in services[name]["command"]
        )
        main.get_command(None, command).make_context(command, options)
        variables = {each for each in services[name]["environment"] if each.startswith("FSCORE_")}
        assert variables <= {f"FSCORE_{field.upper()}" for field in Settings.model_fields}
    assert set(re.findall(r"\$\{\w*(?:KEY|PASSWORD)(..)", text)) == {":?"}
    for name in ("api", "worker"):
        assert {"mem_limit", "healthcheck"} <= services[name].keys()
        assert "POSTGRES_PASSWORD" not in str(services[name])
        assert f"//{services['migrate']['command'][-1]}@" in str(services[name]["environment"])


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "reference" / "settings.md").read_text()
    assert [
        name for name in Settings.model_fields if f"`FSCORE_{name.upper()}`" not in manual
    ] == []
