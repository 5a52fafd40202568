"""Unpack a gzip or zip file, and refuse one that is past the limits before it is held."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np

from fscore.errors import InputError, LimitError
from fscore.tables.layout.records import RECORD_BYTES, find_delimiter, skip
from fscore.tables.limits import Limits

ZIP = b"PK\x03\x04"

_CHUNK, _SMALL_CHUNKS, _LONG_LINE = 1 << 20, 32, 1 << 16
_WORKBOOK_PART = re.compile(r"(?i)/?(\[content_types\]\.xml|xl[/\\]workbook\..*|mimetype)")
_NO_TABLE = re.compile(
    r"(?i)/$|(^|/)([._]|readme|licen[cs]e)|\.(pdf|docx?|rtf|md|html?|json|xml|names|png|jpe?g)$"
)
_QUOTED = re.compile(rb'"(?<![^,;|\s]")[^"]*+(?:""[^"]*+)*+"')
_OPEN = re.compile(rb'"(?<![^,;|\s]")')
_BLANK = b" \t,;|"

Opener = Callable[[], IO[bytes] | gzip.GzipFile]


def unpack(
    data: bytes, limits: Limits, transposed: bool, is_text: Callable[[bytes], bool]
) -> bytes:
    """The file in a gzip, in a zip or in both. Any other file, a workbook too, stays as it is."""
    packed = len(data)
    try:
        for opener in (_gzip, _zip, _gzip):
            if open_file := opener(data, limits):
                data = _read(open_file, packed, limits, transposed, is_text)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            "damaged_file", "The file is damaged, cut short, or has a password."
        ) from error
    return data


def _gzip(data: bytes, _: Limits) -> Opener | None:
    return (lambda: gzip.open(io.BytesIO(data))) if data.startswith(b"\x1f\x8b") else None


def _zip(data: bytes, limits: Limits) -> Opener | None:
    if not data.startswith(ZIP):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(map(_WORKBOOK_PART.fullmatch, archive.namelist())):
        limits.check("decompressed_bytes", sum(member.file_size for member in archive.filelist))
        return None
    tables = [
        member
        for member in archive.filelist
        if not _NO_TABLE.search(member.filename.removeprefix("./"))
    ]
    if len(tables) != 1:
        names = [member.filename for member in tables or archive.filelist][:10]
        raise InputError(
            "several_files" if tables else "unknown_format",
            f"The zip file must hold one table, but it has {names}. Unpack it, and give one file.",
        )
    # zipfile puts no bound on what one step of the other methods unpacks to.
    if tables[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("unknown_format", "The zip file is not packed with Deflate. Unpack it.")
    return partial(archive.open, tables[0])


def _read(
    open_file: Opener,
    packed: int,
    limits: Limits,
    transposed: bool,
    is_text: Callable[[bytes], bool],
) -> bytes:
    def chunks() -> Iterator[bytes]:
        size = 0
        with open_file() as file:
            while chunk := file.read(_CHUNK):
                limits.check_unpacked(size := size + len(chunk), packed)
                yield chunk

    stream = chunks()
    first = list(islice(stream, _SMALL_CHUNKS))
    if len(first) < _SMALL_CHUNKS:
        return b"".join(first)
    if is_text(first[0]):
        _measure(chain(first, stream), limits, "columns" if transposed else "rows")
    deque(stream, maxlen=0)  # for its size
    whole = io.BytesIO()
    whole.writelines(chunks())
    return whole.getvalue()


def _measure(chunks: Iterator[bytes], limits: Limits, rows_limit: str) -> None:
    """Count the rows and cells of a text, in any encoding, without keeping it."""
    delimiter, rest = b"", b""
    lines, rows, cells = 0, -1, 0
    for chunk in chunks:
        text = rest + (chunk.replace(b"\0", b"") or chunk)
        if not delimiter:
            sample = text.decode("latin-1").encode()
            delimiter = find_delimiter(sample, skip(sample, 0), limits).encode()
            cells = -max(line.count(delimiter) + 1 for line in text.splitlines()[:100])  # a header
        # A cell that is still open at the end of the chunk waits for the next, as does its line.
        text = _QUOTED.sub(b"x", text) if b'"' in text else text
        opened = _OPEN.search(text) if b'"' in text else None
        end = max(text.rfind(mark, 0, opened.start() if opened else None) for mark in b"\r\n") + 1
        text, rest = text[:end], text[end:]
        if len(rest) > RECORD_BYTES:
            raise LimitError(
                "too_many_columns", f"A line exceeds the limit of {RECORD_BYTES:,} bytes."
            )
        filled = len(text.translate(None, _BLANK).split())
        octets = np.frombuffer(text, np.uint8)
        *ends, marks = (int(np.count_nonzero(octets == mark)) for mark in b"\r\n" + delimiter)
        lines += max(ends)
        for line in text.splitlines() if 0 < filled < len(text) / _LONG_LINE else ():
            limits.check("columns", line.count(delimiter) + 1)
            if max(map(len, line.split(delimiter))) > csv.field_size_limit():
                raise LimitError(
                    "too_long",
                    f"A cell exceeds the limit of {csv.field_size_limit():,} characters.",
                )
        rows, cells = rows + filled, cells + filled + marks
        limits.check(rows_limit, rows)
        limits.check("rows", lines // 2 - _CHUNK)  # blank lines take time too
        if filled:  # Rows of bare separators count only if a row follows them.
            limits.check("cells", cells)
