"""What `select` and `study` share: common options, running here or on a server, and exit codes."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, NoReturn, TypeVar
from uuid import uuid4

import click
from rich.console import Console

from fscore.errors import InputError
from fscore.jobs.plan import Combined, Plan
from fscore.result import OnIteration, Point
from fscore.schema import Record
from fscore_cli.client import Client, S, Work
from fscore_cli.connection import FIRST_CONTACT_SECONDS, ServiceError, WorkError
from fscore_cli.terminal import Bar, plain

R = TypeVar("R", bound=Record)

FAILED, BAD_INPUT, NO_SERVICE, INTERRUPTED = 1, 2, 3, 130
EXIT_CODES = (
    "Exit codes: 0 done, 1 the work failed or was cancelled on the server, 2 bad input, "
    "3 the server cannot be reached or refuses the key, 130 interrupted."
)
INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, writable=True, path_type=Path)


class Finished(NamedTuple, Generic[R]):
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
            default=len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count(),
            help="Threads, when there is no server.  [default: one for each core]",
        ),
        click.Option(["--report"], type=OUTPUT, help="Save the HTML report here."),
    ]


@contextmanager
def exit_codes() -> Iterator[None]:
    """End the command on whatever a user can fix, with a message and no traceback."""
    try:
        yield
    except KeyboardInterrupt:
        _stop(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        raise  # click ends quietly
    except (InputError, OSError) as error:
        _stop(BAD_INPUT, f"Error: {error}")
    except MemoryError:
        _stop(FAILED, "Error: out of memory. Try fewer --threads.")
    except ServiceError as error:
        if isinstance(error, WorkError) or error.code == "not_found":
            _stop(FAILED, f"Error: {error}")
        _stop(BAD_INPUT if error.status in (400, 413, 422) else NO_SERVICE, f"Error: {error}")


def check_outputs(outputs: Mapping[str, Path | None], inputs: Sequence[Path | None]) -> None:
    """Before the work starts, refuse a path that cannot be written or would lose a file."""
    taken = [path for path in inputs if path and path.exists()]
    for name, path in outputs.items():
        if path is None:
            continue
        if any(_same(path, other) for other in taken):
            raise InputError("output", f"--{name}: {path} is already in use. Name another file.")
        if not (path.exists() or os.access(path.parent, os.W_OK)):
            raise InputError("output", f"--{name}: {path.parent} is not a folder you can write in.")
        taken.append(path)


def deliver(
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


def run_here(plan: Plan[R], threads: int, bar: Bar) -> tuple[Combined[R], list[Point]]:
    """The outcome, and the first run's iterations."""
    from fscore.jobs.local import run_plan

    watched = _Watched(plan, plan.labels, bar, [], [])
    bar.finished(0, len(watched.labels))
    bar.say("Starting; the first job on a machine also compiles")
    return run_plan(watched, threads, bar.iterated), watched.points


def run_there(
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
class _Watched(Generic[R]):
    """A plan that tells the bar as each run ends."""

    plan: Plan[R]
    labels: list[str]
    bar: Bar
    points: list[Point]
    done: list[int]

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        def record(point: Point) -> None:
            self.points.append(point)
            report(point)

        output = self.plan.run(index, report if index else record, threads)
        self.done.append(index)
        self.bar.finished(len(self.done), len(self.labels))
        return output

    def combine(self, outputs: Sequence[bytes]) -> Combined[R]:
        self.bar.say("Combining the runs")
        return self.plan.combine(outputs)


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def _stop(code: int, message: str) -> NoReturn:
    Console(stderr=True).print(plain(message), soft_wrap=True)
    sys.exit(code)
