"""The Python client, on the embedded service and through a link that breaks."""

import io
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pyarrow as pa
import pytest

import fscore
from fscore_api.schemas import IterationEvent
from fscore_cli.client import Client, ServiceError, WorkError
from fscore_cli.client.credentials import announced
from fscore_store.settings import KEY_FILE, Settings
from tests.front.samples import ENDLESS, QUICK
from tests.patients import patients

SPEC = {"target": "died", "algorithm": QUICK, "outer_folds": 2, "repeats": 1}


@contextmanager
def relay(port, allowance):
    """A link to the service. `allowance(request)` is how many bytes of the answer get through."""

    class Link(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as service, suppress(OSError):
                self.left = None
                threading.Thread(target=self.forward, args=[service], daemon=True).start()
                while answer := service.recv(1024):
                    self.request.sendall(answer[: self.left])
                    if self.left is not None:
                        self.left -= len(answer)
                        if self.left <= 0:
                            return

        def forward(self, service):
            with suppress(OSError):
                while request := self.request.recv(65536):
                    if request.startswith((b"GET ", b"POST ")):
                        self.left = allowance(request)
                    service.sendall(request)
                service.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_a_frame_gives_the_result_that_python_gives(client):
    frame = patients()
    result = client.submit(client.upload(frame).id, fscore.Spec(**SPEC)).result()
    local = fscore.select(frame, **SPEC)
    assert result.model_dump(exclude={"provenance"}) == local.model_dump(exclude={"provenance"})


def test_it_uploads_whatever_select_reads(client, table):
    columns = client.upload(table).columns
    with table.open("rb") as file:
        for source in (file, io.StringIO(table.read_text()), pa.table(patients(120))):
            assert client.upload(source).columns == columns


def test_a_job_found_by_its_id_scores_new_patients_and_is_erased_with_its_table(client, table):
    dataset = client.upload(table)
    job = client.job(str(client.submit(dataset.id, SPEC).id))
    job.result()
    prediction = client.predict(job.id, client.upload(patients(30, seed=1)).id)
    assert prediction.result().rows == 30
    assert len(prediction.download("risks").splitlines()) == 31
    for _ in range(2):
        client.delete_dataset(dataset.id)
    with pytest.raises(ServiceError) as gone:
        job.status()
    assert (gone.value.code, gone.value.status) == ("not_found", 404)


def test_a_submission_whose_answer_is_lost_queues_one_job(embedded, key, http, table):
    posts = []

    def lose_two(request):
        posts.extend([request] * request.startswith(b"POST /jobs"))
        return 0 if request.startswith(b"POST /jobs") and len(posts) <= 2 else None

    with relay(embedded.port, lose_two) as url, Client(url, key) as client:
        job = client.submit(client.upload(table).id, SPEC)
    assert len(posts) == 3
    assert [each["id"] for each in http.get("/jobs").json()["items"]] == [str(job.id)]


def test_a_stream_that_keeps_breaking_gives_every_event_once(embedded, key, client, table):
    job = client.submit(client.upload(table).id, SPEC)
    connections = []
    with (
        relay(embedded.port, lambda request: connections.append(request) or 1000) as url,
        Client(url, key) as broken,
    ):
        events = list(broken.job(job.id).events())
    assert len(connections) > 2
    assert events == list(job.events())
    assert sum(isinstance(event, IterationEvent) for event in events) == 3 * 6
    assert events[-1].state == "succeeded"


def test_cancelled_work_has_its_best_panel_but_no_result(client, table):
    job = client.submit(client.upload(table).id, SPEC | {"algorithm": ENDLESS, "screen": 2})
    next(each for each in job.events() if getattr(each, "run", None) == "final")
    assert job.cancel().state == "cancelled"
    kept = job.convergence()
    assert len(kept.best_panel.features) == kept.points[-1].n_features <= 2
    assert job.convergence("final", after=0) == kept.updated(points=kept.points[1:])
    with pytest.raises(WorkError, match="cancelled"):
        job.result()


def test_a_refusal_carries_the_services_own_words(client, table):
    with pytest.raises(ServiceError, match="'died'") as refused:
        client.submit(client.upload(table).id, {"target": "diedd"})
    assert refused.value.status == 422


def test_the_kept_key_goes_only_to_the_service_that_keeps_it(tmp_path, monkeypatch):
    monkeypatch.delenv("FSCORE_API_KEY", raising=False)
    monkeypatch.setenv("FSCORE_DATA_DIR", str(tmp_path))
    (tmp_path / KEY_FILE).write_text("kept\n")

    def key_sent_to(url):
        with suppress(ServiceError), Client(url) as client:
            return client.connection.http.headers["Authorization"]

    with (
        socket.create_server(("127.0.0.1", 0)) as ours,
        socket.create_server(("127.0.0.1", 0)) as another,
    ):
        port = ours.getsockname()[1]
        with announced(Settings(), ours):
            [marker] = tmp_path.glob("serving-*")
            assert key_sent_to(f"http://127.0.0.1:{port}") == "Bearer kept"
            assert key_sent_to(f"http://localhost:{port}/") == "Bearer kept"
            assert key_sent_to(f"http://127.0.0.1:{another.getsockname()[1]}") is None
            assert key_sent_to(f"http://fscore.invalid:{port}") is None
        marker.touch()  # as a killed service leaves it
        assert key_sent_to(f"http://127.0.0.1:{port}") is None
