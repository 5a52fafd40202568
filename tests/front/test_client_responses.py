"""The client with a service that is busy, or of a later release."""

import json
from contextlib import contextmanager
from uuid import uuid4

import httpx
import pytest
from pydantic import BaseModel

from fscore_cli.client import Client, ServiceError, connection

NOW = "Sun, 06 Nov 1994 08:49:37 GMT"
SPEC = {"target": "died", "algorithm": "filter", "outer_folds": 2, "repeats": 1}


@contextmanager
def answering(*responses):
    """A job on a service that gives these answers in turn, and the requests that it got."""
    requests = []

    def answer(request):
        requests.append(request)
        return responses[len(requests) - 1]

    with Client("http://127.0.0.1", "key") as client:
        client.close()
        transport = httpx.MockTransport(answer)
        client.connection.http = httpx.Client(base_url="http://127.0.0.1", transport=transport)
        yield client.job(uuid4()), requests


@pytest.fixture
def pauses(monkeypatch):
    class Clock:
        sleep = (taken := []).append
        monotonic = connection.time.monotonic

    monkeypatch.setattr(connection, "time", Clock)
    return Clock.taken


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("asked", "pause"),
    [
        ("17", 17),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        *((odd, 0.1) for odd in ("0", "-5", "nan", "soon", "", "Sat, 05 Nov 1994 08:00:00 GMT")),
    ],
)
def test_it_waits_as_long_as_it_is_asked_to(pauses, status, asked, pause):
    busy = httpx.Response(status, headers={"Retry-After": asked, "Date": NOW})
    with answering(busy, httpx.Response(502), httpx.Response(200, text="rows")) as (job, _):
        assert job.download("data") == b"rows"
    assert pauses == [pause, 0.2]


def test_it_gives_up_at_once_when_asked_to_wait_past_its_patience(pauses):
    with (
        answering(httpx.Response(429, headers={"Retry-After": "3600"})) as (job, _),
        pytest.raises(ServiceError, match="429"),
    ):
        job.status()
    assert pauses == []


def test_unknown_events_are_passed_over():
    def stream(text):
        return httpx.Response(200, headers={"Content-Type": "text/event-stream"}, text=text)

    first = stream(
        'id: 1\nevent: state\ndata: {"state": "queued"}\n\nid: 2\nevent: new\ndata: ?\n\n'
    )
    last = stream('id: 3\nevent: state\ndata: {"state": "succeeded", "new": {}}\n\n')
    with answering(first, last) as (job, requests):
        assert [event.state for event in job.events()] == ["queued", "succeeded"]
    assert requests[1].headers["Last-Event-ID"] == "2"


def with_new_fields(value, document):
    """The document with one more field in every object that is a model."""
    if isinstance(value, BaseModel):
        grown = {
            name: with_new_fields(getattr(value, name), each) for name, each in document.items()
        }
        return grown | {"added_later": {"name": [1]}}
    if isinstance(value, dict):
        return dict(
            zip(
                document,
                map(with_new_fields, value.values(), document.values(), strict=True),
                strict=True,
            )
        )
    if isinstance(value, list):
        return list(map(with_new_fields, value, document, strict=True))
    return document


def test_unknown_fields_are_ignored_at_any_depth_but_only_in_answers(client, table):
    dataset = client.upload(table)
    job = client.submit(dataset.id, SPEC | {"subgroups": "ward"})
    entry = {"dataset_id": str(dataset.id), "target": "died"}
    algorithms = [{"name": "de", "population": 7, "classifier": {"name": "knn", "k": 3}}, "pso"]
    study = client.submit_study(
        {"datasets": [entry], "algorithms": algorithms, "runs": 2, "budget": 60}
    )
    for answer in (dataset, job.result(), job.status(), study.result(), study.status()):
        later = json.dumps(with_new_fields(answer, answer.model_dump(mode="json")))
        assert connection.parse(type(answer), later) == answer
    assert study.status().spec.algorithms[0].parameters["population"] == 7

    with pytest.raises(ServiceError, match="not a Dataset"):
        connection.parse(type(dataset), '{"added_later": 1}')
    with pytest.raises(ServiceError, match="added_later"):
        client.submit(dataset.id, SPEC | {"added_later": 1})
