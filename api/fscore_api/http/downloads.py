"""Send a large answer from a temporary file, and only while its reader may still have it."""

import asyncio
import io
import logging
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from typing import IO
from uuid import UUID

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from fscore_api.http.request_log import subject
from fscore_api.problems import Refusal
from fscore_store.errors import FAULTS, QuotaError
from fscore_store.resources import keys
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database

log = logging.getLogger("fscore.api")

PIECE_BYTES = 2**18
RECHECK_SECONDS = 1
MAX_UNSPOOLED_BYTES = 2**24
"""Enough for any status or list, by which users find what to delete from a full disk."""


class Downloads:
    def __init__(self, db: Database, limit: int) -> None:
        self.db, self._limit = db, limit
        self.open = Counter[UUID]()

    async def pace(self, request: Request, response: Response) -> Response:
        """The response to send in place of this one."""
        if len(getattr(response, "body", b"")) <= PIECE_BYTES:
            return response
        caller: Caller = request.state.caller
        # Any other method has had its effect by now, and its caller must learn that.
        if request.method == "GET" and self.open[caller.project_id] >= self._limit:
            raise QuotaError(
                "too_many_downloads",
                f"This project has {self._limit} large answers that are still being read. "
                "Finish or close some.",
            )
        self.open[caller.project_id] += 1
        try:
            file = await run_in_threadpool(_spool, response.body)
        except BaseException:
            self.open[caller.project_id] -= 1
            raise
        return _Download(self, response, file, caller, subject(request.scope))


def _spool(body: bytes | memoryview) -> IO[bytes]:
    try:
        with ExitStack() as unless_written:
            file = unless_written.enter_context(tempfile.TemporaryFile())
            file.write(body)
            file.seek(0)
            unless_written.pop_all()
            return file
    except OSError as error:
        cause = f"The server's temporary folder cannot take an answer: {error.strerror}."
        log.error(cause)
        if len(body) <= MAX_UNSPOOLED_BYTES:
            return io.BytesIO(body)
        advice = "Free it, or point TMPDIR at a larger one."
        raise Refusal(507, "temporary_folder_full", f"{cause} {advice}") from None


class _Download(Response):
    """It keeps its `Content-Length`, by which a reader knows when it was cut short."""

    def __init__(
        self, owner: Downloads, whole: Response, file: IO[bytes], caller: Caller, id: UUID | None
    ) -> None:
        super().__init__(status_code=whole.status_code, headers=whole.headers)
        self.headers["X-Accel-Buffering"] = "no"  # or nginx would go on from a copy of its own
        self._owner, self._file, self._caller, self._id = owner, file, caller, id

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self._send(send))
        leaving = asyncio.create_task(_disconnection(receive))
        tasks, first = (sending, leaving), asyncio.FIRST_COMPLETED
        try:
            while not (await asyncio.wait(tasks, timeout=RECHECK_SECONDS, return_when=first))[0]:
                if not await run_in_threadpool(self._allowed):
                    break
            if not leaving.done() and not (sending.done() and sending.result()):
                log.info("answer cut short", extra={"request_id": self._caller.request_id})
                scope["state"]["hang_up"]()
                await asyncio.sleep(0)  # for uvicorn to learn of it
        finally:
            for task in tasks:
                task.cancel()
            self._owner.open[self._caller.project_id] -= 1
            self._file.close()

    async def _send(self, send: Send) -> bool:
        """Whether all was sent."""
        status, headers = self.status_code, self.raw_headers
        await send({"type": "http.response.start", "status": status, "headers": headers})
        more = {"type": "http.response.body", "more_body": True}
        while piece := await run_in_threadpool(self._next_piece):
            await send(more | {"body": piece})
            await send(more)  # waits for the reader, so that the next check is a fresh one
        if piece is not None:
            await send(more | {"more_body": False})
        return piece is not None

    def _next_piece(self) -> bytes | None:
        piece = self._file.read(PIECE_BYTES)
        return piece if not piece or self._allowed() else None

    def _allowed(self) -> bool:
        with suppress(*FAULTS):
            return keys.may_still_read(self._owner.db, self._caller, self._id)
        return False


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
