"""JSON logs that hold no cell value and no key.

The text of an exception or a warning may quote a cell, so only its type and place are written.
"""

import logging
import sys
import threading
import time
import traceback
import warnings
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from fscore_store.errors import FAULTS, StorageError

REPEAT_SECONDS = 30

_last_logged: dict[tuple[str, str], float] = {}


class _Formatter(JsonFormatter):
    def formatException(self, ei: Any) -> str:
        lines: list[str] = []
        error: BaseException | None = ei[1]
        while error is not None and len(lines) < 200:
            lines.append(type(error).__name__)
            frames = traceback.extract_tb(error.__traceback__)
            lines += [f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
            error = error.__cause__
        return "\n".join(lines)


def configure(level: str) -> None:
    """Send this process's logs and warnings to standard error, one JSON object a line."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            timestamp=True,
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("fscore").setLevel(level)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes the upload
    warnings.showwarning = _log_warning
    sys.excepthook = lambda _type, error, _stack: logging.critical("crash", exc_info=error)
    threading.excepthook = lambda crash: logging.critical("crash", exc_info=crash.exc_value)


def fault(log: logging.Logger, message: str, error: Exception, **ids: object) -> None:
    """Log a failure that is met again and again, with its cause, once in `REPEAT_SECONDS`."""
    cause = str(error) if isinstance(error, FAULTS) else type(error).__name__
    if time.monotonic() - _last_logged.get((message, cause), -REPEAT_SECONDS) < REPEAT_SECONDS:
        return
    _last_logged[message, cause] = time.monotonic()
    if isinstance(error, StorageError):
        log.error(message, extra=ids | {"code": error.code, "cause": cause})
    elif isinstance(error, FAULTS):
        log.warning(message, extra=ids | {"code": "unavailable", "cause": cause})
    else:
        log.error(message, exc_info=error, extra=ids)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    logging.getLogger("py.warnings").warning("%s at %s:%d", category.__name__, filename, lineno)
