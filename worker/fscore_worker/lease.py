"""Hold claimed runs while they are computed: renew their leases, record them, enforce limits."""

import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Self

import psutil

from fscore.errors import InputError
from fscore.result import BestPanel, Point
from fscore_store import logs
from fscore_store.errors import UNAVAILABLE, DiskFullError, LeaseLostError
from fscore_store.queue import leases
from fscore_store.queue.claims import BATCH_SECONDS, Claim, Ending, Run
from fscore_store.sql.database import Database

log = logging.getLogger("fscore.worker")

FLUSH_SECONDS = 0.3
RETRY_SECONDS = 0.5
GRACE_SECONDS = 5
"""How long a run that has been stopped may take to notice, before its process is ended."""


class Lease:
    """Yields a claim's runs to be computed, while a thread records them.

    Whatever has not ended with the context is handed back.
    """

    def __init__(self, db: Database, claim: Claim, stopping: Callable[[], bool]) -> None:
        self._db, self._job, self._stopping = db, claim.job, stopping
        self._unrecorded, self._unstarted = list(claim.runs), deque(claim.runs)
        self._run = claim.runs[0]
        self._claimed = self._started = self._renewed = time.monotonic()
        self._share = max(1, db.settings.max_stored_iterations // (2 * claim.job.runs))
        self._spacing = math.exp(16 / self._share)
        self._skipped: tuple[Point, BestPanel] | None = None
        self._stopped = False
        self._lock, self._computed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._computed.set()
        self._thread.join()
        self._stop("handed back")
        while self._unrecorded:  # the fence makes a repeat harmless
            try:
                self._record()
            except (DiskFullError, *UNAVAILABLE) as error:
                if self._stopping():
                    raise
                logs.fault(log, "a run cannot be recorded", error, **self.ids)
                time.sleep(RETRY_SECONDS)

    def __iter__(self) -> Iterator[int]:
        while True:
            with self._lock:
                if not self._unstarted:
                    return
                self._run, self._skipped = self._unstarted.popleft(), None
                self._started = time.monotonic()
            log.info("run started", extra=self.ids)
            yield self._run.number

    @property
    def ids(self) -> dict[str, object]:
        return self._ids(self._run)

    def report(self, point: Point, panel: BestPanel) -> None:
        """Keep each iteration up to the run's share. Ever wider gaps then at most double that."""
        if self._stopped:
            raise LeaseLostError
        points = self._run.points
        if len(points) < self._share or point.iteration > points[-1].iteration * self._spacing + 1:
            with self._lock:
                self._add(point, panel)
        else:
            self._skipped = point, panel

    def end(self, ending: Ending) -> None:
        """End the run in hand, unless it has been stopped."""
        with self._lock:
            if self._run.ending is None:
                if self._skipped:
                    self._add(*self._skipped)
                self._run.seconds, self._run.ending = time.monotonic() - self._started, ending
        if isinstance(ending, InputError):
            self._stop("handed back")

    def _add(self, point: Point, panel: BestPanel) -> None:
        self._run.points.append(point)
        self._run.panel, self._skipped = panel, None

    def _stop(self, ending: Ending) -> None:
        """Give the run in hand this ending if it has none, and start no other."""
        self._hand_back_unstarted()
        with self._lock:
            self._stopped = True
            if self._run.ending is None:
                self._run.ending = ending

    def _hand_back_unstarted(self) -> None:
        with self._lock:
            while self._unstarted:
                self._unstarted.pop().ending = "handed back"

    def _keep(self) -> None:
        quiet_seconds = min(self._db.settings.lease_seconds / 4, 1)
        grace = GRACE_SECONDS
        while not self._stopped and not self._computed.wait(min(FLUSH_SECONDS, quiet_seconds)):
            if self._stopping():
                self._stop("handed back")
            elif excess := self._excess():
                self._stop(excess)
                grace = 0 if excess.code == "memory_limit" else grace
            elif time.monotonic() - self._claimed > 2 * BATCH_SECONDS:
                self._hand_back_unstarted()
            news = any(r.ending is not None or len(r.points) > r.sent for r in self._unrecorded)
            if news or time.monotonic() - self._renewed > quiet_seconds:
                try:
                    self._record()
                except Exception as error:
                    logs.fault(log, "a run cannot be recorded", error, **self.ids)
        # A process may keep memory that it has freed, so one that took too much always ends.
        if not self._computed.wait(grace) or not grace:
            # Compiled code cannot be interrupted. The pool starts another process.
            log.warning("ending the process to stop a run", extra=self.ids)
            os._exit(1)

    def _excess(self) -> InputError | None:
        settings = self._db.settings
        if time.monotonic() - self._started > settings.max_run_seconds:
            return InputError(
                "time_limit",
                f"A run took more than the limit of {settings.max_run_seconds:,g} seconds. Set "
                "max_evaluations, lower search_rows, or choose a quicker algorithm or classifier. "
                "An operator can raise FSCORE_MAX_RUN_SECONDS.",
            )
        if psutil.Process().memory_info().rss > settings.max_run_memory:
            return InputError(
                "memory_limit",
                f"A run needed more than the limit of {settings.max_run_memory.human_readable()} "
                "of memory. Exclude columns, above all those with many levels, lower search_rows, "
                "or use fewer rows. An operator can raise FSCORE_MAX_RUN_MEMORY.",
            )
        return None

    def _record(self) -> None:
        with self._lock:
            runs = [replace(run, points=run.points.copy()) for run in self._unrecorded]
        if not runs:
            return
        try:
            lost = leases.record(self._db, Claim(self._job, runs))
        except DiskFullError:  # there may still be room to renew the leases
            bare = [Run(run.number, run.attempt) for run in runs]
            leases.record(self._db, Claim(self._job, bare))
            raise
        self._renewed = time.monotonic()
        for run, recorded in zip(self._unrecorded.copy(), runs, strict=True):
            run.sent, run.sent_panel = len(recorded.points), recorded.panel
            if run.number in lost or recorded.ending is not None:
                self._unrecorded.remove(run)
                self._log_end(recorded, run.number in lost)
            if run.number in lost and recorded.ending is None:
                self._stop("handed back")

    def _log_end(self, run: Run, lost: bool) -> None:
        if lost or run.ending == "handed back":
            log.info("run stopped", extra=self._ids(run))
        elif isinstance(run.ending, InputError):
            log.info("run failed", extra=self._ids(run) | {"code": run.ending.code})
        else:
            log.info("run finished", extra=self._ids(run) | {"seconds": round(run.seconds, 4)})

    def _ids(self, run: Run) -> dict[str, object]:
        return {"job_id": self._job.id, "run": run.number, "attempt": run.attempt}
