"""Read and store an uploaded table. Imports are local, to keep pandas out of the API."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from uuid import UUID

from fscore.errors import InputError
from fscore.tables.profile import ReadOptions
from fscore_api.helper_processes.pool import SharedFile
from fscore_store.errors import NotFoundError
from fscore_store.resources import datasets
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database
lazy from fscore.tables.reading import read_table, sheet_names


def store(
    db: Database, caller: Caller, file: SharedFile | UUID, name: str, options: ReadOptions
) -> UUID:
    """The same bytes and options give the same dataset, unless a release reads them otherwise.

    `file` is an upload, or the dataset whose file is to be read again.
    """
    original = (
        datasets.content(db, caller, file, "original") if isinstance(file, UUID) else file.read()
    )
    upload = hashlib.sha256(options.model_dump_json(exclude_none=True).encode())
    upload.update(original)
    fingerprint = f"{upload.hexdigest()} {version('fscore-service')}"
    dataset = datasets.reuse(db, caller, fingerprint)
    if dataset is None:
        table = read_table(original, options, db.settings.table_limits)
        for earlier in datasets.readings(db, caller, upload.hexdigest()):
            with suppress(InputError, NotFoundError):  # from a newer release, or just deleted
                if table.reads_as(datasets.table(db, caller, earlier.id)):
                    dataset = dataset or datasets.reuse(db, caller, earlier.fingerprint)
        dataset = dataset or datasets.add(
            db, caller, fingerprint, name, table.profile, original, table.dump(), options
        )
    id: UUID = dataset.id
    return id


def sheets(db: Database, caller: Caller, id: UUID) -> list[str]:
    if datasets.profile(db, caller, id).read.sheet is None:
        return []
    return sheet_names(datasets.content(db, caller, id, "original"), db.settings.table_limits)
