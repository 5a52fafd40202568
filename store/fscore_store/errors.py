"""What the store refuses, and why."""

from sqlalchemy import exc

from fscore.errors import InputError

UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
"""The database is away or busy, so the same call may work later."""


class NotFoundError(InputError):
    """No such thing in the caller's project."""

    @classmethod
    def of(cls, kind: str, id: object) -> "NotFoundError":
        return cls("not_found", f"This project has no {kind} with the id {id}.")


class ConflictError(InputError):
    """The work is not in a state that allows this."""


class QuotaError(InputError):
    """The project has too much in hand, so the same request may work later."""


class LeaseLostError(Exception):
    """The run is no longer this worker's: it was cancelled, deleted or taken over."""
