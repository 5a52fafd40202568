"""Refusals that a user can act on."""


class InputError(ValueError):
    """The table or the spec cannot be used. The message names the cause and the mend.

    Messages may quote cell values, so they go to the caller and never to a log.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class LimitError(InputError):
    """The input is past a stated limit of size."""
