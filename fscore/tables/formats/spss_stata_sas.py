"""Read the files of SPSS, Stata and SAS, with their value labels and dates."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fscore.arrays import Floats
from fscore.tables.cells.dates import EPOCHS
from fscore.tables.cells.grid import Grid
from fscore.tables.formats.frames import read_frame
from fscore.tables.formats.isolation import run_reader
from fscore.tables.levels import spell_number
from fscore.tables.limits import Limits
from fscore.tables.profile import Reading

SIGNATURES = {
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xpt": rb"HEADER RECORD\*{7}LIB",
}

# The display format is all that marks a date or a time. The first pattern that matches decides.
_SAS = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|(IS|E|B)8601D[TNZX]": "seconds from 1960",
    r"DATE|DDMMYY|MMDDYY|YYMM|YYMON|MMYY|MONYY|WEEKDAT|WORDDAT|JULIAN|NLDATE|EURDF(D[DE]|MY|W)"
    r"|(IS|E|B)8601DA": "days from 1960",
    r"TIME|HHMM|MMSS|TOD|(IS|E|B)8601TM": "time",
}
_CLOCKS = {
    "sav": {r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": "seconds from 1582", r"[DM]?TIME": "time"},
    "dta": {r"%-?t[cC]": "milliseconds from 1960", r"%-?t?d": "days from 1960"},
    "sas7bdat": _SAS,
    "xpt": _SAS,
}


def read_package(data: bytes, reading: Reading, limits: Limits) -> Grid:
    """Values that the file declares to be missing arrive as gaps."""
    printed = run_reader(
        "variables",
        data,
        limits,
        f"The {reading.format} file is damaged or has a password. Save it again, or as CSV.",
        function="read_xport" if reading.format == "xpt" else f"read_{reading.format}",
        encoding=reading.encoding,
        shape=[limits.rows, limits.columns, limits.cells],
    )
    end = printed.index(b"\n")
    rows, width, variables = json.loads(printed[:end])
    limits.check_shape(rows, width)
    numbers = iter(np.frombuffer(printed, offset=end + 1).reshape(-1, rows or 1))
    columns, labelled = {}, set()
    for at, variable in enumerate(variables if rows else []):
        texts = variable["texts"]
        values = pd.Series(
            _numbers(next(numbers), variable, reading.format) if texts is None else texts
        )
        if (labels := _labels(values, dict(variable["labels"]))) is not None:
            values = values.map(labels)
            labelled.add(at)
        columns[variable["name"]] = values
    return replace(
        read_frame(pd.DataFrame(columns), reading, limits), categorical=frozenset(labelled)
    )


def _numbers(values: Floats, variable: dict[str, Any], package: str) -> Any:
    """The values as measurements, dates, times of day or durations."""
    clocks = _CLOCKS[package].items()
    clock = next(
        (clock for pattern, clock in clocks if re.match(pattern, variable["format"])), None
    )
    if clock is None or (np.abs(values) > 1e15).any():
        if variable["type"] != "float":
            return values
        return values.astype(np.float32).astype(str).astype(float)  # 2.19, and not 2.19000005722
    first, per_day = EPOCHS.get(clock, ("1960-01-01", 86_400))
    seconds = np.floor(values * 86_400 / per_day).clip(-6e10, 2.7e11).astype("timedelta64[s]")
    if clock == "time" and ((values < 0) | (values >= 86_400)).any():
        return seconds
    moments = pd.Series(np.datetime64(first) + seconds)
    return moments.dt.strftime("%H:%M:%S") if clock == "time" else moments


def _labels(values: pd.Series[Any], labels: dict[Any, str]) -> dict[Any, str] | None:
    """A level for each value, unless labels only annotate a measurement, as 90 = `90 or over`."""
    held = values.dropna().unique().tolist() if labels else []
    named = {value: labels[value].strip() for value in held if labels.get(value, "").strip()}
    if len(named) <= len(held) / 2:
        return None
    codes = {
        value: spell_number(value) if isinstance(value, float) else str(value) for value in held
    }
    levels = codes | named
    uses = Counter(levels.values())
    return {
        value: level if uses[level] == 1 else f"{level} ({codes[value]})"
        for value, level in levels.items()
    }
