"""Whatever a caller gives as a table, as bytes or a DataFrame."""

import io
import os
from pathlib import Path
from typing import IO, Any, Protocol

import pandas as pd

from fscore.errors import InputError
from fscore.tables.formats.frames import arrow_frame
from fscore.tables.limits import Limits


class ArrowStream(Protocol):
    """A table of Arrow, polars or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = bytes | str | os.PathLike[str] | IO[bytes] | IO[str] | pd.DataFrame | ArrowStream


def is_source(given: object) -> bool:
    if isinstance(given, bytes | bytearray | memoryview | str | os.PathLike):
        return True
    return hasattr(given, "__arrow_c_stream__") or hasattr(given, "read")


def load(source: Any, limits: Limits) -> bytes | pd.DataFrame:
    """A file object is read from where it stands, and is left open. Its text becomes UTF-8."""
    if isinstance(source, pd.DataFrame | bytes):
        return source
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "__arrow_c_stream__"):
        return arrow_frame(source)
    try:
        if isinstance(source, str | os.PathLike):
            limits.check("bytes", Path(source).stat().st_size)
            return Path(source).read_bytes()
        if hasattr(source, "read"):
            whole = io.BytesIO()
            while part := source.read(1 << 20):
                whole.write(part.encode() if isinstance(part, str) else part)
                limits.check("bytes", whole.tell())
            return whole.getvalue()
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as error:
        raise InputError("unreadable_file", f"Cannot read the file: {error}.") from error
    raise InputError(
        "not_a_table",
        f"A table cannot be read from a {type(source).__name__}. Give a path, bytes, an open file, "
        "or a table of pandas, polars or Arrow.",
    )
