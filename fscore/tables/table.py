"""A typed table: its columns as numbers, categories or dates, and its stored form."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fscore.arrays import Floats, Ints
from fscore.errors import InputError
from fscore.tables.cells.dates import EPOCHS, read_dates
from fscore.tables.cells.grid import pick
from fscore.tables.columns.arrays import Cells
from fscore.tables.levels import Folded, merge_levels
from fscore.tables.profile import Profile

_FORMAT, _FORMATS = b"fscore.table", (b"1", b"2")


class Writing(NamedTuple):
    """How a column's cells were written."""

    decimal: Literal[".", ","]
    rule: str
    """How its spellings became levels: a name in `levels.KEYS`."""
    epoch: str | None
    """What its numbers count from, if they are dates: a name in `dates.EPOCHS`."""
    words: dict[str, float]
    """Each cell that is no plain number, to the number that it was read as, or NaN."""


class Table:
    """Any column can be asked for in any form, whatever kind the profile gives it."""

    def __init__(self, profile: Profile, cells: Cells, stored_format: bytes = b"2") -> None:
        self.profile = profile
        self._cells = cells
        self._format = stored_format
        self._positions = {column.name: at for at, column in enumerate(profile.columns)}

    def numbers(self, names: Sequence[str]) -> Floats:
        """float64 [rows, names], NaN for gaps and text. `<0.5` is 0.5, and `true` is 1."""
        return self._cells.numbers_of([self._position(name) for name in names]).T

    def categories(self, name: str) -> tuple[Ints, list[str]]:
        """Each row's position among the levels, or -1 for a gap; and the levels."""
        column = self._position(name)
        positions, spellings = self._cells.spellings(column)
        if self._cells.codes_of(column) is None:
            return positions, self._as_levels(spellings)
        rule = self._cells.rules.get(column, "folded")
        levels = merge_levels(spellings, np.bincount(positions + 1)[1:].tolist(), rule)
        level_of = np.full(len(spellings) + 1, -1)
        for level, members in enumerate(levels.values()):
            for member in members:
                level_of[member] = level
        return level_of[positions], self._as_levels(levels)

    def dates(self, name: str) -> NDArray[np.datetime64]:
        """Each row's day, or NaT."""
        column = self._position(name)
        if column in self._cells.epochs:
            first, per_day = EPOCHS[self._cells.epochs[column]]
            since = np.floor(self._cells.numbers_of([column])[0] / per_day)
            return np.asarray(np.datetime64(first) + since.astype("timedelta64[D]"))
        positions, spellings = self._cells.spellings(column)
        days = np.array([*read_dates(spellings, name), None], "datetime64[D]")[positions]
        if self._format == b"1":  # in which the year 9999 is no date
            days[days >= np.datetime64("9999-01-01")] = None
        measured = self.profile.columns[column].kind == "numeric"
        if measured or (~np.isnat(days)).sum() < (positions >= 0).sum() / 2:
            raise InputError(
                "not_dates", f"Column {name!r} does not hold dates. Write them as YYYY-MM-DD."
            )
        return days

    def writing(self, name: str) -> Writing:
        cells, column = self._cells, self._position(name)
        comma = (self.profile.read.decimal == ",") != (column in cells.other_decimal)
        words = {}
        if (codes := cells.codes_of(column)) is not None:
            used, rows = np.unique(codes, return_index=True)
            numbers = cells.numbers_of([column])[0][rows[used >= 0]]
            words = dict(zip(pick(cells.words, used[used >= 0]), numbers.tolist(), strict=True))
        rule = cells.rules.get(column, "folded")
        return Writing("," if comma else ".", rule, cells.epochs.get(column), words)

    def cells(self, names: Sequence[str]) -> pd.DataFrame:
        """The columns for export: numbers as numbers, and all else as the file spelled it."""
        return pd.DataFrame({name: self._export(self._position(name)) for name in names})

    def reads_as(self, stored: Table) -> bool:
        """Whether a stored table, of any format, has just these columns and cells."""
        cells = replace(stored._cells, other_decimal=self._cells.other_decimal)
        return Table(stored.profile, cells, self._format).dump() == self.dump()

    def dump(self) -> bytes:
        """An Arrow IPC stream of one row: the profile as JSON, and each array as a list."""
        cells = self._cells
        arrays = {
            "valued": pa.array(cells.valued),
            "numbers": pa.array(cells.numbers.ravel()),
            "spelled": pa.array(cells.spelled),
            "codes": pa.array(cells.codes.ravel()),
            "words": cells.words,
            "profile": pa.array([self.profile.model_dump_json()], pa.large_string()),
            "rules": pa.array([json.dumps([[*cells.rules.items()], [*cells.epochs.items()]])]),
        }
        if cells.other_decimal:
            arrays["other_decimal"] = pa.array(cells.other_decimal)
        lists = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays.values()]
        batch = pa.record_batch(lists, names=list(arrays), metadata={_FORMAT: self._format})
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        return bytes(sink.getvalue())

    @classmethod
    def load(cls, dumped: bytes) -> Self:
        reader = pa.ipc.open_stream(dumped, options=pa.ipc.IpcReadOptions(use_threads=False))
        if (stored_format := reader.schema.metadata[_FORMAT]) not in _FORMATS:
            raise InputError("table_version", "A newer fscore stored this table. Upgrade fscore.")
        batch = reader.read_next_batch()
        profile = Profile.model_validate_json(batch["profile"].values[0].as_py())
        valued, numbers, spelled, codes = (column.values.to_numpy() for column in batch.columns[:4])
        numbers, codes = numbers.reshape(-1, profile.rows), codes.reshape(-1, profile.rows)
        cells = Cells(valued, numbers, spelled, codes, batch["words"].values)
        if stored_format != b"1":
            rules, epochs = json.loads(batch["rules"].values[0].as_py())
            cells = replace(cells, rules=dict(rules), epochs=dict(epochs))
        if "other_decimal" in batch.schema.names:
            cells = replace(cells, other_decimal=batch["other_decimal"].values.to_pylist())
        for at in spelled.tolist() if stored_format == b"1" else ():
            if levels := profile.columns[at].levels:
                folded = {Folded(level): levels.pop(level) for level in list(levels)}
                levels.update(folded.items())
        return cls(profile, cells, stored_format)

    def _as_levels(self, spellings: Iterable[str]) -> list[str]:
        return list(map(Folded, spellings) if self._format == b"1" else spellings)

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise InputError("unknown_column", f"The table has no column {name!r}.")
        return self._positions[name]

    def _export(self, column: int) -> Any:
        if self._cells.codes_of(column) is not None:
            positions, spellings = self._cells.spellings(column)
            return pd.array(spellings, dtype="str").take(positions, allow_fill=True)
        numbers = self._cells.numbers_of([column])[0]
        if self.profile.columns[column].whole and np.nanmax(np.abs(numbers)) < 2**63:
            return pd.array(numbers, dtype="Int64")
        return numbers
