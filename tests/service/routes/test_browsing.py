"""What a front end asks in order to find, describe and reread a project's things."""

import gzip
from uuid import uuid4

import pytest

from tests.patients import patients
from tests.service.calls import (
    ENDLESS,
    KEEPABLE,
    Calls,
    expect,
    one_of_each,
    patients_csv,
    study_of,
    workbook,
)
from tests.service.fixtures import on_embedded
from tests.service.stack import until


def found(api, collection, **query):
    return [item["id"] for item in api.json(collection, **query)["items"]]


def test_a_key_knows_its_project_and_rights(service):
    project = uuid4().hex
    for read_only in (False, True):
        id, key = service.new_key(project, read_only)
        with Calls(service.url, key) as api:
            own = api.json("/key")
        assert (own["id"], own["project"], own["read_only"]) == (str(id), project, read_only)


def test_a_search_takes_its_words_literally_and_in_any_case(service, api):
    names = ["Übersicht 100%.csv", "icu_2024.csv", "icux2024 it's.csv", "a/b.csv"]
    ids = [api.upload(patients_csv(20, seed, 0), name) for seed, name in enumerate(names)]
    searches = {"üBER": [0], "%": [0], "icu_": [1], "2024 ICU": [2, 1], "'": [2], "/": [3]}
    searches |= {"\\": [], "' OR 1=1 --": [], "über\0sicht": [0], " ": [3, 2, 1, 0]}
    for search, places in searches.items():
        assert found(api, "/datasets", search=search) == [ids[at] for at in places], search
    first = api.json("/datasets", search="icu", limit=1)
    assert found(api, "/datasets", search="icu", cursor=first["next"]) == [ids[1]]
    expect(api.get("/datasets", params={"search": "x" * 201}), 422)
    with Calls(service.url, service.new_key()[1]) as outsider:
        assert found(outsider, "/datasets", search="icu") == []


def test_work_is_found_by_its_table_and_counted_before_a_deletion(service, api):
    ids = one_of_each(api)
    later = api.upload(patients_csv(seed=1), "later.csv")
    held = api.submit(ids["datasets"], KEEPABLE | {"holdout": {"dataset_id": later}})[-36:]
    study = api.start("/studies", study_of(later))[-36:]

    assert {job["dataset_name"] for job in api.json("/jobs")["items"]} == {"patients.csv"}
    assert found(api, "/jobs", search="DIED mda patients") == [held, ids["jobs"]]
    assert found(api, "/jobs", search="later") == found(api, "/jobs", dataset_id=later) == [held]
    assert found(api, "/studies", search="later de") == [study]
    assert found(api, "/models", search="died") == [ids["models"]]
    assert found(api, "/models", search="later") == []
    counts = {"jobs": 2, "studies": 1, "predictions": 1, "evaluations": 1}
    assert api.json(f"/datasets/{ids['datasets']}/dependents") == counts
    assert list(api.json(f"/datasets/{later}/dependents").values()) == [1, 1, 0, 0]
    with Calls(service.url, service.new_key()[1]) as outsider:
        assert found(outsider, "/jobs", dataset_id=later) == []


@on_embedded
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_another_sheet_is_read_without_a_new_upload(api, pack):
    book = pack(workbook(first=patients(30), second=patients(40, seed=1)))
    refused = expect(api.post("/datasets", files={"file": book}), 422, "several_sheets")
    first = api.upload(book, "book.xlsx", sheet="first")
    assert api.json(f"/datasets/{first}/sheets")["sheets"] == refused["sheets"]
    assert refused["sheets"] == ["first", "second"]

    second = expect(api.post(f"/datasets/{first}/reread", json={"sheet": "second"}), 201)
    assert (second["name"], second["rows"]) == ("book.xlsx", 40)
    assert second["id"] == api.upload(book, sheet="second")
    assert api.json(f"/datasets/{first}")["rows"] == 30
    unknown = api.post(f"/datasets/{first}/reread", json={"sheet": "third"})
    assert expect(unknown, 422, "unknown_sheet")["sheets"] == refused["sheets"]
    expect(api.post(f"/datasets/{first}/reread", json={"delimiter": ";;"}), 422, "invalid_request")
    assert api.json(f"/datasets/{api.upload()}/sheets") == {"sheets": []}


def test_a_finished_job_is_listed_with_its_headline(api):
    result = api.result(api.submit(api.upload(), KEEPABLE))
    assert api.json("/jobs")["items"][0]["headline"] == {
        "n_features": len(result["features"]),
        "metric": "balanced_accuracy",
        "score": result["validation"]["score"],
        "severity": result["notes"][0]["severity"],
    }


def test_each_runs_progress(api):
    job = api.submit(api.upload(), ENDLESS | {"outer_folds": 2, "repeats": 1})
    until(lambda: any(run["iterations"] for run in api.json(f"{job}/progress")))
    api.post(f"{job}/cancel")
    runs = api.json(f"{job}/progress")
    assert [run["label"] for run in runs] == ["final", "fold-1", "fold-2"]
    assert {run["state"] for run in runs} == {"stopped"}
    assert runs[0]["iterations"] == len(api.json(f"{job}/convergence")["points"])


@on_embedded
def test_a_models_inputs_have_levels_and_are_audited(api):
    model = api.keep(api.submit(api.upload(), KEEPABLE))
    inputs = {each["name"]: each for each in api.json(f"{model}/inputs")}
    assert sorted(inputs["ward"]["levels"]) == ["icu", "medical", "surgical"]
    assert inputs["age"]["median"] == pytest.approx(65, abs=4)
    entry = api.json("/audit")["items"][0]
    assert (entry["action"], entry["kind"]) == ("read", "model")
