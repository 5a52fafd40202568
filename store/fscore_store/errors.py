"""What the store refuses or cannot do, and why."""

import errno

from sqlalchemy import exc

from fscore.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StorageError(Exception):
    """A fault that lasts until an operator fixes it. Its message quotes no data, and is logged."""

    code = "database_fault"


class DiskFullError(StorageError):
    """The database has no room to write."""

    code = "disk_full"

    def __str__(self) -> str:
        return "The database's disk is full. Delete datasets or jobs, or give it more space."


class TemporaryFolderError(StorageError):
    """The folder that holds uploads and downloads has no room."""

    code = "temporary_folder_full"

    def __str__(self) -> str:
        return "The server's temporary folder is full. Free it, or point TMPDIR at a larger one."


class UnavailableError(Exception):
    """The database is away or busy. The message says which, and quotes no data."""


UNAVAILABLE = (UnavailableError, exc.TimeoutError)
"""The same call may work later, with nobody's help."""

FAULTS = (StorageError, *UNAVAILABLE)
"""Every failure that is the database's, and neither the request's nor fscore's."""


class NotFoundError(InputError):
    """No such thing in the caller's project."""

    @classmethod
    def of(cls, kind: str, id: object) -> NotFoundError:
        return cls("not_found", f"This project has no {kind} with the id {id}.")


class ConflictError(InputError):
    """The work is not in a state that allows this."""


class QuotaError(InputError):
    """The project has too much in hand, so the same request may work later."""


class LeaseLostError(Exception):
    """The run is no longer this worker's: it was cancelled, deleted or taken over."""
