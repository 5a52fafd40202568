"""Run CPU work in a short-lived child process, so that it never stalls other requests."""

import gc
import logging
import multiprocessing
import multiprocessing.forkserver
import os
import signal
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import DupFd
from typing import Any, BinaryIO

import anyio
import psutil

from fscore.errors import InputError
from fscore_api.problems import Refusal
from fscore_store import logs
from fscore_store.errors import FAULTS
from fscore_store.settings import Settings
from fscore_store.sql.database import Database

log = logging.getLogger("fscore.api")


WATCH_SECONDS = 0.1

_FORK_SERVER_GONE = 255
_PRELOADED = [
    "__main__",
    "fscore_api.helper_processes.documents",
    "fscore_api.helper_processes.model_files",
    "fscore_api.helper_processes.submissions",
    "fscore_api.helper_processes.uploads",
    "fscore.models.model",
    "fscore.reports.evaluation",
    "fscore.reports.job",
    "fscore.reports.study",
    "fscore.jobs.exports",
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


class HelperPool:
    """Forks each helper from a process that has done the imports, which takes milliseconds."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Each kind of work has its own places, so that long uploads hold up no report. A project
        # leaves one of them for the others.
        self._places: dict[object, anyio.Semaphore] = defaultdict(
            lambda: anyio.Semaphore(settings.max_helpers)
        )
        self._shares: dict[object, anyio.Semaphore] = defaultdict(
            lambda: anyio.Semaphore(max(1, settings.max_helpers - 1))
        )
        self._memory: dict[BaseProcess, int] = {}

    def start(self) -> None:
        multiprocessing.set_forkserver_preload(_PRELOADED)
        multiprocessing.forkserver.ensure_running()

    async def run[T, *Ts](self, work: Callable[[Database, *Ts], T], *arguments: *Ts) -> T:
        """Call a module-level function with a database of its own.

        The first argument names the project, as a `Caller` or a job does.
        """
        project = getattr(next(iter(arguments), None), "project_id", None)
        context = multiprocessing.get_context("forkserver")
        async with self._shares[work, project], self._places[work]:
            answers, sender = context.Pipe(duplex=False)
            helper = context.Process(
                target=_run_in_helper, args=(sender, self._settings, work, arguments), daemon=True
            )
            with answers:
                with sender:
                    await anyio.to_thread.run_sync(helper.start)
                await self._watch(helper, answers)
                answer: T | Exception = await anyio.to_thread.run_sync(
                    self._receive, helper, answers
                )
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _watch(self, helper: BaseProcess, answers: Connection) -> None:
        """Wait for an answer. When all helpers together have too much memory, the largest ends."""
        limit = self._settings.helper_memory
        try:
            while True:
                with anyio.move_on_after(WATCH_SECONDS):
                    return await anyio.wait_readable(answers.fileno())
                self._memory[helper] = own = sum(_each(helper, lambda it: it.memory_info().rss))
                if own > limit:
                    raise InputError(
                        "too_costly",
                        f"This needs more than the limit of {limit.human_readable()} of memory. "
                        "Use a smaller table. An operator can raise FSCORE_HELPER_MEMORY.",
                    )
                if sum(self._memory.values()) > limit and own == max(self._memory.values()):
                    detail = "Other requests are using the server's memory. Try again shortly."
                    raise Refusal(503, "unavailable", detail)
        except BaseException:
            _each(helper, psutil.Process.kill)
            raise
        finally:
            self._memory.pop(helper, None)

    def _receive(self, helper: BaseProcess, answers: Connection) -> Any:
        os.set_blocking(answers.fileno(), True)  # uvloop turns that off when it watches a pipe
        with suppress(EOFError, OSError):
            return answers.recv()
        helper.join()
        if helper.exitcode in (-signal.SIGTERM, _FORK_SERVER_GONE):
            return Refusal(503, "unavailable", "The service is restarting. Try again shortly.")
        return InputError(
            "too_costly",
            f"This took more than {self._settings.helper_seconds} seconds, or more memory than "
            "the server has. Use a smaller table.",
        )


def _each[T](helper: BaseProcess, action: Callable[[psutil.Process], T]) -> list[T]:
    """Apply this to a helper and to its children, such as the one that opens a workbook."""
    family, answers = [], []
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(helper.pid)
        family = [parent, *parent.children()]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            answers.append(action(process))
    return answers


def _run_in_helper(
    sender: Connection,
    settings: Settings,
    work: Callable[..., object],
    arguments: tuple[object, ...],
) -> None:
    signal.alarm(settings.helper_seconds)  # with no handler, this ends the process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(3)  # below requests, but not so low that busy workers starve it
    gc.freeze()  # a full collection would visit all the imports, and copy their pages
    logs.configure(settings.log_level)
    db = Database(settings)
    try:
        answer = work(db, *arguments)
    except (InputError, *FAULTS) as error:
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
