"""Real processes are killed, frozen and restarted in mid-job. No job may be lost or changed."""

import signal
import time
from contextlib import contextmanager, suppress
from uuid import UUID

import psutil
import pytest
import sqlalchemy as sa

import fscore
from fscore_store import broker
from fscore_store.sql import schema
from tests.service.calls import ENDLESS, expect, iterations, patients_csv
from tests.service.fixtures import need_servers, on_cluster, on_embedded
from tests.service.stack import running, until

pytestmark = pytest.mark.xdist_group("faults")

SLOW = ENDLESS | {
    "algorithm": {"name": "random", "population": 6, "iterations": 20},
    "outer_folds": 2,
    "repeats": 1,
}
LEASE_SECONDS = 2.5


def _stack(mode):
    if mode == "cluster":
        need_servers()
    with running(mode, workers=2, lease_seconds=LEASE_SECONDS, max_lost_leases=2) as stack:
        yield stack


@pytest.fixture(scope="module")
def embedded():
    yield from _stack("embedded")


@pytest.fixture(scope="module")
def cluster():
    yield from _stack("cluster")


@pytest.fixture(scope="module")
def undisturbed():
    points = {}
    result = fscore.select(
        patients_csv(),
        target="died",
        progress=lambda run, point: points.setdefault(run, []).append(point.model_dump()),
        **SLOW,
    )
    return result.model_dump(mode="json"), points


@pytest.fixture
def midway(api, undisturbed):
    """Starts a job, yields it once it has iterations, and then checks that it ends unharmed."""

    @contextmanager
    def disturb():
        job = api.submit(api.upload(), SLOW)
        stream, events = api.follow(job), []
        while not iterations(events):
            events.append(next(stream))
        yield job
        events += stream

        result, points = undisturbed
        states = [event.data["state"] for event in events if event.kind == "state"]
        assert states == ["queued", "running", "succeeded"]
        assert [event.id for event in events] == list(range(1, len(events) + 1))
        assert iterations(events) == points
        assert api.json(f"{job}/convergence")["points"] == points["final"]
        assert api.result(job) == result

    return disturb


def holder(service, job, **fields):
    """The process that last started one of the job's runs."""
    fields |= {"message": "run started", "job_id": job.removeprefix("/jobs/")}
    return psutil.Process(until(lambda: service.records(**fields))[-1]["process"])


def leased(connection):
    return connection.execute(sa.select(schema.runs).where(schema.runs.c.state == "running")).all()


def freeze_a_worker(service, job):
    """Returns a process that is frozen with one of the job's runs in hand."""

    def attempt():
        # The transaction keeps an embedded worker from being frozen with SQLite's write lock.
        with service.db.write() as connection:
            for run in leased(connection):
                process = holder(service, job, run=run.number, attempt=run.attempt)
                process.suspend()
                if run.number in [still.number for still in leased(connection)]:
                    return process
                process.resume()
        return None

    return until(attempt)


def lost_leases(service, job):
    this = schema.jobs.c.id == UUID(job.removeprefix("/jobs/"))
    with service.db.read() as connection:
        return connection.scalar(sa.select(schema.jobs.c.lost_leases).where(this))


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_worker_process_is_killed(service, midway):
    with midway() as job:
        freeze_a_worker(service, job).kill()
    assert lost_leases(service, job) >= 1


@on_cluster
def test_whole_workers_are_killed(service, midway):
    with midway() as job:
        freeze_a_worker(service, job)
        for worker in service.workers:
            worker.start()
    assert lost_leases(service, job) >= 1


def test_the_api_is_killed_with_all_its_children(service, midway):
    with midway():
        service.api.start()


@on_embedded
def test_no_worker_outlives_its_server(service, midway):
    with midway():
        family = service.api.family()
        service.api.stop(signal.SIGKILL)
        until(lambda: all(map(gone, family)), 60)
        service.api.start()


def test_a_frozen_worker_wakes_after_its_run_was_taken_over(service, midway):
    with midway() as job:
        frozen = freeze_a_worker(service, job)
        try:
            holder(service, job, attempt=2)
        finally:
            frozen.resume()
    until(lambda: service.records(message="run stopped", process=frozen.pid) or gone(frozen))


@pytest.mark.parametrize(
    ("service", "whole_group"),
    [("embedded", False), ("cluster", False), ("cluster", True)],
    indirect=["service"],
)
def test_a_deploy_hands_runs_back_and_loses_no_lease(service, midway, whole_group):
    with midway() as job:
        stopping = [service.api, *service.workers]
        for process in stopping:
            process.send(signal.SIGTERM) if whole_group else process.popen.terminate()
        assert [process.popen.wait(60) for process in stopping] == [0] * len(stopping)
        with service.db.read() as connection:
            assert leased(connection) == []
        for process in stopping:
            process.start()
    assert lost_leases(service, job) == 0


@on_cluster
@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_jobs_are_accepted_at_once_and_run_later_when_redis_is(service, api, fault):
    redis, dataset = service.redis.process, api.upload()
    redis.send(signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
    try:
        started = time.monotonic()
        job = api.submit(dataset)
        assert time.monotonic() - started < 5
        assert api.json(job, wait=1)["state"] != "failed"
        expect(api.get("/readyz"), 200)
    finally:
        redis.start() if fault == "killed" else redis.send(signal.SIGCONT)
    assert api.result(job)["features"]


@on_cluster
def test_wake_messages_are_lost_and_doubled(service, api, midway):
    with midway(), broker.connect(service.db.settings) as celery:
        waiting = api.submit(api.upload())
        service.redis.ask("FLUSHALL")
        for _ in range(100):
            celery.send_task(broker.WAKE)
    assert api.result(waiting)["features"]


@on_cluster
def test_postgres_crashes_and_the_api_says_503_until_it_is_back(service, api, midway):
    with midway() as job:
        service.postgres.crash()
        try:
            for path in (job, "/readyz"):
                response = api.get(path, timeout=10)
                expect(response, 503, "unavailable")
                assert response.headers["Retry-After"]
            expect(api.get("/healthz"), 200)
        finally:
            service.postgres.start()


def test_an_outage_longer_than_the_lease_costs_no_lease(service, api):
    job = api.submit(api.upload(), ENDLESS)
    process = holder(service, job)
    with service.db.write():  # so that the worker is not frozen in a write of its own
        process.suspend()
        if not service.postgres:
            time.sleep(LEASE_SECONDS + 0.5)
    if service.postgres:
        service.postgres.crash()
        time.sleep(LEASE_SECONDS + 0.5)
        service.postgres.start()
    time.sleep(0.7)  # the sweep gets there first
    process.resume()
    time.sleep(LEASE_SECONDS + 1)
    assert (lost_leases(service, job), api.json(job)["state"]) == (0, "running")


@on_cluster
def test_the_api_says_503_while_postgres_is_frozen(service, api):
    family = service.postgres.process.family()
    try:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        expect(api.get("/jobs", timeout=20), 503, "unavailable")
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.resume()
    assert api.json("/jobs")["items"] == []


def test_a_run_that_kills_every_worker_fails_while_other_jobs_go_on(service, api):
    dataset = api.upload()
    deadly, other = api.submit(dataset, ENDLESS), api.submit(dataset)
    for attempt in (1, 2, 3):
        holder(service, deadly, attempt=attempt).kill()

    status = api.json(deadly, wait=120)
    assert (status["state"], status["error"]["code"]) == ("failed", "worker_lost")
    assert "3 times" in status["error"]["detail"]
    assert api.result(other)["features"]


@on_cluster
def test_cancel_stops_a_run_that_is_stuck_in_one_iteration(service, api):
    stuck = ENDLESS | {"algorithm": {"name": "random", "population": 1000}}
    job = api.submit(api.upload(patients_csv(rows=3000)), stuck)
    process = holder(service, job)
    time.sleep(1)
    expect(api.post(f"{job}/cancel"), 200)
    until(lambda: gone(process), 60)
    assert api.result(api.submit(api.upload()))["features"]
