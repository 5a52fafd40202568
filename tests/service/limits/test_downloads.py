"""Large answers: they stop when the right to read them ends, and slow readers cost little."""

import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import UUID, uuid4

import psutil
import pytest
import sqlalchemy as sa

from fscore_api.settings import HttpSettings
from fscore_store.resources import keys
from fscore_store.sql import schema
from tests.service.calls import Calls, expect, patients_csv
from tests.service.stack import until
from tests.service.wire import reading, until_closed

MB = 2**20


def with_export(service, api, megabytes):
    """A finished job, and what its predictions have been replaced by."""
    api.result(job := api.submit(api.upload()))
    rows = b"patient,0.12345\n" * (megabytes * MB // 16)
    stored = schema.results.c.job_id == UUID(job.removeprefix("/jobs/"))
    with service.db.write() as connection:
        connection.execute(sa.update(schema.results).where(stored).values(rows=rows))
    return job, rows


@pytest.mark.parametrize("end", ["dataset", "job", "key"])
def test_an_export_stops_when_its_dataset_job_or_key_goes(service, end):
    id, key = service.new_key()
    with Calls(service.url, key) as api:
        job, rows = with_export(service, api, 4)
        with reading(service, f"{job}/predictions", key) as export:
            assert export.read(MB) == rows[:MB]
            if end == "key":
                keys.revoke(service.db, id)
            else:
                path = job if end == "job" else f"/datasets/{api.json(job)['dataset_id']}"
                expect(api.delete(path), 204)
            assert len(until_closed(export.read1)) < MB
            assert int(export.headers["Content-Length"]) == len(rows)


def test_a_deletion_hangs_up_on_a_paused_reader_of_the_table(service, api):
    header, *lines = patients_csv(rows=30_000, noise=0).decode().splitlines()
    table = "\n".join([f"mrn,{header}", *(f"{uuid4()},{line}" for line in lines)]).encode()
    spec = {"algorithm": "filter", "classifier": "logistic", "outer_folds": 0, "search_rows": 50}
    api.result(job := api.submit(dataset := api.upload(table), spec))
    assert len(api.get(f"{job}/data").text.splitlines()) == 30_001
    with reading(service, f"{job}/data", api.key) as export:
        expect(api.delete(f"/datasets/{dataset}"), 204)
        request_id = export.headers["X-Request-ID"]
        until(lambda: service.records(message="answer cut short", request_id=request_id), 20)
        with pytest.raises(ConnectionResetError):
            export.read()


def test_slow_readers_are_counted_and_hold_no_export_in_memory(service, api):
    job, rows = with_export(service, api, 12)
    export, most = f"{job}/predictions", HttpSettings().max_downloads
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: api.get(export).content == rows, range(8)))
    process = psutil.Process(service.api.popen.pid)
    before = process.memory_info().rss
    with ExitStack() as readers, Calls(service.url, service.new_key()[1]) as other:
        theirs, their_rows = with_export(service, other, 1)
        held = [readers.enter_context(reading(service, export, api.key)) for _ in range(most)]
        assert {each.status for each in held} == {200}
        assert process.memory_info().rss - before < most * len(rows) / 2
        expect(refused := api.get(export), 429, "too_many_downloads")
        assert refused.headers["Retry-After"]
        assert api.result(job)["features"]
        assert other.get(f"{theirs}/predictions").content == their_rows
    until(lambda: api.get(export).is_success, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_with_no_room_for_temporary_files_only_the_largest_answers_are_refused(cluster):
    process, limit = psutil.Process(cluster.api.popen.pid), resource.RLIMIT_FSIZE
    with Calls(cluster.url, cluster.new_key()[1]) as api:
        (small, rows), (large, _) = with_export(cluster, api, 12), with_export(cluster, api, 17)
        usual = process.rlimit(limit)
        process.rlimit(limit, (10 * MB, usual[1]))
        try:
            assert api.get(f"{small}/predictions").content == rows
            expect(api.get(f"{large}/predictions"), 507, "temporary_folder_full")
        finally:
            process.rlimit(limit, usual)
        assert api.get(f"{large}/predictions").is_success
        expect(api.delete(f"/datasets/{api.json(large)['dataset_id']}"), 204)
