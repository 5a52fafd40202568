"""Keys, projects, the audit trail and erasure."""

import re
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest
import sqlalchemy as sa

from fscore_store.resources import keys
from fscore_store.sql import schema
from tests.service.calls import ENDLESS, QUICK, Calls, expect, one_of_each, patients_csv, study_of
from tests.service.fixtures import on_embedded

OPEN = {"/healthz", "/readyz"}


def test_every_route_keeps_to_the_callers_project_and_rights(service, api):
    project = uuid4().hex
    with (
        Calls(service.url, service.new_key(project)[1]) as owner,
        Calls(service.url, service.new_key(project, read_only=True)[1]) as reader,
        Calls(service.url, "wrong") as stranger,
    ):
        ids, own = one_of_each(owner), api.upload()
        bodies = {
            "/jobs": {"dataset_id": ids["datasets"], "target": "died"},
            "/datasets/{id}/reread": {"decimal": "."},
            "/studies": study_of(ids["datasets"]),
            "/jobs/{id}/predict": {"dataset_id": own},
            "/models": {"job_id": ids["jobs"]},
            "/models/{id}/score": {"rows": [{"age": 70}]},
            "/models/{id}/evaluate": {"dataset_id": own},
        }
        routes = [
            (method.upper(), route)
            for route, methods in api.json("/openapi.json")["paths"].items()
            for method in methods
            if route not in OPEN
        ]
        assert len(routes) > 30
        for method, route in routes:
            path = route.format(id=ids.get(route.split("/")[1]))
            body = bodies.get(route) if method == "POST" else None
            expect(httpx.request(method, service.url + path, trust_env=False), 401, "no_key")
            expect(stranger.request(method, path, json=body), 401, "bad_key")
            allowed = reader.request(method, path, json=body)
            reads = method == "GET" or route.endswith("/score")
            assert allowed.status_code == (200 if reads else 403), route
            outsider = api.request(method, path, json=body)
            if "{" in route or body:
                expect(outsider, 404, "not_found")
            else:
                assert not any(id in outsider.text for id in ids.values()), route

        theirs = {"dataset_id": ids["datasets"]}
        job = api.submit(own)
        api.result(job)
        expect(api.post(f"{job}/predict", json=theirs), 404)
        expect(
            api.post("/jobs", json={"dataset_id": own, "target": "died", "holdout": theirs}), 404
        )
        assert own != ids["datasets"]
        assert owner.json(f"/jobs/{ids['jobs']}")["state"] == "succeeded"


@on_embedded
def test_probes_and_docs_need_no_key_and_no_internet(service):
    with httpx.Client(base_url=service.url, trust_env=False) as anyone:
        for path in (*OPEN, "/openapi.json"):
            expect(anyone.get(path), 200)
        assets = re.findall(r'(?:src|href)="([^"]+)"', anyone.get("/docs").text)
        assert assets
        assert all(path.startswith("/") and anyone.get(path).is_success for path in assets)


def test_revoking_a_key_ends_its_open_stream(service):
    project = uuid4().hex
    id, key = service.new_key(project)
    with Calls(service.url, service.new_key(project)[1]) as owner, Calls(service.url, key) as other:
        job = owner.submit(owner.upload(), ENDLESS)
        with other.events(job) as events:
            next(events)
            keys.revoke(service.db, id)
            list(events)
        expect(other.get(job), 401, "bad_key")
        assert expect(owner.post(f"{job}/cancel"), 200)["state"] == "cancelled"


def test_concurrent_posts_with_one_idempotency_key_make_one_job(service, api):
    def post(caller, **changes):
        body = {"dataset_id": caller.upload(), "target": "died"} | QUICK | changes
        return lambda _=None: caller.post("/jobs", json=body, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(8) as pool:
        ids = {expect(response, 202)["id"] for response in pool.map(post(api), range(8))}
    assert [job["id"] for job in api.json("/jobs")["items"]] == list(ids)
    expect(post(api, seed=1)(), 422, "idempotency_key_reused")
    with Calls(service.url, service.new_key()[1]) as other:
        assert expect(post(other, seed=1)(), 202)["id"] not in ids


def test_the_audit_trail_says_who_did_what(service):
    id, key = service.new_key()
    with Calls(service.url, key) as api:
        dataset = api.upload()
        job = api.submit(dataset)
        api.result(job)
        api.get(f"{job}/data")
        deletion = api.delete(f"/datasets/{dataset}")
        entries = api.json("/audit")["items"][::-1]

    job = job.removeprefix("/jobs/")
    assert [(entry["action"], entry["subject_id"]) for entry in entries] == [
        ("upload", dataset),
        ("run", job),
        ("read", job),
        ("export", job),
        ("delete", job),
        ("delete", dataset),
    ]
    assert {entry["key_id"] for entry in entries} == {str(id)}
    assert entries[-1]["request_id"] == deletion.headers["X-Request-ID"]
    for change in (sa.delete(schema.audit), sa.update(schema.audit).values(action="read")):
        with (
            pytest.raises(sa.exc.DBAPIError, match="append-only"),
            service.db.write() as connection,
        ):
            connection.execute(change)


def test_deleting_a_dataset_erases_all_that_came_of_it_even_in_mid_job(service, api):
    secret = uuid4().hex
    table = patients_csv().replace(b"yes", secret.encode())
    doomed, kept = api.upload(table, f"{secret}.csv"), api.upload()
    later = api.upload(table.replace(b"0.", b"1."))
    finished, survivor = api.submit(doomed, QUICK | {"positive_label": secret}), api.submit(kept)
    api.result(finished)
    api.result(survivor)
    derived = [
        finished,
        api.start(f"{finished}/predict", {"dataset_id": kept}),
        api.start(f"{survivor}/predict", {"dataset_id": doomed}),
        api.start("/studies", study_of(kept, doomed)),
        api.submit(later, QUICK | {"holdout": {"dataset_id": doomed}}),
        api.submit(doomed, ENDLESS),
    ]
    with api.events(derived[-1]) as events:
        next(event for event in events if event.kind == "iteration")
        expect(api.delete(f"/datasets/{doomed}"), 204)
        list(events)

    for path in (*derived, f"/datasets/{doomed}"):
        expect(api.get(path), 404)
    expect(api.delete(f"/datasets/{later}"), 204)
    assert api.result(api.submit(kept)) == api.result(survivor)
    with service.db.read() as connection:
        for table in schema.metadata.sorted_tables:
            assert secret not in str([tuple(row) for row in connection.execute(sa.select(table))])
    for file in [*service.folder.glob("data/*"), *service.folder.glob("[aw]*.log")]:
        assert secret.encode() not in read_elsewhere(file), file.name


def read_elsewhere(file):
    """Closing a SQLite file in this process would drop the locks of its open connections."""
    return subprocess.run(["cat", file], capture_output=True, check=True).stdout


def test_embedded_files_are_owner_only_and_hold_no_key(embedded):
    folder = embedded.folder / "data"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    files = list(folder.iterdir())
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert not any(embedded.key.encode() in read_elsewhere(file) for file in files)
