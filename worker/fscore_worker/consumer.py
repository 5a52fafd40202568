"""The Celery worker's parent: it takes wake messages, adds spares, and reports its health."""

import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from celery import Celery, signals

from fscore_store import broker, logs
from fscore_store.settings import Settings
from fscore_store.sql.database import Database
from fscore_worker import tasks
from fscore_worker.pool import local_workers

log = logging.getLogger("fscore.worker")

HEALTH_SECONDS = 2
START_SECONDS = 900
"""The time that a new process has for compiling its kernels."""


def work(settings: Settings, concurrency: int, health_file: Path | None) -> int:
    """Serve until told to stop, then hand back the runs in hand. Returns the exit status."""
    app = broker.connect(settings)
    app.conf.update(
        imports=[tasks.__name__],
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=START_SECONDS,
    )
    worker = app.Worker(
        concurrency=concurrency,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )

    def stop(**_signal: object) -> None:
        for pid in worker.pool.info["processes"]:
            with suppress(ProcessLookupError):
                os.kill(pid, tasks.STOP)

    signals.worker_shutting_down.connect(stop)
    if health_file:
        arguments = (app, Database(settings), health_file)
        threading.Thread(target=_report_health, args=arguments, daemon=True).start()
    with local_workers(settings, 0, settings.spare_workers):
        worker.start()
    return int(worker.exitcode or 0)


def _report_health(app: Celery, db: Database, file: Path) -> None:
    """Touch the file while the broker answers, the database takes writes and no child is frozen."""
    while True:
        try:
            db.check()
            broker.wake(app, 0)
            if psutil.STATUS_STOPPED not in (each.status() for each in psutil.Process().children()):
                file.touch()
        except Exception as error:
            logs.fault(log, "the worker is not healthy", error)
        time.sleep(HEALTH_SECONDS)
