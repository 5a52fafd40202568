"""Uploads, bad requests and limits: each refusal names its cause and stores nothing."""

import gzip
import hashlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import uuid4

import pytest

import fscore
from fscore_api.schemas import Dataset
from fscore_store.resources import datasets
from tests.service.calls import (
    ENDLESS,
    KEEPABLE,
    QUICK,
    Calls,
    expect,
    iterations,
    patients_csv,
    study_of,
)
from tests.service.fixtures import on_embedded
from tests.service.stack import running, until

JSON = {"Content-Type": "application/json"}


def test_an_upload_is_described_and_listed(api):
    table = "âge;died\r\n".encode("cp1252") + b"41,5;yes\r\n;no\r\n63,25;no\r\n" * 10
    response = api.post("/datasets", files={"file": ("ward 3.csv", table)}, data={"decimal": ","})
    dataset = Dataset.model_validate(expect(response, 201))

    assert (dataset.name, dataset.rows, dataset.size) == ("ward 3.csv", 30, len(table))
    assert dataset.sha256 == hashlib.sha256(table).hexdigest()
    assert (dataset.columns[0].kind, dataset.columns[0].missing) == ("numeric", 10)
    assert dataset.read.delimiter == ";"
    assert api.json(response.headers["Location"]) == response.json()
    [listed] = api.json("/datasets")["items"]
    assert listed.items() < response.json().items()


def test_the_same_bytes_and_options_give_the_same_dataset(api):
    with ThreadPoolExecutor(3) as pool:
        ids = set(pool.map(api.upload, [patients_csv()] * 3))
    assert ids == {api.upload(name="renamed.csv")}
    assert ids == {api.upload(delimiter="", header_row="", decimal="")}
    assert api.upload(delimiter=",") not in ids
    assert len(api.json("/datasets")["items"]) == 2


def test_a_table_of_several_chunks_comes_back_whole(api):
    table = patients_csv(rows=40_000)
    assert len(table) > datasets.CHUNK_BYTES
    job = api.submit(api.upload(table), QUICK | {"outer_folds": 0, "search_rows": 50})
    assert api.result(job)["rows"]["used"] == 40_000


@on_embedded
def test_bad_uploads(api):
    def upload(content, **options):
        return api.post("/datasets", files={"file": ("a.csv", content)}, **options)

    for response, status, cause in [
        (upload(b""), 422, "rows"),
        (upload(b"a,b\n1,2\n3,4,5\n6,7\n"), 422, "3"),
        (upload(b"\x89PNG\r\n\x1a\n" + bytes(range(256))), 422, ""),
        (upload(patients_csv(), data={"decimal": "x"}), 422, "decimal"),
        (upload(patients_csv(), data={"seperator": ";"}), 422, "seperator"),
        (upload(patients_csv(), params={"sheet": "a"}), 422, "form fields"),
        (api.post("/datasets", files={"table": ("a.csv", patients_csv())}), 422, "file"),
        (api.post("/datasets", content=patients_csv()), 415, "multipart/form-data"),
    ]:
        assert cause in expect(response, status)["detail"]
    assert api.json("/datasets")["items"] == []


def test_bad_jobs(api):
    good = {"dataset_id": api.upload(), "target": "died"}
    for change, status, cause in [
        ({"target": "deid"}, 422, "died"),
        ({"target": "noise3", "kinds": {"noise3": "categorical"}}, 422, "noise3"),
        ({"exclude": "*"}, 422, "column"),
        ({"algorithm": {"name": "mda", "population": 0}}, 422, "population"),
        ({"algorithm": "magic"}, 422, "desfo"),
        ({"classifier": {"name": "custom", "model": "os.system"}}, 422, "classifier"),
        ({"outer_fold": 3}, 422, "outer_fold"),
        ({"min_features": 3, "max_features": 2}, 422, "min_features"),
        ({"exclude": [1] * 300_000}, 413, "values"),
        ({"dataset_id": str(uuid4())}, 404, "dataset"),
        ({"holdout": {"dataset_id": "later"}}, 404, "later"),
    ]:
        assert cause in expect(api.post("/jobs", json=good | change), status)["detail"]
    for body in (b"", b"{", b"\xff", b'{"alpha": NaN}', b'{"target": "\\ud800"}', b"[" * 100_000):
        expect(api.post("/jobs", content=body, headers=JSON), 422, "invalid_json")
    expect(api.post("/jobs", data=good), 415)
    expect(api.get("/jobs/7"), 404)
    expect(wrong := api.put("/jobs"), 405)
    assert wrong.headers["Allow"] == "POST, GET"
    assert api.json("/jobs")["items"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@on_embedded
def test_a_request_saved_by_windows(api, encoding):
    body = json.dumps({"dataset_id": api.upload(), "target": "died"} | QUICK).encode(encoding)
    assert expect(api.post("/jobs", content=body, headers=JSON), 202)["spec"]["target"] == "died"


def test_awkward_text_stays_text(api):
    name = "<b>'; --\n\0é"
    study = study_of(api.upload(name="=cmd\u202e.csv"))
    study["datasets"][0]["name"] = name
    path = api.start("/studies", study)
    assert api.result(path)["runs"][0]["dataset"] == name
    assert list(iterations(api.follow(path))) == ["<b>'; --\né / de / 1"]
    assert api.json("/datasets")["items"][0]["name"] == "=cmd.csv"


def test_a_study_takes_two_tables_that_have_one_file_name(api):
    tables = [api.upload(patients_csv(seed=seed)) for seed in (0, 1)]
    names = [
        each["name"]
        for each in api.json(api.start("/studies", study_of(*tables)))["spec"]["datasets"]
    ]
    assert names == ["patients.csv", "patients.csv (2)"]


def test_limits():
    limits = {
        "max_upload_bytes": 20_000,
        "max_rows": 200,
        "max_json_bytes": 1000,
        "max_evaluations": 50_000,
        "max_queued_jobs": 2,
        "max_queued_runs": 10,
        "max_streams": 2,
        "max_models": 1,
        "max_score_rows": 3,
    }
    with (
        running("embedded", workers=0, **limits) as service,
        Calls(service.url, service.key) as api,
        Calls(service.url, service.new_key()[1]) as other,
    ):
        for size in (20_001, 200_000):
            expect(api.post("/datasets", files={"file": ("a.csv", b"1" * size)}), 413, "too_large")
        tall = gzip.compress(b"a,b\n" + b"1,2\n" * 1000)
        expect(api.post("/datasets", files={"file": ("a.gz", tall)}), 422, "too_many_rows")
        expect(api.post("/jobs", content=iter([b" " * 600] * 2), headers=JSON), 413, "too_large")
        assert status_before_the_body(service, api.key) == 413
        assert status_before_the_body(service, "wrong") == 401

        body = {"dataset_id": api.upload(), "target": "died"} | QUICK
        expect(api.post("/jobs", json=body | ENDLESS), 422, "too_much_work")
        expect(api.post("/jobs", json=body | {"outer_folds": 10}), 422, "too_much_work")
        job = api.start("/jobs", body)
        expect(api.post("/jobs", json=body | {"outer_folds": 7}), 429, "queue_full")
        once = {"json": body, "headers": {"Idempotency-Key": "a"}}
        second = expect(api.post("/jobs", **once), 202)
        full = api.post("/jobs", json=body)
        expect(full, 429, "queue_full")
        assert int(full.headers["Retry-After"]) > 0
        assert expect(api.post("/jobs", **once), 202) == second
        others = other.submit(other.upload())

        with ExitStack() as streams:
            held = [streams.enter_context(api.events(job)) for _ in range(2)]
            assert [next(events).id for events in held] == [1, 1]
            expect(api.get(f"{job}/events"), 429, "too_many_streams")
            expect(api.get(job, params={"wait": 1}), 429, "too_many_streams")
            assert other.json(others, wait=0.01)["state"] == "queued"
        until(lambda: api.get(job, params={"wait": 0.01}).is_success, 30)
        expect(api.post(f"{job}/cancel"), 200)
        api.start("/jobs", body)

        file = {"file": fscore.fit(patients_csv(), target="died", **KEEPABLE).to_json()}
        model = expect(api.post("/models", files=file), 201)
        assert expect(api.post("/models", files=file), 201) == model
        expect(api.post("/models", files=file, data={"name": "b"}), 422, "too_many_models")
        expect(other.post("/models", files=file), 201)
        score = f"/models/{model['id']}/score"
        expect(api.post(score, json={"rows": [{}] * 3}), 200)
        expect(api.post(score, json={"rows": [{}] * 4}), 422, "too_many_rows")
        expect(api.post(score, json={"rows": [{"age": "7" * 1000}]}), 413, "too_large")
        assert status_before_the_body(service, api.key, "/models") == 413


def status_before_the_body(service, key, path="/datasets"):
    """Announce a large upload, send none of it, and read the answer."""
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: fscore\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n"
            "Content-Length: 900000000\r\n\r\n".encode()
        )
        return int(connection.recv(1000).split()[1])
