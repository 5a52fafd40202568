"""`fscore serve`: the API, and with no broker the whole service."""

import logging
import os
import signal
import socket
import sys
from contextlib import nullcontext

import click

from fscore_cli.client import credentials
from fscore_cli.database import configured_database
from fscore_store import logs
from fscore_store.resources import keys as stored_keys
from fscore_store.settings import KEY_FILE
from fscore_store.sql.database import Database
lazy from fscore_worker.pool import local_workers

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
    with configured_database() as db:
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
