"""Run a reader of a binary format in a process of its own, under caps on memory and time.

Such readers are native code. A tiny file can make one ask for gigabytes, and a failed allocation
or a damaged file can abort the process.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from fscore.errors import InputError, LimitError
from fscore.tables.limits import MAX_RATIO, Limits

_SECONDS = 600
_PROGRAM = Path(__file__).with_name("isolated_readers.py")


def run_reader(
    reader: str, data: bytes, limits: Limits, damaged: str, **arguments: object
) -> bytes:
    """What a function of `isolated_readers.py` prints. `damaged` is the message if it fails."""
    # A cell takes at least 2 bytes in a real file, and about 120 in memory.
    memory = (256 << 20) + min(MAX_RATIO * len(data), 128 * limits.cells)
    command = [sys.executable, "-P", str(_PROGRAM), json.dumps([reader, memory, arguments])]
    alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread would count against the cap
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS, env=alone)
    except subprocess.TimeoutExpired:
        raise LimitError(
            "too_slow", f"The file takes over {_SECONDS} s to open. Save the table as CSV."
        ) from None
    if re.search(rb"MemoryError|memory allocation|allocate memory|limit exceeded", done.stderr):
        raise LimitError(
            "too_many_cells",
            f"The file exceeds the limit of {limits.cells:,} cells, or takes too much memory "
            "for its size. Delete any stray cells far from the table, or save the table as CSV.",
        )
    if done.returncode and re.search(
        rb"UnicodeDecodeError|encoding|character set",
        done.stderr.splitlines()[-1] if done.stderr else b"",
    ):
        raise InputError(
            "bad_encoding", "The file's text cannot be read. Set `encoding`, such as to cp1252."
        )
    if done.returncode:
        raise InputError("damaged_file", damaged)
    limits.check("decompressed_bytes", len(done.stdout))
    return done.stdout
