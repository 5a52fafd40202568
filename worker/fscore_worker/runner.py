"""Claim runs, compute them and record them. Celery and the embedded pool both call `drain`."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from fscore.errors import InputError
from fscore.plan import Outcome, Plan
from fscore_store import queue
from fscore_store.database import Database
from fscore_store.errors import UNAVAILABLE, LeaseLostError
from fscore_worker import plans
from fscore_worker.lease import Lease

log = logging.getLogger("fscore.worker")

RETRY_SECONDS = 0.5


def drain(db: Database, stopping: Callable[[], bool]) -> None:
    """Work until nothing is queued. No table stays in memory afterwards."""
    last_plan: dict[UUID, Plan[Any]] = {}
    try:
        while not stopping() and (claim := queue.claim(db)):
            _execute(db, claim, last_plan, stopping)
    except UNAVAILABLE:
        log.warning("the database is unavailable")
        time.sleep(RETRY_SECONDS)
    except Exception:
        log.exception("a run could not be recorded")
        time.sleep(RETRY_SECONDS)


def _execute(
    db: Database, claim: queue.Claim, last_plan: dict[UUID, Plan[Any]], stopping: Callable[[], bool]
) -> None:
    lease, started = Lease(db, claim, stopping), time.perf_counter()
    log.info("run started", extra=lease.ids)
    try:
        with lease:
            product = _attempt(db, claim, last_plan, lease)
        seconds = time.perf_counter() - started
        if isinstance(product, InputError):
            _insist(lambda: queue.fail(db, claim, lease.points, lease.sent, product), stopping)
            log.info("run failed", extra=lease.ids | {"code": product.code})
        else:
            _insist(
                lambda: queue.finish(db, claim, lease.points, lease.sent, product, seconds),
                stopping,
            )
            log.info("run finished", extra=lease.ids | {"seconds": round(seconds, 4)})
    except LeaseLostError:
        log.info("run stopped", extra=lease.ids)
    except (SystemExit, *UNAVAILABLE):
        with suppress(LeaseLostError):
            _insist(lambda: queue.hand_back(db, claim), stopping)
        raise


def _attempt(
    db: Database, claim: queue.Claim, last_plan: dict[UUID, Plan[Any]], lease: Lease
) -> bytes | Outcome[Any] | InputError:
    """What the run gives, or the reason why its job must fail."""
    try:
        if claim.job.id not in last_plan:
            last_plan.clear()
            last_plan[claim.job.id] = plans.build(db, claim.job)
        plan = last_plan[claim.job.id]
        if claim.combines:
            return plan.combine(queue.outputs(db, claim))
        return plan.run(claim.number, lease.report, db.settings.threads)
    except (LeaseLostError, *UNAVAILABLE):
        raise
    except InputError as error:
        return error
    except MemoryError:
        return InputError("out_of_memory", "A worker ran out of memory. Use fewer rows or columns.")
    except Exception as error:
        log.exception("run crashed", extra=lease.ids)
        cause = f"{type(error).__name__}: {str(error)[:500]}"
        return InputError("internal_error", f"A fault in fscore stopped the work. {cause}")


def _insist(write: Callable[[], None], stopping: Callable[[], bool]) -> None:
    """Repeat a write until the database is back. The fence makes a repeat harmless."""
    while True:
        try:
            return write()
        except UNAVAILABLE:
            if stopping():
                raise
            time.sleep(RETRY_SECONDS)
