"""The program that `isolation.py` runs: a file on stdin, its cells on stdout. It imports little."""

import csv
import io
import json
import re
import shutil
import sys
import zipfile
from array import array
from contextlib import suppress
from datetime import datetime, timedelta
from math import nan

import python_calamine as calamine
lazy import pyreadstat

_UNSURE = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def cell_text(cell: object) -> str:
    """A typed cell as text that reads back as the same value under either decimal mark."""
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else str(cell)
        return f"{text}0" if _UNSURE.fullmatch(text) else text
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):
        return f"{cell_text(cell / timedelta(days=1))} days"
    return str(cell)


def sheets(data: bytes, wanted: str | None, cells: int) -> None:
    """Print the sheets' names. Then, for the wanted or the visible ones, a line each: the name,
    the cells as CSV, and the merged ranges."""
    try:
        _print_sheets(data, wanted, cells)
    except calamine.CalamineError:
        _print_sheets(_repack(data), wanted, cells)


def _print_sheets(data: bytes, wanted: str | None, cells: int) -> None:
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    found = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [each.name for each in found]
    if wanted is None:
        chosen = [each.name for each in found if each.visible == calamine.SheetVisibleEnum.Visible]
    else:
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        chosen = [wanted] if wanted in names else alike
    lines = [json.dumps(names)]
    for name in chosen:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        (last_row, _), (_, first) = sheet.end or (0, 0), sheet.start or (0, 0)
        # Rows are counted from the top of the sheet, but columns from the first one in use.
        merges = [(a + 1, min(c, last_row) + 1, b - first, d - first) for (a, b), (c, d) in merged]
        cells -= sheet.height * sheet.width
        # Sound ranges do not overlap, so they cover no more than the sheet.
        covered = sum(max(0, c - a) * min(d - b + 1, sheet.width) for a, c, b, d in merges)
        if cells < 0 or covered > (last_row + 1) * sheet.width + cells:
            raise MemoryError
        text = io.StringIO()
        # With no line breaks in cells, a line's number is that of its row.
        csv.writer(text).writerows(
            [cell_text(cell).replace("\n", " ").replace("\r", " ") for cell in row]
            for row in (sheet.iter_rows() if sheet.start else [])
        )
        lines.append(json.dumps([name, text.getvalue(), merges]))
    print(*lines, sep="\n")


def _repack(data: bytes) -> bytes:
    """Unlike Excel, calamine refuses a zip whose two lists of members differ, if only in a time."""
    sound = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(sound, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in dict.fromkeys(old.namelist()):
            with old.open(name) as source, new.open(name, "w") as copy:
                shutil.copyfileobj(source, copy)
    return sound.getvalue()


def variables(data: bytes, function: str, encoding: str | None, shape: list[int]) -> None:
    """Print a line on the variables of a statistics package's file, and then their numbers.

    A file that is past the limits on rows, columns and cells in `shape` gets only its size.
    """
    read = getattr(pyreadstat, function)
    how = {"encoding": encoding, "output_format": "dict", "disable_datetime_conversion": True}
    _, about = read(io.BytesIO(data), metadataonly=True, **how)
    rows, width = about.number_rows or 0, about.number_columns
    most = min(shape[0], shape[2] // max(1, width))
    columns = {}
    if rows <= most and width <= shape[1]:
        columns, about = read(io.BytesIO(data), row_limit=most + 1, **how)
        rows = len(next(iter(columns.values()), ()))
    described = [
        {
            "name": name,
            "type": (kind := about.readstat_variable_types[name]),
            "format": about.original_variable_types[name] or "",
            "labels": list(about.variable_value_labels.get(name, {}).items()),
            "texts": values if kind == "string" else None,
        }
        for name, values in columns.items()
    ]
    sys.stdout.buffer.write(json.dumps([rows, width, described]).encode() + b"\n")
    for name, values in columns.items():
        if about.readstat_variable_types[name] != "string":
            sys.stdout.buffer.write(array("d", [nan if x is None else x for x in values]))


def main(reader: str, memory: int, arguments: dict[str, object]) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower cap is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    globals()[reader](sys.stdin.buffer.read(), **arguments)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
