"""No request can take the service: spare workers, and limits on time, memory and iterations."""

import gzip
import time

import anyio
import pytest

from fscore.errors import InputError
from fscore_api.helper_processes.pool import HelperPool
from fscore_api.problems import Refusal
from fscore_store.queue import claims
from fscore_store.resources import events
from fscore_store.settings import Settings
from fscore_worker import plans
from fscore_worker.runner import drain
from tests.service.calls import ENDLESS, Calls, expect, patients_csv
from tests.service.fixtures import need_servers
from tests.service.limits.memory_hog import hold
from tests.service.stack import running, until
from tests.service.stored import Project, finish, panel, points


def test_another_projects_job_runs_while_the_only_worker_is_taken(service, api):
    dataset = api.upload()
    hogs = [api.submit(dataset, ENDLESS) for _ in range(2)]
    until(lambda: api.json(hogs[0])["state"] == "running")
    with Calls(service.url, service.new_key()[1]) as other:
        assert other.result(other.submit(other.upload()))["features"]
    assert [api.json(hog)["state"] for hog in hogs] == ["running", "queued"]


@pytest.mark.parametrize("mode", ["embedded", "cluster"])
def test_past_the_limits_of_memory_a_run_fails_and_an_upload_is_refused(mode):
    if mode == "cluster":
        need_servers()
    limits = {"max_run_memory": "50MB", "helper_memory": "400MB"}
    with running(mode, **limits) as service, Calls(service.url, service.key) as api:
        # It unpacks to 500 MB, which the limits on tables allow.
        rows = gzip.compress(b"".join(b"%d%s,1\n" % (n**5, b"x" * 500) for n in range(10_000)), 1)
        bomb = gzip.compress(b"a,b\n") + rows * 100
        refusal = expect(api.post("/datasets", files={"file": ("a.gz", bomb)}), 422, "too_costly")
        assert "FSCORE_HELPER_MEMORY" in refusal["detail"]

        error = api.json(api.submit(api.upload(patients_csv(5000)), ENDLESS), wait=120)["error"]
        assert error["code"] == "memory_limit"
        assert "FSCORE_MAX_RUN_MEMORY" in error["detail"]
        assert not service.records(message="lease lost")
        service.await_workers(2)


def work_on(db, monkeypatch, run, **settings):
    """Drain the queue in this process, with a plan whose runs are this function."""
    db.settings = db.settings.model_copy(update=settings)
    plan = type("Plan", (), {"run": staticmethod(run)})
    monkeypatch.setattr(plans, "build", lambda db, job: plan)
    drain(db, lambda: False)


def test_a_run_past_the_time_limit_fails_and_says_what_to_change(db, monkeypatch):
    def endless(index, report, threads):
        for point in points(*[0.5] * 6000):
            report(point, panel("a"))
            time.sleep(0.01)

    project = Project(db)
    id = project.submit(runs=2)
    work_on(db, monkeypatch, endless, max_run_seconds=0.3)
    assert all(word in project.job(id).error for word in ("time_limit", "max_evaluations"))


@pytest.mark.parametrize("count", [100, 101, 50_000])
def test_iterations_past_a_runs_share_are_thinned_but_the_last_is_kept(db, monkeypatch, count):
    every, project = points(*[0.5] * count), Project(db)
    id = project.submit(runs=2)

    def run(index, report, threads):
        for point in every:
            report(point, panel(str(point.iteration)))
        return b""

    work_on(db, monkeypatch, run, max_stored_iterations=400)
    _, kept, last = events.convergence(db, project.job(id), None)
    assert last == panel(str(count - 1))
    assert (kept[:100], kept[-1]) == (every[:100], every[-1])
    assert len(kept) <= 200


@pytest.mark.slow
def test_runs_claimed_with_one_that_turns_out_long_go_to_other_workers(db, monkeypatch):
    project, taken = Project(db), []
    project.submit(runs=4)
    finish(db, claims.claim(db), seconds=0.001)

    def long(index, report, threads):
        if index == 1:
            taken.extend(run.number for run in until(lambda: claims.claim(db), 60).runs)
        return b""

    work_on(db, monkeypatch, long)
    assert taken[0] == 2


def test_helpers_share_one_limit_of_memory_and_the_largest_gives_way(tmp_path):
    helpers, answers = HelperPool(Settings(data_dir=tmp_path, helper_memory="800MB")), {}

    async def ask(megabytes, seconds):
        try:
            answers[megabytes] = await helpers.run(hold, megabytes, seconds)
        except (InputError, Refusal) as error:
            answers[megabytes] = error.code

    async def together():
        async with anyio.create_task_group() as group:
            group.start_soon(ask, 550, 120)
            while 550 not in answers:
                await ask(250, 1)

    anyio.run(together)
    assert answers == {550: "unavailable", 250: 250 * 10**6}
