"""Stores that a release wrote open whole: each folder here is one release's, from `record.py`."""

import gzip
import io
import json
import re
from pathlib import Path

import pandas as pd
import psycopg
import pytest

import fscore
from fscore.jobs.plan import versions
from fscore_cli.client import Client
from tests.service.calls import Calls, expect
from tests.service.stack import running
from tests.upgrade.record import KEY, visits

pytestmark = pytest.mark.xdist_group("upgrade")

STORES = sorted(Path(__file__).parent.glob("*/*.store.gz"))


@pytest.fixture(scope="module", params=STORES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def upgraded(request, tmp_path_factory):
    """A caller of today's service on the old store, and what the release served from it."""
    store = gzip.decompress(request.param.read_bytes())
    recorded = request.param.with_name(request.param.name.replace("store", "json"))
    if request.param.name.startswith("sqlite"):
        settings = {"data_dir": tmp_path_factory.mktemp("store")}
        (settings["data_dir"] / "fscore.sqlite").write_bytes(store)
    else:
        settings = {"database_url": request.getfixturevalue("cluster").postgres.new_database()}
        with psycopg.connect(settings["database_url"]) as connection:
            connection.execute(store)
    with running("embedded", api_key=KEY, **settings) as stack, Calls(stack.url, KEY) as api:
        yield api, json.loads(gzip.decompress(recorded.read_bytes()))


def holds(new, old):
    """Whether all of the old JSON is in the new, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def table(text):
    """A CSV's cells, without the marks that are only there for spreadsheets."""
    cells = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return cells.map(lambda cell: cell.removeprefix("'"))


def risks(text):
    return table(text).filter(like="risk").astype(float).to_numpy()


def figures(page):
    body = re.sub(r"(?s)<(style|svg).*?</\1>|<[^>]*>", " ", page)
    return set(re.findall(r"\d+\.\d+", body))


def masked(served, report):
    """The figures from which a count under 5 would follow, which a report no longer shows."""
    result = json.loads(served[report.replace("/report", "/result")])
    return {
        f"{value:.3f}"
        for scored in filter(None, map(result.get, ["validation", "holdout"]))
        if any(0 < count < 5 for row in scored["confusion_matrix"] for count in row)
        for value in scored["metrics"].values()
        if value not in (None, scored["score"])
    }


def test_everything_is_served_whole(upgraded):
    api, recorded = upgraded
    for path, old in recorded["served"].items():
        new = api.get(path).raise_for_status()
        media_type = new.headers["Content-Type"].partition(";")[0]
        if media_type == "application/json":
            assert holds(new.json(), json.loads(old)), path
        elif media_type == "text/csv":
            assert table(new.text).equals(table(old)), path
        elif media_type == "text/html":
            assert figures(old) - masked(recorded["served"], path) <= figures(new.text), path
            assert new.text.count("<svg") >= old.count("<svg") > 0, path
        else:
            assert new.text == old, path


def test_a_search_finds_old_tables_and_work(upgraded):
    api, _ = upgraded
    oldest = {each: api.json(f"/{each}")["items"][-1] for each in ("datasets", "jobs", "studies")}
    job = oldest["jobs"]
    searches = {
        "datasets": oldest["datasets"]["name"],
        "jobs": f"{job['spec']['target']} {job['dataset_name']}",
        "studies": oldest["studies"]["spec"]["algorithms"][0]["label"],
    }
    for each, search in searches.items():
        assert search.strip()
        assert api.json(f"/{each}", search=search.upper())["items"][-1] == oldest[each]


def test_the_audit_trail_is_kept(upgraded):
    api, recorded = upgraded
    newest, *rest = recorded["audit"]
    assert holds(api.json("/audit", limit=200, cursor=newest["id"])["items"], rest)


def test_the_client_reads_old_results(upgraded):
    api, recorded = upgraded
    with Client(str(api.base_url), KEY) as client:
        for job in recorded["predictions"].values():
            result = client.job(job.removeprefix("/jobs/")).result().model_dump(mode="json")
            assert holds(result, json.loads(recorded["served"][f"{job}/result"]))


def test_old_jobs_give_the_same_risks(upgraded):
    api, recorded = upgraded
    for number, (prediction, job) in enumerate(recorded["predictions"].items()):
        if number % 2:  # the API fits these models, and a worker the others
            expect(api.get(f"{job}/model"), 200)
        again = api.start(f"{job}/predict", {"dataset_id": api.json(prediction)["dataset_id"]})
        assert api.result(again)["model_sha256"] == api.json(f"{job}/model")["sha256"]
        old = risks(recorded["served"][f"{prediction}/risks"])
        assert risks(api.get(f"{again}/risks").text) == pytest.approx(old, abs=1e-3), job


def test_an_old_jobs_model_can_be_downloaded_and_kept(upgraded):
    api, recorded = upgraded
    new = visits(1)
    for prediction, job in recorded["predictions"].items():
        file = api.get(f"{job}/model").raise_for_status().content
        model = fscore.Model.from_json(file)
        old = risks(recorded["served"][f"{prediction}/risks"])
        assert risks(model.apply(new)[0].to_csv()) == pytest.approx(old, abs=1e-3), job
        kept = api.post("/models", json={"job_id": job.removeprefix("/jobs/")})
        if model.holds_rows:
            expect(kept, 422, "holds_rows")
        else:
            assert api.get(f"/models/{expect(kept, 201)['id']}/file").content == file


def test_unfinished_jobs_end_as_a_new_one_does(upgraded):
    api, recorded = upgraded
    fresh = api.result(api.start("/jobs", recorded["request"]))
    assert fresh["provenance"]["versions"] == versions()
    for job in recorded["unfinished"]:
        assert api.result(job) == fresh


def test_a_repeated_request_still_finds_its_job(upgraded):
    api, recorded = upgraded
    repeat = api.post("/jobs", json=recorded["request"], headers={"Idempotency-Key": "queued"})
    assert f"/jobs/{expect(repeat, 202)['id']}" == recorded["unfinished"][-1]


def test_a_stored_table_can_be_uploaded_again(upgraded):
    api, _ = upgraded
    assert api.upload(visits(0)) == api.upload(visits(0))
