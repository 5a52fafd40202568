"""Run a job or a study in this process or on a server, and deliver its result and files."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import click

from fscore.jobs.plan import Combined, Plan
from fscore.result import BestPanel, OnIteration, Point
from fscore.schema import Record
from fscore_api.schemas import Status
from fscore_cli.client import Client
from fscore_cli.client.connection import FIRST_CONTACT_SECONDS
from fscore_cli.client.work import Work
from fscore_cli.paths import INPUT, OUTPUT
from fscore_cli.terminal import Bar
lazy from fscore.jobs.local import run_plan


class Finished[R: Record](NamedTuple):
    """A result, and a way to get each of the files that go with it by name."""

    result: R
    file: Callable[[str], bytes]


def common_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--spec", "spec_file"], type=INPUT, help="A JSON file of fields. Options override it."
        ),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the whole result as JSON."),
        click.Option(
            ["--server"],
            metavar="URL",
            help="Run on this service. Its key is FSCORE_API_KEY, or the embedded service's own.",
        ),
        click.Option(
            ["--threads"],
            type=click.IntRange(1, 1024),
            default=os.process_cpu_count(),
            help="Threads, when there is no server.  [default: one for each core]",
        ),
        click.Option(["--report"], type=OUTPUT, help="Save the HTML report here."),
    ]


def deliver[R: Record](
    finished: Finished[R], show: Callable[[R], None] | None, outputs: Mapping[str, Path | None]
) -> None:
    """Save the files, and print the result with `show` or else as JSON, even if saving fails."""
    try:
        for name, path in outputs.items():
            if path:
                path.write_bytes(finished.file(name))
    finally:
        if show:
            show(finished.result)
        else:
            click.echo(finished.result.model_dump_json(ensure_ascii=True))


def run_locally[R: Record](
    plan: Plan[R], threads: int, bar: Bar
) -> tuple[Combined[R], list[Point]]:
    """The outcome, and the first run's iterations."""
    watched = _Watched(plan, plan.labels, bar, [], [])
    bar.finished(0, len(watched.labels))
    bar.say("Starting; the first job on a machine also compiles")
    return run_plan(watched, threads, bar.iterated), watched.points


def run_on_server[S: Status, R: Record](
    client: Client,
    submit: Callable[[str], Work[S, R]],
    watch: Callable[[Work[S, R]], None],
) -> Finished[R]:
    """Ctrl-C cancels the work. `submit` takes an idempotency key."""
    once, work = str(uuid4()), None
    try:
        watch(work := submit(once))
        return Finished(work.result(), work.download)
    except KeyboardInterrupt:
        client.connection.retry_seconds = FIRST_CONTACT_SECONDS
        # An interrupted request may have queued the work, and repeating it finds that work.
        (work or submit(once)).cancel()
        raise


@dataclass
class _Watched[R: Record]:
    """A plan that tells the bar as each run ends."""

    plan: Plan[R]
    labels: list[str]
    bar: Bar
    points: list[Point]
    done: list[int]

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        def record(point: Point, panel: BestPanel) -> None:
            self.points.append(point)
            report(point, panel)

        output = self.plan.run(index, report if index else record, threads)
        self.done.append(index)
        self.bar.finished(len(self.done), len(self.labels))
        return output

    def combine(self, outputs: Sequence[bytes]) -> Combined[R]:
        self.bar.say("Combining the runs")
        return self.plan.combine(outputs)
