"""Run CPU work in a short-lived child process, so that it never stalls other requests."""

import logging
import multiprocessing
import multiprocessing.forkserver
import os
import signal
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import DupFd
from typing import Any, BinaryIO, TypeVar, TypeVarTuple

import anyio

from fscore.errors import InputError
from fscore_api.problems import Refusal
from fscore_store import logs
from fscore_store.database import Database
from fscore_store.errors import UNAVAILABLE
from fscore_store.settings import Settings

log = logging.getLogger("fscore.api")

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_FORK_SERVER_GONE = 255
_PRELOADED = [
    "__main__",
    "fscore_api.chores",
    "fscore_api.helpers",
    "fscore_api.intake",
    "fscore.reports.job",
    "fscore.reports.study",
    "fscore.selection.exports",
    "fscore.tables.reading",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
]


class SharedFile:
    """An open file that reaches a helper as a descriptor, so the API never holds its bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        file.flush()

    def __getstate__(self) -> Any:
        return DupFd(self._descriptor)

    def __setstate__(self, duplicate: Any) -> None:
        self._descriptor = duplicate.detach()

    def read(self) -> bytes:
        with os.fdopen(self._descriptor, "rb") as file:
            file.seek(0)
            return file.read()


class Helpers:
    """Forks each helper from a process that has done the imports, which takes milliseconds."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Each kind of work has its own places, so that long uploads hold up no report.
        self._places: dict[object, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(settings.max_helpers)
        )

    def start(self) -> None:
        multiprocessing.set_forkserver_preload(_PRELOADED)
        multiprocessing.forkserver.ensure_running()

    async def run(self, work: Callable[[Database, *Ts], T], *arguments: *Ts) -> T:
        """Call a module-level function with a database of its own."""
        return await anyio.to_thread.run_sync(
            self._wait_for, work, arguments, limiter=self._places[work], abandon_on_cancel=True
        )

    def _wait_for(self, work: Callable[..., T], arguments: tuple[object, ...]) -> T:
        context = multiprocessing.get_context("forkserver")
        answers, sender = context.Pipe(duplex=False)
        helper = context.Process(
            target=_help, args=(sender, self._settings, work, arguments), daemon=True
        )
        with answers:
            with sender:
                helper.start()
            try:
                answer: T | Exception = answers.recv()
            except (EOFError, OSError):
                helper.join()
                raise self._death(helper.exitcode) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _death(self, exit_code: int | None) -> Exception:
        if exit_code in (-signal.SIGTERM, _FORK_SERVER_GONE):
            return Refusal(503, "unavailable", "The service is restarting. Try again shortly.")
        return InputError(
            "too_costly",
            f"This took more than {self._settings.helper_seconds} seconds, or more memory than "
            "the server has. Use a smaller table.",
        )


def _help(
    sender: Connection,
    settings: Settings,
    work: Callable[..., object],
    arguments: tuple[object, ...],
) -> None:
    signal.alarm(settings.helper_seconds)  # with no handler, this ends the process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(3)  # below requests, but not so low that busy workers starve it
    logs.configure(settings.log_level)
    db = Database(settings)
    try:
        answer = work(db, *arguments)
    except (InputError, *UNAVAILABLE) as error:
        answer = error
    except MemoryError:
        return
    except Exception:
        log.exception("a helper crashed")
        answer = RuntimeError()
    finally:
        db.engine.dispose()
    with suppress(BrokenPipeError):
        sender.send(answer)
