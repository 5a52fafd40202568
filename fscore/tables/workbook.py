"""Read the one sheet of a workbook that holds the table."""

import io
import json
import re
import subprocess
import sys
import zipfile
from contextlib import suppress

from fscore.errors import InputError, LimitError
from fscore.tables import unpack_sheets
from fscore.tables.delimited import read_delimited
from fscore.tables.grid import Grid
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_SECONDS = 600


def read_workbook(data: bytes, reading: Reading, limits: Limits) -> Grid:
    names, sheets = _unpack(data, reading.sheet, limits)
    if reading.sheet is not None and reading.sheet not in names:
        raise InputError(
            "unknown_sheet", f"There is no sheet {reading.sheet!r}. The sheets are {names}."
        )
    grids: dict[str, Grid | InputError] = {}
    for name, text in sheets.items():
        try:
            grids[name] = read_delimited(text, reading.model_copy(update={"sheet": name}), limits)
        except LimitError:
            raise
        except InputError as error:
            grids[name] = InputError(error.code, f"Sheet {name!r}: {error}")
    plausible = _plausible(grids, sheets)
    if len(plausible) > 1:
        raise InputError(
            "several_sheets",
            f"Several sheets hold a table: {', '.join(map(repr, plausible))}. "
            "Set `sheet` to one of them.",
        )
    chosen = grids[plausible[0]] if plausible else InputError("no_rows", "No sheet holds a table.")
    if isinstance(chosen, InputError):
        raise chosen
    return chosen


def _plausible(grids: dict[str, Grid | InputError], sheets: dict[str, bytes]) -> list[str]:
    """The largest sheet, and those like it in size or in their columns; not notes or legends."""
    sizes = {
        name: sheets[name].count(b",") + sheets[name].count(b"\n")
        for name, grid in grids.items()
        if len(grids) == 1 or isinstance(grid, Grid) or grid.code != "no_rows"
    }
    columns = {name: set(grid.names) for name, grid in grids.items() if isinstance(grid, Grid)}
    if not sizes:
        return []
    largest = max(sizes, key=lambda name: (len(columns.get(name, "..")) > 1, sizes[name]))
    known = columns.get(largest, set())

    def rivals(name: str) -> bool:
        own = columns.get(name, set())
        return len(own & known) > len(own) / 2 or (
            len(own) > 1 and sizes[name] > sizes[largest] / 5
        )

    return [name for name in sizes if name == largest or rivals(name)]


def _unpack(data: bytes, sheet: str | None, limits: Limits) -> tuple[list[str], dict[str, bytes]]:
    """The names of all sheets, and the CSV text of the wanted one or of the visible ones."""
    members = []
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):  # xls, or damaged
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    limits.check("decompressed_bytes", sum(member.file_size for member in members))
    # A cell takes at least 2 bytes in a real file, and about 120 in memory.
    memory = (256 << 20) + min(200 * len(data), 128 * limits.cells)
    request = json.dumps([sheet, memory, limits.cells + limits.columns])
    command = [sys.executable, "-P", unpack_sheets.__file__, request]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise LimitError(
            "too_slow", f"The workbook takes over {_SECONDS} s to open. Save the sheet as CSV."
        ) from None
    if re.search(rb"MemoryError|memory allocation|limit exceeded", done.stderr):
        raise LimitError(
            "too_many_cells",
            f"The workbook is past the limit of {limits.cells:,} cells, or takes too much memory "
            "for its size. Delete any stray cells far from the table, or save the sheet as CSV.",
        )
    if done.returncode:
        raise InputError(
            "damaged_file",
            "The file is damaged, has a password, or is an archive and not a workbook. "
            "Unpack it, or save it again as xlsx or CSV without a password.",
        )
    limits.check("decompressed_bytes", len(done.stdout))
    names, *sheets = map(json.loads, done.stdout.splitlines())
    return names, {name: text.encode() for name, text in sheets}
