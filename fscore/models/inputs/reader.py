"""From dict rows, a DataFrame or a file to a model's values. Each cell is read by itself."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.features import LARGEST, without_values
from fscore.errors import InputError
from fscore.models.inputs.batch import Batch
from fscore.models.inputs.cell_readers import BLANK, CellReader, Read, cell_reader, split_reads
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.drift import MIN_ROWS, rescaled
from fscore.models.inputs.flags import (
    CLAMPED,
    CLEAN,
    IMPUTED,
    OTHER_SCALE,
    OTHER_UNIT,
    RESCALED,
    UNSEEN_LEVEL,
    column_flags,
)
from fscore.models.inputs.identifiers import frame_identifiers, grid_identifiers, row_identifiers
from fscore.models.inputs.names import Placement, states_other_unit
from fscore.tables.cells.grid import Grid
from fscore.tables.formats.frames import with_named_index
from fscore.tables.limits import Limits
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_grid, with_defaults
from fscore.tables.sources import Source, load

Rows = Sequence[Mapping[Any, Any]]

FEW_CELLS = 400
"""A DataFrame up to this size is read row by row, since pandas is slow to hand out a column."""
MANY_OFF_SCALE, FAR = 0.1, 8
"""A column may be in another unit if that share of its values is off the scale, or if half are out
of the model's range or this many times from the training median."""
REMEMBERED_NAMES = 50_000
"""The places of the columns are remembered for recent headers with this many names in all."""


class InputReader:
    """`identifiers` names those of the training table. Outside `bounds`, a model clamps values."""

    def __init__(
        self,
        columns: Sequence[InputColumn],
        identifiers: Sequence[str] = (),
        bounds: tuple[Floats, Floats] | None = None,
    ) -> None:
        self.columns, self._identifiers = columns, identifiers
        self._readers = [cell_reader(column) for column in columns]
        self._flags = [column_flags(column) for column in columns]
        self._placements: dict[tuple[Hashable, ...], Placement] = {}
        measured = np.array([column.kind != "categorical" for column in columns], dtype=bool)
        low, high = bounds or (-np.inf, np.inf)
        self._low, self._high = np.where(measured, low, -np.inf), np.where(measured, high, np.inf)
        self._smallest = np.array([column.smallest or 0 for column in columns])
        self._largest = np.array([column.largest or np.inf for column in columns])
        lowest = [-np.inf if column.lowest is None else column.lowest for column in columns]
        self._lowest = np.maximum(lowest, -self._largest)
        self._median = np.array([column.distribution.median or np.nan for column in columns])
        self._blank = np.array([CLEAN if c.is_tick_box else IMPUTED for c in columns], np.int8)
        self._only_tick_boxes = not self._blank.any()

    def __reduce__(self) -> tuple[Any, ...]:
        return InputReader, (self.columns, self._identifiers, (self._low, self._high))

    def read(
        self,
        source: Source | Rows | Mapping[Any, Any],
        options: ReadOptions | None = None,
        limits: Limits | None = None,
    ) -> Batch:
        options, limits = with_defaults(options, limits)
        readers = self._cell_readers(options.decimal)
        if isinstance(source, list | tuple):
            return self._read_rows(source, readers)
        if isinstance(source, Mapping | pd.Series):
            return self._read_rows([dict(source)], readers)
        data = load(source, limits)
        if isinstance(data, pd.DataFrame) and not options.transpose:
            return self._read_frame(with_named_index(data), readers)
        return self.read_grid(read_grid(data, options, limits, self))

    def lacking(self, names: Sequence[str]) -> int:
        """As `tables.layout.expected.Expected` asks. These may be cells, and are not remembered."""
        return Placement.of(names, self.columns, ()).places.count(None)

    def has_value(self, names: Sequence[str], row: Sequence[str]) -> bool:
        """As `Expected` asks."""
        places = zip(self._readers, self._place(names).places, strict=True)
        reads = (reader.word(row[at]) for reader, at in places if at is not None and at < len(row))
        return any(value == value and state != UNSEEN_LEVEL for value, state in reads)

    def _cell_readers(self, decimal: str | None) -> list[CellReader]:
        return [cell_reader(c, decimal) for c in self.columns] if decimal else self._readers

    def _place(self, labels: Sequence[Hashable]) -> Placement:
        key = tuple(labels)
        if (placement := self._placements.get(key)) is None:
            if len(self._placements) * max(len(key), 50) > REMEMBERED_NAMES:
                self._placements.clear()
            placement = self._placements[key] = Placement.of(key, self.columns, self._identifiers)
        return placement

    def _read_rows(self, rows: Rows, readers: list[CellReader]) -> Batch:
        reads: list[Read] = []
        named: list[int] = []
        for row in rows:
            if type(row) is not dict and not isinstance(row, Mapping):
                raise InputError("not_a_table", "Give each row as a dict from column to value.")
            placement, cells = self._place(tuple(row)), list(row.values())
            places = zip(readers, placement.places, strict=True)
            reads += [BLANK if at is None else reader.cell(cells[at]) for reader, at in places]
            named += placement.states
        values, states = _in_rows(reads, len(rows), len(readers))
        batch = self._checked(
            values, states, np.reshape(named, values.shape) if any(named) else None
        )
        batch.find_identifiers = lambda: row_identifiers(
            ((row, self._place(tuple(row))) for row in rows), len(rows)
        )
        return batch

    def _read_frame(self, frame: pd.DataFrame, readers: list[CellReader]) -> Batch:
        placement = self._place(frame.columns.tolist())
        places = list(zip(readers, placement.require_all(), strict=True))
        if len(frame) * len(placement.names) <= FEW_CELLS:
            rows = frame.to_numpy(dtype=object).tolist()
            reads = [reader.cell(row[at]) for row in rows for reader, at in places]
            values, states = _in_rows(reads, len(rows), len(readers))
        else:
            columns = [_read_series(frame.iloc[:, at], reader) for reader, at in places]
            values, states = _side_by_side(columns, len(frame))
        batch = self._checked(values, states, placement.states if any(placement.states) else None)
        batch.find_identifiers = partial(frame_identifiers, frame, placement)
        return batch

    def read_grid(self, grid: Grid) -> Batch:
        """`grid` comes from `tables.reading.read_grid`, which expected this reader's columns."""
        placement, readers = self._place(grid.names), self._cell_readers(grid.reading.decimal)
        columns, named = [], list(placement.states)
        for place, (reader, at) in enumerate(zip(readers, placement.require_all(), strict=True)):
            if (numbers := grid.numbers_of(at)) is not None:
                columns.append(reader.numbers(numbers))
            else:
                words, codes = grid.words_of(at)
                values, states = reader.words(words)
                columns.append((values[codes], states[codes]))
            labels = (label.strip("()[]") for label in grid.labels.get(grid.names[at], []))
            if any(states_other_unit(f"x ({label})", reader.column) for label in labels):
                named[place] = OTHER_UNIT
        batch = self._checked(*_side_by_side(columns, grid.texts.codes.shape[1]), named)
        batch.find_identifiers = partial(grid_identifiers, grid, placement)
        batch.skipped = grid.reading.skipped
        return batch

    def _checked(self, values: Floats, states: Ints, named: Any) -> Batch:
        """Add what the numbers say to what the cells said, and to what their names said."""
        gaps = np.isnan(values)
        outside = (values < self._low) | (values > self._high)
        states = np.maximum(states, np.maximum(outside * np.int8(CLAMPED), gaps * self._blank))
        off_scale = (values > self._largest) | (values < self._lowest)
        off_scale |= (values < self._smallest) & (values > 0)
        if np.count_nonzero(off_scale):
            states[off_scale & (states != OTHER_UNIT)] = OTHER_SCALE
        if named is not None:
            # A header's unit is no fault in a cell that is empty.
            spoken = np.where(gaps & (np.asarray(named) == OTHER_UNIT), CLEAN, named)
            states = np.where(spoken, spoken, states).astype(np.int8)
        if len(values) >= MIN_ROWS:
            self._mark_rescaled(values, states, len(values) - _counts(gaps))
        empty = without_values(gaps, self._only_tick_boxes)
        refused = empty | np.logical_or.reduce(states >= OTHER_UNIT, axis=1)
        np.minimum(np.maximum(values, -LARGEST, out=values), LARGEST, out=values)
        return Batch(self.columns, self._flags, values, states, empty, refused)

    def _mark_rescaled(self, values: Floats, states: Ints, known: Ints) -> None:
        """The one thing that rows learn from each other. It withholds a risk, and changes none."""
        off, clamped = _counts(states == OTHER_SCALE), _counts(states == CLAMPED)
        beyond = (off > MANY_OFF_SCALE * known) | (off + clamped > known / 2)
        far = (values > self._median * FAR) | ((values < self._median / FAR) & (values > 0))
        for at in np.flatnonzero(beyond | (_counts(far) > known / 2)).tolist():
            own = states[:, at]
            own[rescaled(self.columns[at], values[:, at]) & (own < OTHER_UNIT)] = RESCALED


def _counts(marked: Bools) -> Ints:
    """In each column. Counting along an axis is many times slower."""
    return np.array(list(map(np.count_nonzero, marked.T)), np.intp)


def _read_series(column: pd.Series[Any], reader: CellReader) -> tuple[Floats, Ints]:
    kind = column.dtype.kind
    # A float would round a long code.
    if kind == "f" or (kind in "iu" and reader.column.kind == "numeric"):
        return reader.numbers(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return split_reads(list(map(reader.cell, column.tolist())))  # True is not 1 among levels
    codes, distinct = column.factorize()
    values, states = split_reads([*map(reader.cell, distinct.tolist()), BLANK])
    return values[codes], states[codes]


def _in_rows(reads: list[Read], rows: int, columns: int) -> tuple[Floats, Ints]:
    values, states = split_reads(reads)
    return values.reshape(rows, columns), states.reshape(rows, columns)


def _side_by_side(columns: list[tuple[Floats, Ints]], rows: int) -> tuple[Floats, Ints]:
    values = np.array([values for values, _ in columns], np.float64).reshape(len(columns), rows)
    states = np.array([states for _, states in columns], np.int8).reshape(len(columns), rows)
    return values.T, states.T
