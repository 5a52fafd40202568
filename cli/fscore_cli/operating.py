"""The operator's commands: `serve`, `worker`, `migrate` and `keys`."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from uuid import UUID

import click
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from fscore.errors import InputError
from fscore_cli import credentials
from fscore_migrations.revisions import SchemaError, prepare, upgrade
from fscore_store import keys as stored_keys
from fscore_store import logs, postgres
from fscore_store.database import Database
from fscore_store.errors import StorageError, UnavailableError
from fscore_store.settings import KEY_FILE, Settings

log = logging.getLogger("fscore.cli")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    help="Local workers, when there is no broker.  [default: one for each core, up to 4]",
)
def serve(host: str, port: int, workers: int | None) -> None:
    """Serve the API.

    With no FSCORE_BROKER_URL this is the whole service: it migrates its database, makes its first
    key and runs its own workers.
    """
    with _database() as db:
        settings = db.settings
        listener = click.get_current_context().with_resource(_listen(host, port))
        key_file = _set_first_key(db)
        key = settings.find_key()
        revoked = key and not stored_keys.find(db, key)
    logs.configure(settings.log_level)
    if revoked:
        log.warning("the first key has been revoked; set FSCORE_API_KEY to a new one")
    if not settings.embedded:
        if workers:
            log.warning("--workers is ignored with a broker; run `fscore worker`")
        workers = 0
    elif workers is None:
        workers = max(1, min((os.cpu_count() or 1) // settings.threads, 4))
    from fscore_worker.pool import local_workers

    # Uvicorn raises the signal again once it has stopped. The workers must stop after that.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    os.umask(0o077)
    announced = credentials.announced(settings, listener) if key_file else nullcontext()
    spares = settings.spare_workers if workers else 0
    with announced, local_workers(settings, workers, spares):
        from fscore_api import server  # slow, so the workers start first

        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("serving", extra={"url": url, "workers": workers, "key_file": key_file})
        server.serve(db, listener)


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
    with _database(_needs_broker) as db:
        logs.configure(db.settings.log_level)
    from fscore_worker.consumer import work

    sys.exit(work(db.settings, concurrency, health_file))


@click.command()
@click.option(
    "--service-role",
    help="A Postgres role that may use the tables but not alter them. It is made if need be, and "
    "gets the password in SERVICE_PASSWORD, if that is set.",
)
def migrate(service_role: str | None) -> None:
    """Bring the database's schema up to date. Safe to repeat."""
    with _database(upgrade) as db:
        if service_role and db.sqlite:
            raise click.BadParameter("only Postgres has roles", param_hint="--service-role")
        if service_role:
            with db.write() as connection:
                postgres.admit(connection, service_role, os.environ.get("SERVICE_PASSWORD"))
        click.echo("The schema is up to date.")


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. These commands use the database directly."""


@keys.command("create")
@click.option(
    "--project",
    default=stored_keys.DEFAULT_PROJECT,
    show_default=True,
    help="A key sees only its project's data. A new name makes a new project.",
)
@click.option("--name", default="", help="Who or what the key is for.")
@click.option("--read-only", is_flag=True, help="It may not upload, run, cancel or delete.")
def create_key(project: str, name: str, read_only: bool) -> None:
    """Make a key and print it. Only its hash is kept, so it cannot be shown again."""
    if not project.strip():
        raise click.BadParameter("give a name", param_hint="--project")
    with _database() as db:
        id, key = stored_keys.create(db, project.strip(), name, read_only)
    click.echo(f"Created the key {id} in the project {project.strip()}.", err=True)
    click.echo(key)


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, project, access, date and name, separated by tabs."""
    with _database() as db:
        for key in stored_keys.every(db):
            access = "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
            click.echo(f"{key.id}\t{key.project}\t{access}\t{key.created_at:%Y-%m-%d}\t{key.name}")


@keys.command("revoke")
@click.argument("id", type=click.UUID)
def revoke_key(id: UUID) -> None:
    """Refuse the key with this ID from now on, and end its open streams."""
    with _database() as db:
        stored_keys.revoke(db, id)
    click.echo(f"Revoked the key {id}.")


@contextmanager
def _database(ready: Callable[[Database], None] = prepare) -> Iterator[Database]:
    """The configured database. A fault of set-up becomes a message without a traceback."""
    try:
        db = Database(Settings())
        try:
            ready(db)
            yield db
        finally:
            db.engine.dispose()
    except ValidationError as error:
        faults = (
            f"FSCORE_{each['loc'][0]}".upper() + f": {each['msg']}." for each in error.errors()
        )
        raise click.ClickException(" ".join(faults)) from None
    except ArgumentError:
        form = "postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH"
        raise click.ClickException(f"FSCORE_DATABASE_URL must be {form}.") from None
    except DBAPIError as error:
        raise click.ClickException(f"The database cannot be used: {error.orig}") from None
    except (StorageError, UnavailableError) as error:
        driver = f"\n{error.__cause__}" if error.__cause__ else ""
        raise click.ClickException(f"The database cannot be used. {error}{driver}") from None
    except (SchemaError, InputError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _needs_broker(db: Database) -> None:
    if db.settings.embedded:
        raise click.ClickException(
            "Set FSCORE_BROKER_URL. Without a broker, `fscore serve` runs its own workers."
        )
    prepare(db)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(f"{error.strerror}. Choose another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _set_first_key(db: Database) -> str | None:
    """Returns the key's file, when the embedded service keeps the key itself."""
    settings, path = db.settings, None
    if not settings.api_key:
        if not settings.embedded:
            return None
        path = settings.private_file(KEY_FILE)
        kept = settings.find_key()
        # A key that FSCORE_API_KEY once replaced is revoked, and the file needs another.
        if not kept or stored_keys.was_replaced(db, kept):
            path.touch(mode=0o600)
            path.write_text(f"{stored_keys.generate()}\n")
    stored_keys.set_first(db, settings.find_key() or "")
    return str(path) if path else None
