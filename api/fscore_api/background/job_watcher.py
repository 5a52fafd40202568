"""One poll of the database on behalf of all the streams and waiting requests of a process."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple
from uuid import UUID

from fscore_store import logs
from fscore_store.errors import QuotaError
from fscore_store.resources import events
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database

log = logging.getLogger("fscore.api")

MIN_PAUSE_SECONDS = 0.015
MAX_PAUSE_SECONDS = 0.25

News = Literal["events", "ended", "closed", "none"]
"""`closed`: the job is deleted, the key is revoked, or the server is stopping."""


class _Interest(NamedTuple):
    job_id: UUID
    key_id: UUID | None
    after: int | None
    since: float


class JobWatcher:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: dict[asyncio.Future[News], _Interest] = {}
        self._arrival = asyncio.Event()
        self._closed = False
        self.open = Counter[UUID]()

    @contextmanager
    def place(self, caller: Caller) -> Iterator[None]:
        """Count an open stream or a waiting request against its project's limit."""
        if self.open[caller.project_id] >= (limit := self._db.settings.max_streams):
            raise QuotaError(
                "too_many_streams",
                f"This project has {limit} streams and waiting requests open. Close some.",
            )
        self.open[caller.project_id] += 1
        try:
            yield
        finally:
            self.open[caller.project_id] -= 1

    async def news(self, caller: Caller, job_id: UUID, after: int | None, seconds: float) -> News:
        """Wait until the job has events past `after`, if that is given, or else has ended."""
        if self._closed:
            return "closed"
        answer: asyncio.Future[News] = asyncio.get_running_loop().create_future()
        self._waiting[answer] = _Interest(job_id, caller.key_id, after, time.monotonic())
        self._arrival.set()
        try:
            await asyncio.wait([answer], timeout=seconds)
            return answer.result() if answer.done() else "none"
        finally:
            self._waiting.pop(answer, None)

    def close(self) -> None:
        self._closed = True
        for answer in list(self._waiting):
            self._tell(answer, "closed")

    async def run(self) -> None:
        while True:
            self._arrival.clear()
            if not self._waiting:
                await self._arrival.wait()
                continue
            # The pause grows with the wait, and so adds at most 1% to it.
            age = time.monotonic() - max(each.since for each in self._waiting.values())
            try:
                await self._poll()
            except Exception as error:
                logs.fault(log, "the watcher's poll failed", error)
                await asyncio.sleep(MAX_PAUSE_SECONDS)
            await asyncio.sleep(MIN_PAUSE_SECONDS)
            if (longer := min(age / 100, MAX_PAUSE_SECONDS) - MIN_PAUSE_SECONDS) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._arrival.wait(), longer)

    async def _poll(self) -> None:
        asked = dict(self._waiting)
        job_ids = {each.job_id for each in asked.values()}
        key_ids = {each.key_id for each in asked.values()}
        heads = await asyncio.to_thread(events.heads, self._db, job_ids, key_ids)
        for answer, interest in asked.items():
            head = heads.get((interest.job_id, interest.key_id))
            if head is None:
                self._tell(answer, "closed")
            elif interest.after is not None and head.last_event > interest.after:
                self._tell(answer, "events")
            elif head.finished_at:
                self._tell(answer, "ended")

    def _tell(self, answer: asyncio.Future[News], news: News) -> None:
        if self._waiting.pop(answer, None):
            answer.set_result(news)
