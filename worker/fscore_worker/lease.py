"""Hold a claimed run while it is computed: renew its lease and store its iterations."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from fscore.result import Point
from fscore_store import queue
from fscore_store.database import Database
from fscore_store.errors import UNAVAILABLE, LeaseLostError

log = logging.getLogger("fscore.worker")

FLUSH_SECONDS = 0.2
GRACE_SECONDS = 5
"""How long a run that has lost its lease may take to notice, before its process is ended."""


class Lease:
    """A context in which a thread keeps the claim alive, or hands it back if the worker stops."""

    def __init__(self, db: Database, claim: queue.Claim, stopping: Callable[[], bool]) -> None:
        self._db, self._claim, self._stopping = db, claim, stopping
        self.points: list[Point] = []
        self.sent = 0
        self.ids = {"job_id": claim.job.id, "run": claim.number, "attempt": claim.attempt}
        self._lost = False
        self._computed = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._computed.set()
        self._thread.join()

    def report(self, point: Point) -> None:
        if self._lost:
            raise LeaseLostError
        self.points.append(point)

    def _keep(self) -> None:
        try:
            self._renew_until_computed()
        except LeaseLostError:
            self._lost = True
            if not self._computed.wait(GRACE_SECONDS):
                # Compiled code cannot be interrupted. The pool starts another process.
                log.warning("ending the process to stop a run", extra=self.ids)
                os._exit(1)

    def _renew_until_computed(self) -> None:
        quiet_seconds = min(self._db.settings.lease_seconds / 4, 1)
        renewed = time.monotonic()
        while not self._computed.wait(min(FLUSH_SECONDS, quiet_seconds)):
            with suppress(*UNAVAILABLE):
                if self._stopping():
                    queue.hand_back(self._db, self._claim)
                    raise LeaseLostError
                points = self.points.copy()
                if len(points) > self.sent or time.monotonic() - renewed > quiet_seconds:
                    queue.renew(self._db, self._claim, points, self.sent)
                    self.sent, renewed = len(points), time.monotonic()
