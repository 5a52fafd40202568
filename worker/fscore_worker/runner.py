"""Claim runs and compute them. Celery and the local pool both call `drain`."""

import logging
import time
from collections.abc import Callable
from typing import Any
from uuid import UUID

from fscore.errors import InputError
from fscore.jobs.plan import Plan
from fscore_store import logs
from fscore_store.errors import FAULTS, LeaseLostError
from fscore_store.queue import claims
from fscore_store.sql.database import Database, Row
from fscore_worker import plans
from fscore_worker.lease import RETRY_SECONDS, Lease

log = logging.getLogger("fscore.worker")


def drain(
    db: Database,
    stopping: Callable[[], bool],
    claim: Callable[[Database], claims.Claim | None] = claims.claim,
) -> None:
    """Work until there is nothing to claim. No table stays in memory afterwards."""
    last_plan: dict[UUID, Plan[Any]] = {}
    try:
        while not stopping() and (held := claim(db)):
            with Lease(db, held, stopping) as lease:
                for number in lease:
                    lease.end(_attempt(db, held.job, number, last_plan, lease))
    except Exception as error:
        logs.fault(log, "the worker cannot use the database", error)
        time.sleep(RETRY_SECONDS)


def _attempt(
    db: Database, job: Row, number: int, last_plan: dict[UUID, Plan[Any]], lease: Lease
) -> claims.Ending:
    try:
        if job.id not in last_plan:
            last_plan.clear()
            last_plan[job.id] = plans.build(db, job)
        if number == job.runs:
            return last_plan[job.id].combine(claims.outputs(db, job))
        return last_plan[job.id].run(number, lease.report, db.settings.threads)
    except LeaseLostError:
        return "handed back"
    except FAULTS:
        raise
    except InputError as error:
        return error
    except MemoryError:
        return InputError("out_of_memory", "A worker ran out of memory. Use fewer rows or columns.")
    except Exception as error:
        log.exception("run crashed", extra=lease.ids)
        cause = f"{type(error).__name__}: {str(error)[:500]}"
        return InputError("internal_error", f"A fault in fscore stopped the work. {cause}")
