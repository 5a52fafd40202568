"""Write CSV in which no text becomes a spreadsheet formula, and read that text back."""

import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fscore.tables.cells.grid import Grid, Texts

_SIGNS = "-+=@\uff0b\uff0d\uff1d\uff20"
_FORMULA = re.compile(rf"[\t\r\n]|\s*[{_SIGNS}]")
_NEGATIVE = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?%?")
# A cell that also ends in an apostrophe is quoted, as Weka quotes, and not guarded.
_GUARDED = re.compile(rf"(?s)^'('*[{_SIGNS}](?:.*[^'])?)$")


def write_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the byte-order mark that Excel needs, and without the index.

    Text that a spreadsheet would run gets a leading apostrophe.
    """
    safe = frame.set_axis([_as_text(name) for name in frame.columns], axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufM":
            column = frame.iloc[:, position].astype(object)
            safe.isetitem(position, column.map(_as_text, na_action="ignore").to_numpy())
    # With both characters in the line end, a cell that holds either one is quoted.
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", errors="replace")


def unguard(grid: Grid) -> Grid:
    """The grid without the apostrophes that `write_csv` adds."""

    def bare(words: pa.Array) -> pa.Array:
        guarded = pc.any(pc.starts_with(words, "'")).as_py()
        return pc.replace_substring_regex(words, _GUARDED.pattern, r"\1") if guarded else words

    names = list(map(unguard_word, grid.names))
    return replace(grid, names=names, texts=Texts(grid.texts.codes, bare(grid.texts.words)))


def unguard_word(word: str) -> str:
    return _GUARDED.sub(r"\1", word) if word[:1] == "'" else word


def _as_text(cell: object) -> str:
    text = str(cell)
    risky = _FORMULA.match(text) and not _NEGATIVE.fullmatch(text)
    return f"'{text}" if risky or _GUARDED.match(text) else text
