"""Turn what a user can fix into a message and an exit code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from rich.console import Console

from fscore.errors import InputError
from fscore_cli.client.connection import ServiceError, WorkError
from fscore_cli.terminal import plain

FAILED, BAD_INPUT, NO_SERVICE, INTERRUPTED = 1, 2, 3, 130
EXIT_CODES = (
    "Exit codes: 0 done, 1 the work failed or was cancelled on the server, 2 bad input, "
    "3 the server cannot be reached or refuses the key, 130 interrupted."
)
LOCAL_EXIT_CODES = "Exit codes: 0 done, 1 out of memory, 2 bad input, 130 interrupted."


@contextmanager
def exit_codes() -> Iterator[None]:
    """End the command on whatever a user can fix, with a message and no traceback."""
    try:
        yield
    except KeyboardInterrupt:
        _stop(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        raise  # click ends quietly
    except (InputError, OSError) as error:
        _stop(BAD_INPUT, f"Error: {error}")
    except MemoryError:
        _stop(FAILED, "Error: out of memory. Try fewer --threads.")
    except ServiceError as error:
        if isinstance(error, WorkError) or error.code == "not_found":
            _stop(FAILED, f"Error: {error}")
        _stop(BAD_INPUT if error.status in (400, 413, 422) else NO_SERVICE, f"Error: {error}")


def _stop(code: int, message: str) -> NoReturn:
    Console(stderr=True).print(plain(message), soft_wrap=True)
    sys.exit(code)
