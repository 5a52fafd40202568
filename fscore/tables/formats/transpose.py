"""Turn a matrix with a row for each variable into a table with a row for each sample."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fscore.errors import InputError
from fscore.tables.cells.grid import Grid, Texts, pick
from fscore.tables.formats.delimited import read_delimited
from fscore.tables.layout.cell_fit import is_datum, is_filled
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

_ROWS_SEEN, _COLUMNS_SEEN = 50, 30
_ANNOTATION = re.compile(
    r"(?i)[#\W_]*(|unnamed: 0|id(_ref)?|name|description|variable|chr(om)?|start|end|strand|length"
    r"|(hugo|entrez|ensembl|gene|probe|feature|transcript|symbol)(?!.*\d).*)"
)
_SERIES_TABLE = re.compile(rb'(?m)^"?!series_matrix_table_begin')


def transpose(grid: Grid) -> Grid:
    """The first column gives the names. Other columns that describe the variables are left out."""
    texts = _as_texts(grid)
    names = pick(texts.words, texts.codes[0])
    describes = _ANNOTATION.fullmatch(grid.names[0])
    if not describes and _share_of_data(names[:_ROWS_SEEN]) > 0.9:
        raise InputError(
            "no_header",
            f"transpose: the first column must hold the variables' names, but {grid.names[0]!r} "
            "holds numbers. If those are the names, call the column `variable`.",
        )
    width = len(grid.names)
    ends = sorted({*range(width)[1:_COLUMNS_SEEN], *range(1, width)[-_COLUMNS_SEEN:]})
    shares = {at: _share_of_data(pick(texts.words, texts.codes[at, -_ROWS_SEEN:])) for at in ends}
    usual = np.quantile([*shares.values()] or 0, 0.75)
    notes = [
        at
        for at in ends
        if shares[at] < usual - 0.5 or (grid.names[at] and _ANNOTATION.fullmatch(grid.names[at]))
    ]
    samples = np.setdiff1d(np.arange(1, width), notes)
    ids = pa.array([grid.names[at] for at in samples.tolist()], pa.large_string())
    codes = np.vstack(
        [len(texts.words) + np.arange(len(ids), dtype=np.int32), texts.codes[samples].T]
    )
    skipped = [
        f"Column {grid.names[at]!r} describes the variables, and is left out." for at in notes
    ]
    return Grid(
        ["sample" if describes else grid.names[0], *names],
        Texts(np.ascontiguousarray(codes), pa.concat_arrays([texts.words, ids])),
        grid.reading.model_copy(update={"skipped": grid.reading.skipped + skipped}),
    )


def is_series_matrix(text: bytes) -> bool:
    return text.startswith((b"!", b'"!')) and bool(_SERIES_TABLE.search(text))


def read_series_matrix(text: bytes, reading: Reading, limits: Limits) -> Grid:
    """A series matrix of GEO, with a row put in for each characteristic of its samples."""
    if not reading.transpose:
        raise InputError(
            "needs_transpose",
            "The file is a GEO series matrix, which has a row for each probe and a column for "
            "each sample. Set `transpose`.",
        )
    above = text[: next(_SERIES_TABLE.finditer(text)).start()].splitlines()
    how = reading.model_copy(update={"delimiter": "\t", "header_row": len(above) + 2})
    grid = read_delimited(text, how, limits)
    width, found = len(grid.names), _characteristics(above)
    limits.check_shape(width, len(found))
    rows = (
        [name, *(values.get(at, "") for at in range(1, width))] for name, values in found.items()
    )
    added = Texts.from_rows(rows, width, limits)
    codes = np.hstack([added.codes + len(grid.texts.words), grid.texts.codes])
    return replace(grid, texts=Texts(codes, pa.concat_arrays([grid.texts.words, added.words])))


def _characteristics(lines: list[bytes]) -> dict[str, dict[int, str]]:
    """Each `name: value` by sample. One line may hold different names, when a sample lacks one."""
    found: dict[str, dict[int, str]] = {}
    wanted = [line.decode() for line in lines if b"!Sample_characteristics" in line[:30]]
    # Older series tell their groups apart only by the samples' titles and sources.
    wanted = wanted or [
        line.decode() for line in lines if re.match(rb'"?!Sample_(title|source)', line)
    ]
    for line in wanted:
        tag, *cells = (cell.strip(' "') for cell in line.split("\t"))
        for at, cell in enumerate(cells, 1):
            name, colon, value = cell.partition(":")
            if not (colon and "characteristics" in tag):
                name, value = tag.removeprefix("!Sample_").removesuffix("_ch1"), cell
            elif tag.endswith("_ch2"):
                name += " ch2"
            if value := value.strip():
                values = found.setdefault(name.strip(), {})
                values[at] = f"{values[at]}; {value}" if at in values else value
    return found


def _as_texts(grid: Grid) -> Texts:
    """All the columns as text. Turned, a column of numbers is spread over every variable."""
    if grid.numbers is None:
        return grid.texts
    figures = pc.fill_null(
        pa.array(grid.numbers.ravel(), from_pandas=True).cast(pa.large_string()), ""
    )
    codes = np.empty((len(grid.names), grid.numbers.shape[1]), np.int32)
    codes[grid.untyped] = grid.texts.codes
    codes[grid.typed] = len(grid.texts.words) + np.arange(len(figures)).reshape(grid.numbers.shape)
    return Texts(codes, pa.concat_arrays([grid.texts.words, figures]))


def _share_of_data(cells: list[str]) -> float:
    filled = list(filter(is_filled, cells))
    return sum(map(is_datum, filled)) / len(filled) if filled else 1
