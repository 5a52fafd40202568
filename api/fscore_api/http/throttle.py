"""Let only a few of a project's requests to one route do their work at once.

That bounds the answers that are whole in memory, and the helpers that one project can occupy.
"""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from fscore_store.errors import UNAVAILABLE


class _Lane:
    def __init__(self, width: int) -> None:
        self.places = asyncio.Semaphore(width)
        self.outage: Exception | None = None


class Slot:
    def __init__(self, lane: _Lane) -> None:
        self._lane, self._held = lane, False

    async def take(self) -> None:
        earlier = self._lane.outage
        await self._lane.places.acquire()
        self._held = True
        # Or each request in the line would wait out the database's time-out, one after another.
        if (outage := self._lane.outage) and outage is not earlier:
            raise outage.with_traceback(None)

    def leave(self) -> None:
        if self._held:
            self._held = False
            self._lane.places.release()


class Throttle:
    def __init__(self) -> None:
        self._lanes = WeakValueDictionary[Hashable, _Lane]()

    @asynccontextmanager
    async def take(self, name: Hashable, width: int) -> AsyncIterator[Slot]:
        slot = Slot(lane := self._lanes.setdefault(name, _Lane(width)))
        try:
            await slot.take()
            yield slot
        except UNAVAILABLE as error:
            lane.outage = error
            raise
        finally:
            slot.leave()
