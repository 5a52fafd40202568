"""Refusals that a user can act on."""

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The table or the spec cannot be used. The message names the cause and the remedy.

    Messages may quote cell values, so they go to the caller and never to a log.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class LimitError(InputError):
    """The input exceeds a stated limit of size."""


class SheetError(InputError):
    """A workbook can be read once one of its `sheets` is named."""

    def __init__(self, code: str, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(code, message)
        self.sheets = sheets


class ScoringWarning(UserWarning):
    """Something about new rows that makes their risks doubtful, or leaves them without one."""


def listing(names: Iterable[str], most: int = 10) -> str:
    """Quote names for a message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
