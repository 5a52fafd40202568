"""Close connections whose other end has stopped sending or reading.

Uvicorn times only the silence between two requests. A body that stalls gets a 408 in `bodies`.
"""

import asyncio
import socket
import struct
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from fscore_api.settings import HttpSettings

MAX_HEAD_BYTES = 2**16
MAX_PIPELINED = 100
UNSENT_BYTES = 2**17
TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)
"""Linux's number, for a Python that was built against old headers, as conda-forge's is."""
LOOKS = 10
"""For each stall time. Counting these, not the clock, blames no client for a pause of ours."""


class TimedProtocol(HttpToolsProtocol):
    def __init__(self, settings: HttpSettings, **uvicorn: Any) -> None:
        super().__init__(**uvicorn)
        self._pause = settings.stall_seconds / LOOKS
        self._between_requests = False
        self._head_bytes = self._unsent = 0
        self._looks_for_request = self._looks_for_reader = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # The kernel would otherwise take megabytes at a time, which hides a slow reader's progress.
        self._set_option(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES)
        self._timer = self.loop.call_later(self._pause, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def hang_up(self) -> None:
        """Reset the connection, which also drops what the kernel has not sent yet."""
        self._set_option(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.transport.abort()

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers exceed {MAX_HEAD_BYTES:,} bytes.")
        elif len(self.pipeline) > MAX_PIPELINED:
            self.hang_up()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["state"]["hang_up"] = self.hang_up
        if self._between_requests:
            self._between_requests, self._looks_for_request = False, 0

    def on_headers_complete(self) -> None:
        self._head_bytes = self._looks_for_request = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._between_requests, self._head_bytes = True, 0
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._looks_for_reader = 0
        super().resume_writing()

    def _look(self) -> None:
        self._timer = self.loop.call_later(self._pause, self._look)
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        self._looks_for_reader = self._looks_for_reader + 1 if 0 < before <= self._unsent else 0
        # A trickle does not reset this count: it needs no key, unlike a body that is being read.
        if not self._unsent and (self.cycle is None or self.cycle.response_complete):
            self._looks_for_request += 1
        allowed = self.timeout_keep_alive / self._pause if self._between_requests else LOOKS
        if self._looks_for_reader >= LOOKS:
            self.hang_up()
        elif self._looks_for_request > allowed:
            self.transport.close()

    def _set_option(self, level: int, option: int, value: int | bytes) -> None:
        with suppress(OSError):  # the client may be gone already
            if connection := self.transport.get_extra_info("socket"):
                connection.setsockopt(level, option, value)
