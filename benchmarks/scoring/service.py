"""Scoring over HTTP beside reading a model's description, and `fscore predict` beside pandas.

python -m benchmarks.scoring.service
"""

import argparse
import http.client
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import fscore
from tests.patients import patients
from tests.service.calls import ENDLESS, Calls, expect, patients_csv
from tests.service.stack import running, until

REQUESTS = 2000
WORKERS = 2
BATCHES = (100, 1000, 10_000)
FILE_ROWS = (10, 100_000)


def new_patients(rows):
    return patients(rows, seed=1, noise=6).drop(columns="died")


def fit(classifier):
    """A model of all ten columns."""
    fields = {} if classifier == "default" else {"classifier": classifier}
    columns = list(new_patients(1))
    return fscore.fit(
        patients(2000, noise=6), target="died", require=columns, outer_folds=0, **fields
    )


def seconds_for(connection, key, path, body=None):
    """With the standard library's client, since a heavier one would add the same to both routes."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    started = time.perf_counter()
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise SystemExit(answer.decode())
    return time.perf_counter() - started


def body_of(rows):
    return json.dumps({"rows": rows}).encode()


def one_row(stack, path):
    """The median and p99 in milliseconds, of reading the model and of scoring, asked in turn."""
    bodies = [body_of([row]) for row in new_patients(REQUESTS + 100).to_dict("records")]
    with closing(http.client.HTTPConnection("127.0.0.1", stack.port)) as connection:
        rounds = [
            [
                seconds_for(connection, stack.key, path),
                seconds_for(connection, stack.key, f"{path}/score", body),
            ]
            for body in bodies
        ]
    return np.percentile(rounds[100:], [50, 99], axis=0) * 1000


def batch(stack, path, rows):
    """The median of three, in seconds."""
    body = body_of(new_patients(rows).to_dict("records"))
    with closing(http.client.HTTPConnection("127.0.0.1", stack.port)) as connection:
        return np.median(
            [seconds_for(connection, stack.key, f"{path}/score", body) for _ in range(3)]
        )


def measure(stack, paths, label):
    for name, path in paths.items():
        cells = [
            f"{get:.2f} | {score:.2f} ({score / get:.2f}x)" for get, score in one_row(stack, path)
        ]
        cells += [f"{batch(stack, path, rows) * 1000:,.0f}" for rows in BATCHES]
        print(f"| {label} | {name} | {' | '.join(cells)} |", flush=True)


def over_http(mode, models):
    with running(mode, WORKERS, durable=True) as stack, Calls(stack.url, stack.key) as api:
        paths = {}
        for name, model in models.items():
            kept = expect(api.post("/models", files={"file": model.to_json()}), 201)
            paths[name] = f"/models/{kept['id']}"
        measure(stack, paths, f"{mode}, idle")

        dataset = api.upload(patients_csv(rows=1000))
        jobs = [api.submit(dataset, ENDLESS | {"seed": seed}) for seed in range(WORKERS)]

        def busy():
            return all(api.json(job)["state"] == "running" for job in jobs)

        until(busy)
        measure(stack, paths, f"{mode}, busy")
        if not busy():
            raise SystemExit("a worker fell idle")


def command_seconds(*arguments):
    """The best of three runs of Python, from its start to its exit."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def from_the_shell(models, folder):
    file, table, risks = (folder / name for name in ("model.json", "new.csv", "risks.csv"))
    copy = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2])"
    for rows in FILE_ROWS:
        new_patients(rows).to_csv(table, index=False)
        peer = command_seconds("-c", copy, table, risks)
        for name, model in models.items():
            model.save(file)
            own = command_seconds("-m", "fscore_cli", "predict", file, table, "--output", risks)
            print(f"| {name} | {rows:,} | {peer:.2f} s | {own:.2f} s ({own / peer:.1f}x) |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifiers", nargs="+", default=["logistic", "ensemble"])
    parts = ["cluster", "embedded", "command"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    models = {name: fit(name) for name in arguments.classifiers}
    if modes := [part for part in arguments.parts if part != "command"]:
        sizes = " | ".join(f"{rows:,} rows" for rows in BATCHES)
        print(
            f"| Service | Model | GET, median | Score, median | GET, p99 | Score, p99 | {sizes} |"
        )
        print("|---|---|" + "--:|" * (4 + len(BATCHES)))
        for mode in modes:
            over_http(mode, models)
    if "command" in arguments.parts:
        print("\n| Model | Rows | pandas | `fscore predict` |\n|---|--:|--:|--:|")
        with tempfile.TemporaryDirectory() as folder:
            from_the_shell(models, Path(folder))


if __name__ == "__main__":
    main()
