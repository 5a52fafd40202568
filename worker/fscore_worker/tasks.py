"""The Celery worker's processes. Their one task drains the queue.

Each is spawned, on every platform, and finds what it needs by importing this module.
"""

import gc
import logging
import signal
import threading
from functools import cache

from celery import shared_task, signals

from fscore_store import broker, logs
from fscore_store.settings import Settings
from fscore_store.sql.database import Database

STOP = signal.SIGUSR2
"""Asks a process to hand its runs back. Celery keeps SIGTERM for ending one outright."""

_stopping = threading.Event()


@cache
def _database() -> Database:
    return Database(Settings())


def _wake() -> None:
    from fscore_worker.runner import drain

    drain(_database(), _stopping.is_set)


def _get_ready(**_signal: object) -> None:
    signal.signal(STOP, lambda *_: _stopping.set())
    logs.configure(_database().settings.log_level)
    # Imported here so that the parent never loads the numeric stack.
    import fscore_worker.runner  # noqa: F401
    from fscore import warm

    warm()
    gc.freeze()
    logging.getLogger("fscore.worker").info("worker ready")


def _keep_logging(**_signal: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


shared_task(name=broker.WAKE)(_wake)
signals.worker_process_init.connect(_get_ready)
signals.setup_logging.connect(_keep_logging)
