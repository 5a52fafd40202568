"""The Celery worker. Its one task drains the queue."""

import gc
import logging
import multiprocessing
from functools import cache

from celery import signals

from fscore.scoring import warm
from fscore_store import broker
from fscore_store.database import Database
from fscore_store.settings import Settings
from fscore_worker.runner import drain


def work(settings: Settings, concurrency: int) -> int:
    """Serve until told to stop, then hand back the runs in hand. Returns the exit status."""
    app = broker.connect(settings)
    # Shared memory with no lock, which a killed child could otherwise take with it.
    stopping = multiprocessing.RawValue("b", False)
    database = cache(lambda: Database(settings))  # opened after the fork, in each child

    def wake() -> None:
        drain(database(), lambda: bool(stopping.value))

    def stop(**_signal: object) -> None:
        stopping.value = True

    def keep_logging(**_signal: object) -> None:
        """Celery leaves logging alone when this signal has a receiver."""

    def ready(**_signal: object) -> None:
        logging.getLogger("fscore.worker").info("worker ready")

    app.task(wake, name=broker.WAKE)
    signals.worker_shutting_down.connect(stop)
    signals.setup_logging.connect(keep_logging)
    signals.worker_ready.connect(ready)
    warm()  # before the fork, so that a replacement child is ready at once
    gc.freeze()
    worker = app.Worker(
        concurrency=concurrency,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
