"""Write CSV in which no text becomes a spreadsheet formula."""

import re

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_NEGATIVE = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?%?")


def write_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8, without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = frame.set_axis([_as_text(name) for name in frame.columns], axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufM":
            column = frame.iloc[:, position].astype(object)
            safe.isetitem(position, column.map(_as_text, na_action="ignore").to_numpy())
    # With both characters in the line end, a cell that holds either one is quoted.
    return safe.to_csv(index=False, lineterminator="\r\n").encode(errors="replace")


def _as_text(cell: object) -> str:
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text
