"""`fscore worker`: run a Celery worker."""

import sys
from pathlib import Path

import click

from fscore_cli.database import configured_database
from fscore_migrations.revisions import prepare
from fscore_store import logs
from fscore_store.sql.database import Database
lazy from fscore_worker.consumer import work


@click.command()
@click.option(
    "--concurrency",
    "-c",
    default=1,
    show_default=True,
    type=click.IntRange(min=1),
    help="Runs at a time, each in a process of its own. Give at most one to each core.",
)
@click.option(
    "--health-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Touch this file every few seconds while the worker is able to work.",
)
def worker(concurrency: int, health_file: Path | None) -> None:
    """Run a Celery worker. On SIGTERM it hands its runs back to the queue and exits."""
    with configured_database(_needs_broker) as db:
        logs.configure(db.settings.log_level)
    sys.exit(work(db.settings, concurrency, health_file))


def _needs_broker(db: Database) -> None:
    if db.settings.embedded:
        raise click.ClickException(
            "Set FSCORE_BROKER_URL. Without a broker, `fscore serve` runs its own workers."
        )
    prepare(db)
