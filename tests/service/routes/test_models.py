"""Kept models: how they are made, what they outlive, and what scoring leaves behind."""

import base64
import io
import json
from datetime import timedelta
from uuid import UUID, uuid4

import numpy as np
import pandas as pd
import psutil
import pytest
import sqlalchemy as sa

import fscore
from fscore_store.resources import datasets, jobs, keys, models
from fscore_store.resources.audit import Caller
from fscore_store.sql import schema
from fscore_store.sql.database import Database
from tests.models import test_model_file
from tests.service.calls import KEEPABLE, QUICK, Calls, expect, patients_csv
from tests.service.fixtures import on_embedded
from tests.service.stack import until

JSON = {"Content-Type": "application/json"}
ROW = {"age": 71, "lactate": 3.2, "ward": "icu"}


@pytest.fixture(scope="module")
def fitted():
    return fscore.fit(patients_csv(), target="died", **KEEPABLE)


@pytest.fixture
def model(api, fitted):
    """The path of an uploaded model."""
    return f"/models/{expect(api.post('/models', files={'file': fitted.to_json()}), 201)['id']}"


def score(api, model, rows=(ROW,)):
    return api.post(f"{model}/score", json={"rows": list(rows)})


def trail(api, *kinds):
    entries = api.json("/audit", limit=200)["items"][::-1]
    return [(each["action"], each["kind"]) for each in entries if each["kind"] in kinds]


def stored_text(db):
    with db.read() as connection:
        tables = schema.metadata.sorted_tables
        return str([tuple(row) for each in tables for row in connection.execute(sa.select(each))])


def test_a_model_outlives_its_job_and_table_and_takes_its_evaluations_with_it(api, fitted):
    job = api.submit(dataset := api.upload(), KEEPABLE)
    model = api.keep(job, "sepsis\0")
    assert api.keep(job, "sepsis") == model
    assert api.get(f"{job}/model").content == fitted.to_json()
    expect(api.delete(f"/datasets/{dataset}"), 204)
    expect(api.get(f"{job}/model"), 404)

    described = api.json(model)
    assert (described["name"], described["sha256"]) == ("sepsis", fitted.sha256)
    assert described["validated_score"] == fitted.result.validation.score
    assert [column["name"] for column in described.pop("columns")] == fitted.features
    assert api.json("/models")["items"] == [described]
    assert api.get(f"{model}/file").content == fitted.to_json()
    for _ in range(2):
        assert expect(score(api, model), 200) == fitted.score([ROW]).model_dump(mode="json")

    later = patients_csv(seed=1)
    evaluation = api.start(f"{model}/evaluate", {"dataset_id": api.upload(later)})
    assert api.result(evaluation) == fscore.evaluate(fitted, later).model_dump(mode="json")
    assert model.endswith(api.json(evaluation)["model_id"])
    assert "lactate" in api.get(f"{evaluation}/report").text

    expect(api.delete(model), 204)
    for response in (api.get(model), api.get(evaluation), score(api, model)):
        expect(response, 404, "not_found")
    assert trail(api, "model") == [
        (action, "model") for action in ("create", "create", "export", "score", "delete")
    ]
    assert [action for action, _ in trail(api, "evaluation")] == ["run", "read", "read", "delete"]


def test_a_job_that_was_stored_without_a_model_gets_one_and_keeps_it(service, api, fitted):
    api.result(job := api.submit(api.upload(), KEEPABLE))
    id, owner = UUID(job.removeprefix("/jobs/")), Caller(keys.find(service.db, api.key).project_id)
    with service.db.write() as connection:
        connection.execute(sa.update(schema.results).filter_by(job_id=id).values(model=None))
    narrow = {"dataset_id": api.upload(b"age,died\n61,no\n72,yes\n")}
    for _ in range(2):  # without its model, and then with it
        expect(api.post(f"{job}/predict", json=narrow), 422, "missing_column")
        file = api.get(f"{job}/model").content
        assert jobs.stored_model(service.db, owner, id) == file
    assert fscore.Model.from_json(file).score([ROW]).rows == fitted.score([ROW]).rows


def test_retention_erases_a_jobs_model_and_evaluations_but_no_kept_model(service, api):
    job = api.submit(dataset := api.upload(), KEEPABLE)
    model = api.keep(job)
    api.result(evaluation := api.start(f"{model}/evaluate", {"dataset_id": dataset}))
    old = sa.update(schema.datasets).filter_by(id=UUID(dataset))
    db = Database(service.db.settings.model_copy(update={"retention_days": 7}))
    with db.write() as connection:
        connection.execute(old.values(uploaded_at=schema.now() - timedelta(days=8)))
    datasets.expire(db)
    db.engine.dispose()
    for path in (f"{job}/model", evaluation):
        expect(api.get(path), 404)
    assert expect(score(api, model), 200)["rows"][0]["risk"]


@on_embedded
def test_a_file_is_kept_from_a_body_or_a_form_however_it_was_written_again(api, fitted):
    document = fitted.to_json()
    rewritten = json.dumps(json.loads(document), indent=2, sort_keys=True)
    kept = [
        expect(response, 201)
        for response in (
            api.post("/models?name=a", content=document, headers=JSON),
            api.post("/models", files={"file": ("m.json", rewritten)}, data={"name": "a"}),
            api.post("/models", files={"file": ("m.json", document)}),
            api.post("/models", content=rewritten, headers=JSON),
        )
    ]
    assert [each["name"] for each in kept] == ["a", "a", "m.json", ""]
    assert kept[0] == kept[1]
    assert {(each["sha256"], each["job_id"]) for each in kept} == {(fitted.sha256, None)}
    first = api.json("/models", limit=2)
    rest = api.json("/models", cursor=first["next"])
    assert [each["name"] for each in first["items"] + rest["items"]] == ["", "m.json", "a"]


@on_embedded
@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_a_model_of_patients_rows_stays_with_its_table(api, classifier):
    api.result(job := api.submit(dataset := api.upload(), QUICK | {"classifier": classifier}))
    file = api.get(f"{job}/model").content
    assert trail(api, "job")[-1] == ("export", "job")
    for request in (
        {"json": {"job_id": job.removeprefix("/jobs/")}},
        {"content": file, "headers": JSON},
        {"files": {"file": file}},
    ):
        expect(api.post("/models", **request), 422, "holds_rows")
    assert api.json("/models")["items"] == []
    prediction = api.start(f"{job}/predict", {"dataset_id": dataset})
    assert api.result(prediction)["model_sha256"] == json.loads(file)["sha256"]


@on_embedded
def test_bad_files_rows_and_tables_are_refused_with_the_cause(api, fitted, model):
    document = json.loads(fitted.to_json())
    for request, status, code in [
        ({"json": document | {"threshold": 0.9}}, 422, "damaged_model"),
        ({"json": document | {"version": 99}}, 422, "model_version"),
        ({"content": fitted.to_json()[:200], "headers": JSON}, 422, "damaged_model"),
        ({"content": b"[" * 100_000, "headers": JSON}, 422, "damaged_model"),
        ({"files": {"file": b"{}"}}, 422, "not_a_model"),
        ({"files": {"model": b"{}"}}, 422, "invalid_request"),
        ({"json": {"job": "a"}}, 422, "invalid_request"),
        ({"json": {"job_id": str(uuid4())}}, 404, "not_found"),
        ({"content": b"{}"}, 415, "wrong_content_type"),
    ]:
        expect(api.post("/models", **request), status, code)
    assert len(api.json("/models")["items"]) == 1

    for padding in (b"", b" " * 50_000):  # a long body goes to a helper process
        for body, code in [
            (b'{"rows": [{"age": NaN}]}', "invalid_json"),
            (b'{"rows": [{"age": [1]}]}', "invalid_request"),
            (b'{"rows": []}', "invalid_request"),
            (b'[{"age": 1}]', "invalid_request"),
        ]:
            expect(api.post(f"{model}/score", content=body + padding, headers=JSON), 422, code)
    narrow = {"dataset_id": api.upload(b"age,died\n61,no\n72,yes\n")}
    assert "lactate" in expect(api.post(f"{model}/evaluate", json=narrow), 422)["detail"]


@on_embedded
def test_a_cyclic_file_is_refused_though_its_hash_is_right(api):
    fields = json.loads(test_model_file.fitted("decision_tree").to_json())
    left = fields["fitted"]["predictor"]["left"]
    left["base64"] = base64.b64encode(np.zeros(left["shape"], "<i4")).decode()
    response = api.post("/models", files={"file": test_model_file.signed(fields)})
    assert "circle" in expect(response, 422, "damaged_model")["detail"]


@on_embedded
def test_scoring_stores_and_logs_no_value(service, api, model):
    secret = uuid4().hex
    odd = {"mrn": secret, "age": secret, "ward": secret, "lactate": 3.1, secret: secret}
    for count in (1, 500):
        assert secret in score(api, model, [odd] * count).text
        expect(score(api, model, [odd | {secret: [secret]}] * count), 422)
    expect(api.post(f"{model}/score", content=f'{{"rows": [{secret}', headers=JSON), 422)
    assert secret not in stored_text(service.db)
    assert secret not in service.api.log.read_text()
    assert service.records(route="/models/{id}/score", model_id=model.removeprefix("/models/"))


def test_a_cached_model_serves_no_other_project_no_revoked_key_and_nobody_once_deleted(
    service, api, model
):
    expect(score(api, model), 200)
    project = {key.id: key.project for key in keys.every(service.db)}
    key_id, key = service.new_key(project[keys.find(service.db, api.key).id], read_only=True)
    with Calls(service.url, key) as reader:
        expect(score(reader, model), 200)
        keys.revoke(service.db, key_id)
        expect(score(reader, model), 401, "bad_key")
    with Calls(service.url, service.new_key()[1]) as other:
        for count in (1, 2000):
            expect(score(other, model, [ROW] * count), 404)
    # As another API process would delete it.
    owner = Caller(keys.find(service.db, api.key).project_id)
    models.delete(service.db, owner, UUID(model.removeprefix("/models/")))
    for count in (1, 2000):
        expect(score(api, model, [ROW] * count), 404)


@on_embedded
def test_a_large_batch_is_scored_outside_the_api(service, api, model):
    process = psutil.Process(service.api.popen.pid)
    [forker] = [each for each in process.children() if "forkserver" in str(each.cmdline())]
    own, helpers = sum(process.cpu_times()[:2]), sum(forker.cpu_times()[2:4])
    assert len(expect(score(api, model, [ROW] * 10_000), 200)["rows"]) == 10_000
    own = sum(process.cpu_times()[:2]) - own
    until(lambda: sum(forker.cpu_times()[2:4]) - helpers > own, 20)


@on_embedded
def test_predict_reads_a_dataset_by_the_options_that_came_with_it_and_no_others(api, fitted):
    api.result(job := api.submit(api.upload(), KEEPABLE))

    def first_risk(lactates, **options):
        frame = pd.DataFrame({"lactate": lactates}).reindex(columns=fitted.features)
        dataset = api.upload(frame.to_csv(sep="|", index=False).encode(), **options)
        api.result(prediction := api.start(f"{job}/predict", {"dataset_id": dataset}))
        return pd.read_csv(io.BytesIO(api.get(f"{prediction}/risks").content))["risk"][0]

    expected = pytest.approx(fitted.score([{"lactate": 2.07}]).rows[0].risk)
    assert first_risk(["2,070", "3,5"]) == expected
    assert first_risk(["2,070", "1,000.5"]) == expected  # which the upload types as 2070
    assert pd.isna(first_risk(["2,070", "3.5"], decimal="."))
