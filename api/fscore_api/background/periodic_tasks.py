"""Each API process's periodic tasks: recover lost runs, wake workers, erase expired data."""

import logging
import threading
from collections.abc import Callable

from celery import Celery

from fscore_store import broker, logs
from fscore_store.queue import counts, leases
from fscore_store.resources import datasets
from fscore_store.sql.database import Database

log = logging.getLogger("fscore.upkeep")

ERASE_SECONDS = 2
NOTICE_SECONDS = 5
"""The time that a worker gets to renew an expired lease, once the database is seen to work."""


class PeriodicTasks:
    """Every task is idempotent and has a thread of its own, so a stuck broker delays no other."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._submitted = threading.Event()
        self._stopped = threading.Event()

    def start(self) -> None:
        settings = self._db.settings
        self._repeat("sweep", self._sweep, min(settings.lease_seconds / 4, 1), self._stopped)
        if not settings.embedded:
            celery = broker.connect(settings)
            self._repeat("wake", lambda: self._wake(celery), 1, self._submitted)
        self._repeat("expire", lambda: datasets.expire(self._db), ERASE_SECONDS, self._stopped)
        self._repeat("tidy", self._db.tidy, ERASE_SECONDS, self._stopped)

    def stop(self) -> None:
        self._stopped.set()
        self._submitted.set()

    def wake_workers(self) -> None:
        """Call after runs are committed. Returns at once, whatever the state of the broker."""
        self._submitted.set()

    def _sweep(self) -> None:
        """A lease also expires when nobody can write, which is no fault of its worker."""
        if (expired_by := leases.overdue(self._db)) is None:
            return
        for _ in range(2):
            self._db.check()
            if self._stopped.wait(min(max(self._db.settings.lease_seconds, 2), NOTICE_SECONDS) / 2):
                return
        for run in leases.sweep(self._db, expired_by):
            ids = {"job_id": run.job_id, "run": run.number, "attempt": run.attempt}
            log.warning("lease lost", extra=ids)
            self.wake_workers()

    def _wake(self, celery: Celery) -> None:
        self._submitted.clear()
        if waiting := counts.backlog(self._db).waiting:
            broker.wake(celery, int(waiting))

    def _repeat(
        self, name: str, task: Callable[[], object], seconds: float, sooner: threading.Event
    ) -> None:
        def loop() -> None:
            while not self._stopped.is_set():
                try:
                    task()
                except Exception as error:
                    logs.fault(log, "a duty is failing and will be retried", error, duty=name)
                sooner.wait(seconds)

        threading.Thread(target=loop, name=name, daemon=True).start()
