"""Read the one sheet of a workbook that holds the table."""

import json

from fscore.errors import InputError, LimitError, SheetError
from fscore.tables.cells.grid import Grid, pick
from fscore.tables.formats.delimited import read_delimited
from fscore.tables.formats.isolation import run_reader
from fscore.tables.layout.cell_fit import holds_data
from fscore.tables.layout.expected import Expected
from fscore.tables.levels import fold
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_DAMAGED = (
    "The file is damaged, has a password, or is not a workbook. "
    "Save it again as xlsx or CSV without a password."
)


def list_sheets(data: bytes, limits: Limits) -> list[str]:
    # No sheet has an empty name, so none is read.
    printed = run_reader("sheets", data, limits, _DAMAGED, wanted="", cells=0)
    names: list[str] = json.loads(printed.splitlines()[0])
    return names


def read_workbook(data: bytes, reading: Reading, limits: Limits, expected: Expected | None) -> Grid:
    cells = limits.cells + limits.columns
    printed = run_reader("sheets", data, limits, _DAMAGED, wanted=reading.sheet, cells=cells)
    names, *found = map(json.loads, printed.splitlines())
    if reading.sheet is not None and not found:
        raise SheetError(
            "unknown_sheet", f"There is no sheet {reading.sheet!r}. The sheets are {names}.", names
        )
    sheets = {name: text.encode() for name, text, _ in found}
    grids: dict[str, Grid | InputError] = {}
    for name, _, merges in found:
        try:
            how = reading.model_copy(update={"sheet": name})
            grids[name] = read_delimited(sheets[name], how, limits, merges, expected)
        except LimitError:
            raise
        except InputError as error:
            grids[name] = InputError(error.code, f"Sheet {name!r}: {error}")
    complete = [
        name
        for name, grid in grids.items()
        if expected and isinstance(grid, Grid) and not expected.lacking(grid.names)
    ]
    plausible = complete or _plausible(grids, sheets)
    if len(plausible) > 1:
        raise SheetError(
            "several_sheets",
            f"Several sheets hold a table: {', '.join(map(repr, plausible))}. "
            "Set `sheet` to one of them.",
            plausible,
        )
    chosen = grids[plausible[0]] if plausible else InputError("no_rows", "No sheet holds a table.")
    if isinstance(chosen, InputError):
        raise chosen
    return chosen


def _plausible(grids: dict[str, Grid | InputError], sheets: dict[str, bytes]) -> list[str]:
    """The largest sheet, those like it in size or in their columns, and any other real table."""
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
        own, grid = columns.get(name, set()), grids[name]
        if isinstance(grid, Grid) and _holds_records(grid, known):
            return True
        return len(own & known) > len(own) / 2 or (
            len(own) > 1 and sizes[name] > sizes[largest] / 5
        )

    return [name for name in sizes if name == largest or rivals(name)]


def _holds_records(grid: Grid, known: set[str]) -> bool:
    """Whether a sheet is more than a short list of codes, or a legend of the `known` columns."""
    columns, rows = grid.texts.codes.shape
    firsts = [pick(grid.texts.words, codes[:100]) for codes in grid.texts.codes[:20]]
    names = set(map(fold, known))
    if any(
        len(names & set(map(fold, cells))) > min(len(names), len(set(cells))) / 2
        for cells in firsts
    ):
        return False
    valued = sum(map(holds_data, firsts))
    return (rows >= 3 and valued >= 2) or (rows >= 10 and columns > 2)
