"""A program that turns a workbook's sheets into CSV text, under a cap on memory.

Calamine holds a sheet as a full rectangle, so two far-apart cells in a tiny file can ask for
gigabytes, and a failed allocation aborts the process. Hence a process of its own, which
imports little.
"""

import csv
import io
import json
import re
import sys
from contextlib import suppress
from datetime import datetime, timedelta

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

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
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def main(wanted: str | None, memory: int, cells: int) -> None:
    """Read the workbook on stdin. Print the sheets' names, then a line for each sheet read."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower cap is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    print(json.dumps([sheet.name for sheet in sheets]))
    for about in sheets:
        if about.name == wanted or (wanted is None and about.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            cells -= sheet.height * sheet.width
            if cells < 0:
                raise MemoryError
            text = io.StringIO()
            # With no line breaks in cells, a line's number is that of its row.
            csv.writer(text).writerows(
                [cell_text(cell).replace("\n", " ").replace("\r", " ") for cell in row]
                for row in (sheet.iter_rows() if sheet.start else [])
            )
            print(json.dumps([about.name, text.getvalue()]))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
