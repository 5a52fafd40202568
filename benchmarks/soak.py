"""1,000 small jobs from 20 clients, each followed on a stream, while processes are killed.

One API process and one worker are spared, to show their memory.

python -m benchmarks.soak
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

import httpx
import psutil

import fscore
from fscore_store import queue
from tests.service.calls import QUICK, Calls, iterations, patients
from tests.service.stack import free_port, running, until

CLIENTS = 20
STREAMS = 200
SEEDS = 50
KILL_SECONDS = 3


def undisturbed(seed):
    points = {}

    def hear(run, point):
        points.setdefault(run, []).append(point.model_dump())

    result = fscore.select(patients(), target="died", seed=seed, progress=hear, **QUICK)
    return result.model_dump(mode="json"), points


def insist(call):
    """Repeat a request through an outage. Any other error stops the benchmark."""

    def attempt():
        with suppress(httpx.TransportError):
            if (response := call()).status_code != 503:
                return response.raise_for_status()
        return None

    return until(attempt, pause=0.3)


def one_job(api, dataset, number, expected):
    """What went wrong with it, if anything."""
    body = {"dataset_id": dataset, "target": "died", "seed": number % SEEDS} | QUICK
    once = {"Idempotency-Key": str(number)}
    job = insist(lambda: api.post("/jobs", json=body, headers=once)).headers["Location"]
    events = list(api.follow(job))
    states = [event.data["state"] for event in events if event.kind == "state"]
    if states != ["queued", "running", "succeeded"]:
        return "lost"
    result, points = expected[number % SEEDS]
    whole = [event.id for event in events] == list(range(1, len(events) + 1))
    same = insist(lambda: api.get(f"{job}/result")).json() == result
    return None if whole and same and iterations(events) == points else "different"


def faults(stack):
    def kill_children():
        for child in stack.workers[1].family()[1:]:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def crash_postgres():
        stack.postgres.crash()
        stack.postgres.start()

    def kill_api():
        stack.api.start()
        stack.await_api()

    return {
        "worker process": kill_children,
        "whole worker": stack.workers[1].start,
        "API": kill_api,
        "Redis": stack.redis.process.start,
        "Postgres": crash_postgres,
    }


def megabytes(process):
    return round(process.memory_info().rss / 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    count = parser.parse_args().jobs
    expected = [undisturbed(seed) for seed in range(SEEDS)]
    with ExitStack() as opened:
        stack = opened.enter_context(running("cluster", 2, lease_seconds=3, max_lost_leases=1000))
        spared_url = f"http://127.0.0.1:{(port := free_port())}"
        spared = stack.spawn("api-spared", "serve", "--port", port)
        opened.callback(spared.kill)
        urls = [stack.url, spared_url] * (CLIENTS // 2)
        clients = [opened.enter_context(Calls(url, stack.new_key()[1])) for url in urls]
        insist(lambda: clients[1].get("/readyz"))
        callers = [(api, api.upload()) for api in clients]
        watched = {"API": spared.family()[0], "worker": stack.workers[0].family()[1]}

        rng, kills, memory = random.Random(0), Counter(), {}
        started = time.perf_counter()
        with ThreadPoolExecutor(STREAMS) as pool:
            jobs = [pool.submit(one_job, *callers[n % CLIENTS], n, expected) for n in range(count)]
            while pending := wait(jobs, KILL_SECONDS).not_done:
                name, fault = rng.choice(list(faults(stack).items()))
                fault()
                kills[name] += 1
                quarter = 4 * (count - len(pending)) // count
                memory[quarter] = {name: megabytes(each) for name, each in watched.items()}
        seconds = time.perf_counter() - started
        wrong = Counter(job.result() for job in jobs)
        tallies = queue.tallies(stack.db)

    doubled = sum(row.jobs for row in tallies) - count
    print("| | |\n|---|---|")
    print(f"| Jobs | {count:,} in {seconds:.0f} s |")
    print(f"| Kills | {', '.join(f'{name} {n}' for name, n in sorted(kills.items()))} |")
    print(f"| Leases lost | {sum(row.lost_leases for row in tallies)} |")
    print(f"| Jobs lost, doubled, different | {wrong['lost']}, {doubled}, {wrong['different']} |")
    for name in watched:
        sizes = ", ".join(str(sample[name]) for sample in memory.values())
        print(f"| Spared {name}, MB after each quarter of the jobs | {sizes} |")
    raise SystemExit(bool(doubled or wrong[None] != count))


if __name__ == "__main__":
    main()
