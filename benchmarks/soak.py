"""Small jobs from 20 clients, each followed on a stream, while processes are killed and frozen.

One job in 20 is deleted in mid-flight, alone or with its dataset. One API process and one worker
are spared, to show their memory.

python -m benchmarks.soak
"""

import argparse
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import cycle, islice

import httpx
import psutil
import sqlalchemy as sa

import fscore
from fscore_store.queue import counts
from fscore_store.sql import schema
from tests.service.calls import QUICK, Calls, iterations, patients_csv
from tests.service.stack import free_port, running, until

CLIENTS = 20
STREAMS = 200
SEEDS = 50
DELETED_ONE_IN = 20
LEASE_SECONDS = 3
FROZEN_SECONDS = 3 * LEASE_SECONDS


def spec(seed):
    """Half the jobs are validated, and so have several runs to combine."""
    return QUICK | {"target": "died", "seed": seed, "outer_folds": 2 * (seed % 2)}


def undisturbed(seed):
    points = {}

    def hear(run, point):
        points.setdefault(run, []).append(point.model_dump())

    result = fscore.select(patients_csv(), progress=hear, **spec(seed))
    return result.model_dump(mode="json"), points


def insist(call, *allowed):
    """Repeat a request through an outage. Any other error stops the benchmark."""

    def attempt():
        with suppress(httpx.TransportError):
            if (response := call()).status_code != 503:
                return response if response.status_code in allowed else response.raise_for_status()
        return None

    return until(attempt, pause=0.3)


def submit(api, dataset, number):
    body = {"dataset_id": dataset} | spec(number % SEEDS)
    once = {"Idempotency-Key": str(number)}
    return insist(lambda: api.post("/jobs", json=body, headers=once)).headers["Location"]


def deleted_job(api, number):
    rng, file = random.Random(number), {"file": ("doomed.csv", patients_csv(seed=number + 1))}
    dataset = insist(lambda: api.post("/datasets", files=file)).json()["id"]
    job = submit(api, dataset, number)
    with suppress(httpx.HTTPError), api.events(job) as events:
        list(islice(events, rng.randrange(8)))  # so it is queued, running or just done
    for path in [job] * rng.randrange(2) + [f"/datasets/{dataset}"]:
        insist(lambda path=path: api.delete(path), 404)  # an outage may have hidden the 204
    until(lambda: insist(lambda: api.get(job), 404).status_code == 404)
    return "deleted"


def one_job(api, dataset, number, expected):
    """What became of it."""
    if number // CLIENTS % DELETED_ONE_IN == number % DELETED_ONE_IN:
        return deleted_job(api, number)
    job = submit(api, dataset, number)
    events = list(api.follow(job))
    states = [event.data["state"] for event in events if event.kind == "state"]
    if states != ["queued", "running", "succeeded"]:
        return "lost"
    result, points = expected[number % SEEDS]
    whole = [event.id for event in events] == list(range(1, len(events) + 1))
    same = insist(lambda: api.get(f"{job}/result")).json() == result
    return "same" if whole and same and iterations(events) == points else "changed"


def faults(stack):
    def kill_children():
        for child in stack.workers[1].family()[1:]:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def freeze():
        stack.workers[1].send(signal.SIGSTOP)
        time.sleep(FROZEN_SECONDS)
        stack.workers[1].send(signal.SIGCONT)

    def crash_postgres():
        stack.postgres.crash()
        stack.postgres.start()

    def kill_api():
        stack.api.start()
        stack.await_api()

    return {
        "frozen worker": freeze,
        "worker process": kill_children,
        "Postgres": crash_postgres,
        "whole worker": stack.workers[1].start,
        "API": kill_api,
        "Redis": stack.redis.process.start,
    }


def rows(db, table):
    with db.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def megabytes(process):
    return round(process.memory_info().rss / 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--pause", type=float, default=5, help="seconds between faults")
    arguments = parser.parse_args()
    count = arguments.jobs
    expected = [undisturbed(seed) for seed in range(SEEDS)]
    with ExitStack() as opened:
        settings = {"lease_seconds": LEASE_SECONDS, "max_lost_leases": 1000}
        stack = opened.enter_context(running("cluster", 2, **settings))
        spared_url = f"http://127.0.0.1:{(port := free_port())}"
        spared = stack.spawn("api-spared", "serve", "--port", port)
        opened.callback(spared.kill)
        urls = [stack.url, spared_url] * (CLIENTS // 2)
        clients = [opened.enter_context(Calls(url, stack.new_key()[1])) for url in urls]
        insist(lambda: clients[1].get("/readyz"))
        callers = [(api, api.upload()) for api in clients]
        watched = {
            "API": spared.family()[0],
            "worker": max(stack.workers[0].family(), key=megabytes),
        }

        turns, kills, memory = cycle(faults(stack).items()), Counter(), {}
        started = time.perf_counter()
        with ThreadPoolExecutor(STREAMS) as pool:
            jobs = [pool.submit(one_job, *callers[n % CLIENTS], n, expected) for n in range(count)]
            while pending := wait(jobs, arguments.pause).not_done:
                name, fault = next(turns)
                fault()
                kills[name] += 1
                quarter = 4 * (count - len(pending)) // count
                memory[quarter] = {name: megabytes(each) for name, each in watched.items()}
        seconds = time.perf_counter() - started
        fates = Counter(job.result() for job in jobs)
        tallies = counts.tallies(stack.db)
        left = rows(stack.db, schema.jobs) - (count - fates["deleted"])
        left += rows(stack.db, schema.datasets) - CLIENTS

    doubled = sum(row.jobs for row in tallies) - count
    print("| | |\n|---|---|")
    print(f"| Jobs | {count:,} in {seconds:.0f} s |")
    print(f"| Faults | {', '.join(f'{name} {n}' for name, n in sorted(kills.items()))} |")
    print(f"| Leases lost | {sum(row.lost_leases for row in tallies)} |")
    print(f"| Jobs deleted in mid-flight; rows left of them | {fates['deleted']}; {left} |")
    print(f"| Jobs lost, doubled, changed | {fates['lost']}, {doubled}, {fates['changed']} |")
    for name in watched:
        sizes = ", ".join(str(sample[name]) for sample in memory.values())
        print(f"| Memory of the surviving {name} after each quarter of the jobs, MB | {sizes} |")
    raise SystemExit(bool(doubled or left or fates["lost"] or fates["changed"]))


if __name__ == "__main__":
    main()
