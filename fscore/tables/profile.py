"""What is known about a table without its rows."""

from typing import Literal

from pydantic import Field

from fscore.schema import Record

ColumnKind = Literal["numeric", "categorical", "identifier", "date", "text", "constant", "empty"]

MAX_LISTED_LEVELS = 50


class ReadOptions(Record):
    """How to read a file. Whatever is left unset is worked out from the file."""

    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """The character between the cells of a text file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = Field(None, max_length=40)
    """The encoding of a text file, such as `cp1252`."""
    header_row: int | None = Field(None, ge=1)
    """The line or sheet row that holds the column names, counted from 1."""
    sheet: str | None = Field(None, max_length=255)
    """The name of the workbook's sheet."""
    # Left out unless it is set, so that stored profiles and uploads' fingerprints still match.
    transpose: bool = Field(False, exclude_if=lambda transpose: not transpose)
    """The file has a row for each variable and a column for each patient, as omics matrices do."""


class Reading(ReadOptions):
    """How a file was read."""

    format: str
    """`csv`, `xlsx`, `xls`, `parquet`, `arff`, `sav`, `dta`, `sas7bdat`, `xpt` or `dataframe`."""
    skipped: list[str] = Field([])
    """Rows that are not data, such as comments, units and totals, in sentences."""


class Column(Record):
    """One column of a table."""

    name: str
    kind: ColumnKind
    """Only `numeric` and `categorical` columns are candidates by default."""
    missing: int
    """Rows with no value."""
    distinct: int
    """Distinct values, not counting missing ones."""
    levels: dict[str, int] | None = None
    """Rows per value, when there are at most 50 values. Numbers that hardly repeat are not listed
    past 12 values."""
    whole: bool = False
    """Every value is a whole number."""
    may_group: bool = False
    """It looks like a patient identifier, and its values repeat."""
    names_patient: bool = False
    """It identifies patients, whether or not its values repeat; not rows or encounters."""
    not_numbers: int = 0
    """Cells of a numeric column that hold text, such as `hemolysed`. They count as missing."""


class Profile(Record):
    """A table's shape and column types."""

    rows: int
    columns: list[Column]
    sha256: str
    """Of the file's bytes."""
    read: Reading
