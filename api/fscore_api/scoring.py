"""Score rows at once: a few in this process, with a cached model, and many in a helper process."""

from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache, TTLCache
from fastapi.concurrency import run_in_threadpool

from fscore_api.disclosure import REPEAT_SECONDS
from fscore_api.helper_processes import model_files
from fscore_api.helper_processes.pool import HelperPool
from fscore_api.http import bodies
from fscore_api.http.throttle import Slot
from fscore_api.schemas import ScoreRequest
from fscore_store.errors import NotFoundError
from fscore_store.resources import audit, models
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database
lazy from fscore.models.model import Model

SMALL_BODY_BYTES = 2**15
SMALL_CELLS = 1000
"""Rows times the model's columns. More would keep the interpreter from the event loop."""
CACHE_BYTES = 2**29


class _Cached(NamedTuple):
    model: "Model"  # noqa: UP037 (a named tuple evaluates its annotations, which would import it)
    memory: int


class ModelScorer:
    """Only the event loop touches the caches.

    Every request asks the database for its model, which another process may have deleted.
    """

    def __init__(self, db: Database, helpers: HelperPool) -> None:
        self._db, self._helpers = db, helpers
        self._models = LRUCache[tuple[UUID, UUID], _Cached](CACHE_BYTES, lambda it: it.memory)
        # The trail cannot be pruned, so a key that scores all day is entered only now and then.
        self._audited: TTLCache[tuple[UUID | None, UUID], bool] = TTLCache(2**16, REPEAT_SECONDS)

    async def score(self, caller: Caller, id: UUID, body: bytes, slot: Slot) -> bytes:
        """`Scores` as JSON, for a `ScoreRequest`. `slot` is held only for work in this process."""
        try:
            await slot.take()
            model = await self._model(caller, id) if len(body) <= SMALL_BODY_BYTES else None
            audited = (caller.key_id, id) in self._audited
            answer = await run_in_threadpool(self._score_here, caller, id, body, model, audited)
            if not audited:
                self._audited[caller.key_id, id] = True
        except NotFoundError:
            self.forget(caller, id)
            raise
        finally:
            slot.leave()
        return answer or await self._helpers.run(model_files.score, caller, id, body)

    def forget(self, caller: Caller, id: UUID) -> None:
        self._models.pop((caller.project_id, id), None)

    async def _model(self, caller: Caller, id: UUID) -> Model | None:
        """None for one that is too large to cache."""
        if cached := self._models.get((caller.project_id, id)):
            return cached.model
        memory = _memory(await run_in_threadpool(models.size, self._db, caller, id))
        if memory > CACHE_BYTES:
            return None
        model = await self._helpers.run(model_files.load, caller, id)
        self._models[caller.project_id, id] = _Cached(model, memory)
        return model

    def _score_here(
        self, caller: Caller, id: UUID, body: bytes, model: Model | None, audited: bool
    ) -> bytes | None:
        """None if a helper must do it. It is one call, because a change of thread is slow."""
        models.size(self._db, caller, id)  # refuses a model that is gone
        answer = None
        if model:
            request = bodies.validate(ScoreRequest, body)
            if len(request.rows) <= model_files.rows_within(SMALL_CELLS, model):
                answer = model_files.score_with(model, request, self._db.settings.max_score_rows)
        if not audited:
            audit.record_access(self._db, caller, "score", "model", id)
        return answer


def _memory(file_bytes: int) -> int:
    """A generous guess at what a parsed model needs. A forest takes about twice its file."""
    return 4 * file_bytes + 2**20
