"""The embedded service's workers: child processes that poll the queue."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from fscore_store import logs
from fscore_store.database import Database
from fscore_store.settings import Settings

log = logging.getLogger("fscore.worker")

POLL_SECONDS = 0.04
EXIT_SECONDS = 2
"""How long a worker has to hand its run back once the server has stopped."""


@contextmanager
def local_workers(settings: Settings, count: int) -> Iterator[None]:
    """Keep this many workers alive for the length of the block."""
    workers = [_start(settings) for _ in range(count)]
    closing = threading.Event()

    def replace_the_dead() -> None:
        while not closing.wait(0.5):
            for place, worker in enumerate(workers):
                if not worker.is_alive():
                    log.warning("replacing a worker", extra={"exit_code": worker.exitcode})
                    workers[place] = _start(settings)

    supervisor = threading.Thread(target=replace_the_dead, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        closing.set()
        supervisor.join()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(EXIT_SECONDS)
            worker.kill()


def _start(settings: Settings) -> BaseProcess:
    worker = multiprocessing.get_context("spawn").Process(target=_poll, args=(settings,))
    worker.start()
    return worker


def _poll(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C goes to the server, which stops us
    threading.Thread(target=_follow_the_server, daemon=True).start()
    logs.configure(settings.log_level)
    # Imported here so that the server itself never loads the numeric stack.
    from fscore.scoring import warm
    from fscore_worker.runner import drain

    warm()
    gc.freeze()
    db, stopping = Database(settings), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    log.info("worker ready")
    while not stopping.is_set():
        drain(db, stopping.is_set)
        time.sleep(POLL_SECONDS)


def _follow_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(EXIT_SECONDS)
        os._exit(1)
