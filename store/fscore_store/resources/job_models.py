"""The model that is stored with a job's result, and erased with it.

Imports are lazy, because only a job without one needs scikit-learn.
"""

from uuid import UUID

import sqlalchemy as sa

from fscore.result import Result
from fscore_store.resources import datasets, jobs
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database
from fscore_store.sql.schema import results
lazy from fscore.jobs.job import MAX_STORED_MODEL_BYTES
lazy from fscore.jobs.released import refit_model
lazy from fscore.models.model import Model


def file(db: Database, caller: Caller, id: UUID) -> bytes:
    """The model of a job that was stored without one is fitted now, which takes long, and kept."""
    while (stored := jobs.stored_model(db, caller, id)) is None:
        fitted = _refit(db, caller, id).to_json()
        if len(fitted) > MAX_STORED_MODEL_BYTES:
            return fitted
        # Of two that fit it at once, both must go on with the same file.
        unset = sa.update(results).where(results.c.job_id == id, results.c.model.is_(None))
        with db.write(len(fitted)) as connection:
            connection.execute(unset.values(model=fitted))
    return stored


def _refit(db: Database, caller: Caller, id: UUID) -> Model:
    result = Result.model_validate_json(jobs.document(db, caller, "job", id))
    table = datasets.table(db, caller, jobs.get(db, caller, "job", id).dataset_id)
    holdout = result.provenance.spec.holdout
    second = holdout.dataset_id if holdout else None
    return refit_model(result, table, datasets.table(db, caller, UUID(second)) if second else None)
