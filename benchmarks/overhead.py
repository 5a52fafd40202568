"""A job through the service beside the same job in process, and two workers beside one.

python -m benchmarks.overhead DATA_FOLDER
"""

import argparse
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from fscore import warm
from fscore.jobs.job import JobPlan
from fscore.jobs.local import run_plan
from fscore.spec import Spec
from fscore.tables.reading import read_table
from tests.service.calls import Calls
from tests.service.stack import running

JOBS = [
    ("colon", {"target": "class", "algorithm": "desfo"}),
    ("breastew", {"target": "class", "algorithm": "mda", "repeats": 3}),
    ("heartew", {"target": "class"}),
    ("heartew", {"target": "class", "algorithm": "mda", "repeats": 6}),
]


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def measure(content, fields, services, repeats):
    """Median seconds in process and on each service, from a table already read to the result."""
    table, spec = read_table(content), Spec(**fields)
    datasets = [api.upload(content) for api in services]
    rounds = []
    for _ in range(repeats):
        seconds, outcome = timed(lambda: run_plan(JobPlan(spec, table)))
        rounds.append([seconds])
        for api, dataset in zip(services, datasets, strict=True):
            seconds, result = timed(lambda a=api, d=dataset: a.result(a.submit(d, fields)))
            if result != outcome.result.model_dump(mode="json"):
                raise SystemExit("the service gave another result")
            rounds[-1].append(seconds)
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mode", choices=["cluster", "embedded"], default="cluster")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warm()
    with ExitStack() as opened:
        stacks = [opened.enter_context(running(arguments.mode, n, durable=True)) for n in (1, 2)]
        services = [opened.enter_context(Calls(stack.url, stack.key)) for stack in stacks]
        print("| Job | In process | One worker | Overhead | Two workers | Speed-up |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, fields in JOBS:
            content = (arguments.data / "papers" / f"{name}.csv").read_bytes()
            local, one, two = measure(content, fields, services, arguments.repeats)
            print(
                f"| {name}, {fields.get('algorithm', 'auto')} | {local:.2f} s "
                f"| {one:.2f} s | {one / local - 1:.0%} | {two:.2f} s | {one / two:.2f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
