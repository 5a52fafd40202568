"""Workers that are child processes and poll the queue: the embedded service's, and spare ones."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool
from multiprocessing.process import BaseProcess

from fscore_store import logs
from fscore_store.queue import claims
from fscore_store.settings import Settings
from fscore_store.sql.database import Database, Row

log = logging.getLogger("fscore.worker")

POLL_SECONDS = 0.04
WATCH_SECONDS = 0.5
BLOCKED_SECONDS = 1
"""A spare starts when a project has nothing running, and for this long no run began or ended."""
LINGER_SECONDS = 30
"""How long a spare stays without work."""
EXIT_SECONDS = 2
"""How long a worker has to hand its run back once the server has stopped."""


@contextmanager
def local_workers(settings: Settings, count: int, spares: int) -> Iterator[None]:
    """For the length of the block, keep `count` workers alive, and add spares when needed."""
    workers = [_start(settings) for _ in range(count)]
    reserve = _Spares(Database(settings), spares)
    closing = threading.Event()

    def replace_the_dead() -> None:
        while not closing.wait(WATCH_SECONDS):
            for place, worker in enumerate(workers):
                if not worker.is_alive():
                    log.warning("replacing a worker", extra={"exit_code": worker.exitcode})
                    workers[place] = _start(settings)

    supervisor = threading.Thread(target=replace_the_dead, daemon=True)
    supervisor.start()
    threading.Thread(target=reserve.watch, args=(closing,), daemon=True).start()
    try:
        yield
    finally:
        closing.set()
        supervisor.join()
        workers += reserve.busy
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(EXIT_SECONDS)
            worker.kill()


class _Spares:
    """Workers for the projects that other projects' long runs would keep waiting."""

    def __init__(self, db: Database, most: int) -> None:
        self._db, self._most = db, most
        self.busy: dict[BaseProcess, c_bool] = {}

    def watch(self, closing: threading.Event) -> None:
        blocking, since = set[Row](), 0.0
        while self._most and not closing.wait(WATCH_SECONDS):
            self.busy = {spare: busy for spare, busy in self.busy.items() if spare.is_alive()}
            try:
                if (latest := claims.blocking(self._db)) != blocking:
                    blocking, since = latest, time.monotonic()
                elif blocking and time.monotonic() - since >= BLOCKED_SECONDS:
                    self._add(closing)
            except Exception as error:
                logs.fault(log, "the need for spare workers cannot be checked", error)

    def _add(self, closing: threading.Event) -> None:
        if len(self.busy) < self._most and all(self.busy.values()) and not closing.is_set():
            log.info("starting a spare worker")
            busy = multiprocessing.RawValue(c_bool, False)  # no lock for a killed child to keep
            self.busy = self.busy | {_start(self._db.settings, busy): busy}


def _start(settings: Settings, spare_busy: c_bool | None = None) -> BaseProcess:
    worker = multiprocessing.get_context("spawn").Process(target=_work, args=(settings, spare_busy))
    worker.start()
    return worker


def _work(settings: Settings, spare_busy: c_bool | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C goes to the server, which stops us
    threading.Thread(target=_follow_the_server, daemon=True).start()
    logs.configure(settings.log_level)
    # Imported here so that the server itself never loads the numeric stack.
    from fscore import warm
    from fscore_worker.runner import drain

    if spare_busy is None:  # somebody is waiting for a spare, so it loads only what it needs
        warm()
    gc.freeze()
    db, stopping = Database(settings), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    if spare_busy is not None:
        return _stand_in(db, stopping, spare_busy)
    log.info("worker ready")
    while not stopping.is_set():
        drain(db, stopping.is_set)
        time.sleep(POLL_SECONDS)
    return None


def _stand_in(db: Database, stopping: threading.Event, busy: c_bool) -> None:
    from fscore_worker.runner import drain

    needed = time.monotonic()

    def claim(db: Database) -> claims.Claim | None:
        nonlocal needed
        if busy:
            busy.value, needed = False, time.monotonic()
        found = claims.claim(db, spare=True)
        busy.value = found is not None
        return found

    while not stopping.is_set() and (busy or time.monotonic() - needed < LINGER_SECONDS):
        drain(db, stopping.is_set, claim)
        time.sleep(WATCH_SECONDS)


def _follow_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(EXIT_SECONDS)
        os._exit(1)
