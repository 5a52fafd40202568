"""Connections that stall are closed, and those that are slow or waiting are not."""

import time

import pytest

from tests.service.calls import Calls, expect, patients_csv
from tests.service.stack import running, until
from tests.service.wire import connect, head, reading, until_closed

pytestmark = pytest.mark.xdist_group("connections")

STALL = 3
FORM = "Content-Type: multipart/form-data; boundary=b"


@pytest.fixture(scope="module")
def service():
    """With no workers, so its jobs wait for ever."""
    with running("embedded", workers=0, stall_seconds=STALL, idle_seconds=STALL) as stack:
        yield stack
        assert not stack.records(level="ERROR")


def long_job(api):
    codes = [f"{number:0500}" for number in range(4000)]
    return api.submit(api.upload(), {"drop_rows": {"noise3": codes}})


def test_silent_and_half_sent_requests_are_closed(service, api):
    json = head("POST /jobs", api.key, "Content-Type: application/json", "Content-Length: 99")
    form = head("POST /datasets", api.key, FORM, "Content-Length: 999")
    cases = [
        (b"", b""),
        (b"GET /healthz HTTP/1.1\r\nHo", b""),
        (head("GET /healthz", ""), b"200"),
        (head("GET /healthz", "") + b"GET /hea", b"200"),
        (head("GET /healthz", "", "Content-Length: 9"), b"200"),
        (json + b'{"target"', b"408"),
        (
            form + b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\na',
            b"408",
        ),
    ]
    for connection, status in [(connect(service, sent), status) for sent, status in cases]:
        with connection:
            assert until_closed(connection.recv)[9:12] == status
    assert api.json("/datasets")["items"] == []


def test_a_trickle_keeps_nothing_open_without_a_key(service):
    trickles = {
        connect(service, b"GET /healthz HTTP/1.1\r\nHost: "): b"a",
        connect(service, head("GET /healthz", "")): b"\r\n",
        connect(service, head("POST /datasets", "wrong", FORM, "Content-Length: 99999")): b"a",
    }

    def all_closed():
        for connection, drop in list(trickles.items()):
            try:
                connection.sendall(drop)
            except ConnectionError:
                connection.close()
                del trickles[connection]
        return not trickles

    until(all_closed, 30)


def test_endless_headers_and_unread_requests_are_not_kept(service):
    flood = head("GET /healthz", "") * 5000
    for sent in (b"GET /healthz HTTP/1.1\r\nA: " + b"a" * 2**25, flood * 100):
        with connect(service) as connection, pytest.raises(ConnectionError):
            connection.sendall(sent)


def test_a_slow_upload_a_long_poll_and_a_quiet_stream_go_on(service, api):
    job = api.submit(api.upload())
    upload = api.build_request("POST", "/datasets", files={"file": ("a.csv", patients_csv(seed=1))})
    body = upload.read()

    def slowly():
        for start in range(0, len(body), step := len(body) // 20):
            time.sleep(STALL / 10)
            yield body[start : start + step]

    with (
        connect(service, head(f"GET {job}?wait=600", api.key, "Connection: close")) as poll,
        api.events(job) as events,
        Calls(service.url, api.key) as other,
    ):
        expect(other.post("/datasets", content=slowly(), headers=upload.headers), 201)
        expect(other.post(f"{job}/cancel"), 200)
        assert [event.data["state"] for event in events] == ["queued", "cancelled"]
        assert b'"cancelled"' in until_closed(poll.recv)


def test_a_reader_that_stops_is_dropped_and_a_slow_one_is_not(service, api):
    job = long_job(api)
    whole = api.get(job).content
    with reading(service, job, api.key) as stopped, reading(service, job, api.key) as slow:
        received = b""
        while piece := slow.read(len(whole) // 25):
            received += piece
            time.sleep(STALL / 10)
        assert received == whole
        assert len(until_closed(stopped.read1)) < len(whole) / 2
