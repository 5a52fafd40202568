"""Whoever is shown a cell value is in the audit trail."""

from uuid import uuid4

import pytest

from tests.service.calls import QUICK, Calls, expect, patients_csv, study_of

SECRET = "hospice"


@pytest.fixture
def shown(service):
    """Makes a request with a new key of the project, and returns the ids that it read."""
    project = uuid4().hex

    def shown(method, path, times=1, **options):
        id, key = service.new_key(project)
        with Calls(service.url, key) as caller:
            for _ in range(times):
                assert SECRET in caller.request(method, path, **options).text
            entries = caller.json("/audit", limit=200)["items"]
        own = (each for each in entries if (each["key_id"], each["action"]) == (str(id), "read"))
        return [each["subject_id"] for each in own]

    with Calls(service.url, service.new_key(project)[1]) as shown.owner:
        shown.dataset = shown.owner.upload(patients_csv().replace(b"yes", SECRET.encode()))
        yield shown
        shown.owner.delete(f"/datasets/{shown.dataset}")


def test_a_refusal_that_lists_a_columns_values(shown):
    job = {"dataset_id": shown.dataset, "target": "died"}
    for path, body in [
        ("/jobs", job | {"positive_label": "x"}),
        ("/jobs", job | {"drop_rows": {"died": "x"}}),
        ("/studies", study_of() | {"datasets": [job | {"positive_label": "x"}]}),
    ]:
        assert shown("POST", path, json=body) == [shown.dataset]


def test_a_spec_that_names_values_once_for_a_key_that_polls(shown):
    api, question = shown.owner, {"dataset_id": shown.dataset, "target": "died"}
    api.submit(shown.dataset)
    named = [
        api.submit(shown.dataset, QUICK | {"positive_label": SECRET}),
        api.submit(shown.dataset, QUICK | {"drop_rows": {"noise3": SECRET}}),
        api.submit(shown.dataset, QUICK | {"holdout": {"column": "noise3", "values": SECRET}}),
        api.start("/studies", study_of() | {"datasets": [question | {"positive_label": SECRET}]}),
    ]
    ids = [path.split("/")[2] for path in named]
    # Ended first, since work that fails between two polls is rightly entered again.
    for path, id in zip(named, ids, strict=True):
        assert shown("POST", f"{path}/cancel") == [id]
    assert set(shown("GET", "/jobs")) == set(ids[:3])
    assert shown("GET", "/studies", times=3) == ids[3:]
    for path, id in zip(named, ids, strict=True):
        assert shown("GET", path, times=3) == [id]


def test_a_best_panel_once_for_a_key_that_polls(shown):
    api = shown.owner
    dataset = api.upload(patients_csv().replace(b"lactate", SECRET.encode()))
    api.result(job := api.submit(dataset, QUICK | {"require": SECRET}))
    assert shown("GET", f"{job}/convergence", times=3) == [job.removeprefix("/jobs/")]


def test_an_error_that_quotes_values_on_every_route_that_has_it(shown):
    api = shown.owner
    later = api.upload(patients_csv(seed=1))
    body = {"dataset_id": shown.dataset, "target": "died", "holdout": {"dataset_id": later}}
    once = {"json": body | QUICK, "headers": {"Idempotency-Key": "once"}}
    id = expect(api.post("/jobs", **once), 202)["id"]
    assert api.json(job := f"/jobs/{id}", wait=200)["state"] == "failed"
    for route in ("", "/events", "/result", "/report", "/data", "/predictions"):
        assert shown("GET", job + route) == [id], route
    assert shown("GET", "/jobs") == [id]
    assert shown("POST", "/jobs", **once) == [id]
    assert shown("POST", f"{job}/cancel") == [id]
    assert shown("POST", f"{job}/predict", json={"dataset_id": later}) == [id]
