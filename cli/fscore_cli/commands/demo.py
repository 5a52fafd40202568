"""`fscore demo`: the whole service and one job, leaving nothing behind."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
lazy from sklearn.datasets import load_breast_cancer

from fscore_api.schemas import IterationEvent, StateEvent
from fscore_cli.client import Client
from fscore_cli.exit_codes import exit_codes
from fscore_cli.terminal import describe, show_result


@click.command()
@exit_codes()
def demo() -> None:
    """Start the service in a temporary folder, run a job on a breast cancer table, and stop."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo("Starting the service. The first start on a machine compiles for a minute or so.")
    key = secrets.token_urlsafe(32)
    with TemporaryDirectory(prefix="fscore-demo-") as folder, _service(Path(folder), key) as server:
        table = _breast_cancer()  # while the service starts
        with Client(_url(*server), key, retry_seconds=5) as client:
            dataset = client.upload(table)
            click.echo(f"Uploaded the breast cancer table: {dataset.rows} patients.")
            job = client.submit(dataset.id, {"target": "diagnosis"})
            for event in job.events():
                if isinstance(event, StateEvent):
                    click.echo(f"Job {event.state}.")
                elif isinstance(event, IterationEvent) and event.run == "final":
                    click.echo(f"  {describe(event)}")
                elif isinstance(event, IterationEvent) and event.iteration == 0:
                    click.echo(f"  validating: {event.run}")
            click.echo()
            show_result(job.result())
    click.echo("\nThe service has stopped. Next: fscore select YOUR.csv --target COLUMN")


def _breast_cancer() -> bytes:
    """The Wisconsin diagnostic table (Wolberg, Street and Mangasarian), from scikit-learn."""
    cancer = load_breast_cancer(as_frame=True)
    text: str = cancer.data.assign(diagnosis=cancer.target_names[cancer.target]).to_csv(index=False)
    return text.encode()


@contextmanager
def _service(folder: Path, key: str) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    """`fscore serve` and its log. The user's own settings must not point it at real data."""
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("FSCORE_")}
    environment |= {"FSCORE_DATA_DIR": str(folder / "data"), "FSCORE_API_KEY": key}
    command = [sys.executable, "-m", "fscore_cli", "serve", "--port", "0", "--workers", "1"]
    with (log := folder / "log").open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, env=environment, stderr=output)
    try:
        yield server, log
    finally:
        server.terminate()
        server.wait()


def _url(server: subprocess.Popen[bytes], log: Path) -> str:
    while server.poll() is None:
        for line in log.read_text().split("\n")[:-1]:
            if '"serving"' in line:
                return str(json.loads(line)["url"])
        time.sleep(0.05)
    raise click.ClickException(f"The service did not start.\n{log.read_text()}")
