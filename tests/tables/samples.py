"""A small table, and ways to save it."""

import io
import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from hypothesis import settings
from openpyxl import Workbook

from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table


def cell_types(rows=24):
    rng = np.random.default_rng(0)
    weight = rng.normal(70, 9, rows).round(3)
    weight[2] = np.nan
    return pd.DataFrame(
        {
            "patient_id": [f"K{at // 2:03}" for at in range(rows)],
            "seen": pd.Timestamp("2024-01-15") + pd.to_timedelta(rng.integers(300, size=rows), "D"),
            "age": rng.integers(20, 90, rows),
            "weight": weight,
            "charges": rng.normal(3000, 9000, rows).round(2),
            "zip": rng.choice(["02139", "10001", "00501"], rows),
            "ward": rng.choice(["Gériatrie", "Day unit, east", 'The "annex"'], rows),
            "smoker": rng.random(rows) < 0.5,
            "died": rng.integers(2, size=rows),
        }
    )


def read(source, **options):
    return read_table(
        source.encode() if isinstance(source, str) else source, ReadOptions(**options)
    )


def column(cells, name="x"):
    """A table of these cells, after a first column that keeps blank rows from being dropped."""
    return read(pd.DataFrame({"first": 0.5, name: cells}).to_csv(index=False))


def names(table):
    return [column.name for column in table.profile.columns]


def labels(table, name):
    codes, levels = table.categories(name)
    return [levels[code] if code >= 0 else None for code in codes]


def content(table):
    """Everything that a job sees of a table."""
    numbers = np.nan_to_num(table.numbers(names(table)), nan=-999).tolist()
    return table.profile.columns, numbers, [labels(table, name) for name in names(table)]


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return saved.getvalue()


def package(form, frame, **how):
    """A file of SPSS (`sav`), Stata (`dta`) or SAS (`xport`)."""
    with tempfile.TemporaryDirectory() as folder:
        getattr(pyreadstat, f"write_{form}")(frame, path := Path(folder) / "table", **how)
        return path.read_bytes()


def fuzz(examples):
    return settings(
        max_examples=examples, deadline=timedelta(seconds=10), derandomize=True, database=None
    )
