"""The p99 of reading a job: idle, while a 100 MB upload is taken in, and with 100,000 jobs stored.

python -m benchmarks.latency
"""

import multiprocessing
import time
from uuid import UUID

import numpy as np
import sqlalchemy as sa

from fscore_store.sql import schema
from tests.service.calls import QUICK, Calls, patients_csv
from tests.service.stack import running

REQUESTS = 2000
UPLOADS = 3
UPLOAD_BYTES = 100_000_000


def p99(api, paths, going):
    """Milliseconds for each path, asked in turn by one client for as long as `going(count)`."""
    rounds = []
    while going(len(rounds)):
        rounds.append([api.get(path).raise_for_status().elapsed.total_seconds() for path in paths])
    return np.percentile(rounds, 99, axis=0) * 1000


def upload(url, key, file):
    with Calls(url, key) as api:
        for number in range(UPLOADS):
            with file.open("ab") as table:  # other bytes, so that it is read again
                table.write(b"\n" * number)
            with file.open("rb") as table:
                api.upload(table)


def copy_job(db, id, copies):
    """Store copies of a finished job, with its runs, events and result."""
    tables = [schema.jobs, schema.inputs, schema.runs, schema.events, schema.results]
    ids = sa.Table("copies", sa.MetaData(), sa.Column("id", sa.Uuid))
    with db.write() as connection:
        ids.create(connection)
        connection.execute(sa.insert(ids), [{"id": schema.new_id()} for _ in range(copies)])
        for table in tables:
            key = table.c.get("job_id", table.c.get("id"))
            columns = [ids.c.id if column is key else column for column in table.c]
            copied = sa.select(*columns).join_from(ids, table, key == id)
            connection.execute(sa.insert(table).from_select(table.c.keys(), copied))
        ids.drop(connection)
    if not db.sqlite:  # what Postgres would have done while those jobs came in
        with db.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")


def measure(stack, api):
    dataset = api.upload()
    job = api.submit(dataset, {"algorithm": "mda"})
    filler = api.submit(dataset, QUICK | {"outer_folds": 0})
    api.result(job)
    api.result(filler)
    filler_id, paths = UUID(filler.removeprefix("/jobs/")), [job, f"{job}/convergence"]
    copy_job(stack.db, filler_id, 98)
    p99(api, paths, lambda count: count < 200)
    idle = p99(api, paths, lambda count: count < REQUESTS)

    header, body = patients_csv(rows=20_000, noise=46).split(b"\n", 1)
    file = stack.folder / "large.csv"
    file.write_bytes(header + b"\n" + body * (UPLOAD_BYTES // len(body) + 1))
    uploader = multiprocessing.Process(target=upload, args=(stack.url, stack.key, file))
    uploader.start()
    uploading = p99(api, paths, lambda _: uploader.is_alive())
    if uploader.exitcode:
        raise SystemExit("the upload failed")

    copy_job(stack.db, filler_id, 100_000 - 100)
    time.sleep(2)
    full = p99(api, paths, lambda count: count < REQUESTS)
    return zip(["`/jobs/{id}`", "`/jobs/{id}/convergence`"], idle, uploading, full, strict=True)


def main():
    print("| Service | Route | Idle, 100 jobs | During a 100 MB upload | With 100,000 jobs |")
    print("|---|---|--:|--:|--:|")
    for mode in ("cluster", "embedded"):
        with running(mode, durable=True) as stack, Calls(stack.url, stack.key) as api:
            for route, idle, *others in measure(stack, api):
                cells = " | ".join(f"{each:.1f} ms ({each / idle:.1f}x)" for each in others)
                print(f"| {mode} | {route} | {idle:.1f} ms | {cells} |", flush=True)


if __name__ == "__main__":
    main()
