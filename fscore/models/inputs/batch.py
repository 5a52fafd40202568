"""New rows as a model sees them, with what was wrong with each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fscore.arrays import Bools, Floats, Ints
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.drift import MIN_ROWS, shift_notes
from fscore.models.inputs.flags import (
    AMBIGUOUS_DATE,
    IMPUTED,
    MISSPELT,
    NO_VALUES,
    OTHER_SCALE,
    OTHER_UNIT,
    RESCALED,
    UNIT_UNCHECKED,
    UNREADABLE,
    UNSEEN_LEVEL,
    Flag,
)
from fscore.notes import Note, by_severity, critical, info, warning

MANY_REFUSED = 0.2
"""When a column costs more than this share of the rows their risk, its note is critical."""

_NOTES = {
    OTHER_UNIT: "other_unit",
    OTHER_SCALE: "other_scale",
    RESCALED: "risks_withheld",
    AMBIGUOUS_DATE: "ambiguous_date",
    MISSPELT: "misspelt_key",
    UNSEEN_LEVEL: "unseen_levels",
    UNREADABLE: "unreadable_values",
    UNIT_UNCHECKED: "unit_unchecked",
}


@dataclass
class Batch:
    columns: Sequence[InputColumn]
    flags: Sequence[dict[int, Flag]]
    """For each column, the flag of each state."""
    values: Floats
    """[rows, columns]: numbers, days since 1970 or level codes, with NaN for a missing value."""
    states: Ints
    """[rows, columns]"""
    empty: Bools
    """The rows with no value at all."""
    refused: Bools
    """The rows that get no risk."""
    find_identifiers: Callable[[], dict[str, Any]] = dict
    skipped: list[str] = field(default_factory=list)
    """Sentences on the rows of a file that were not data."""

    @property
    def identifiers(self) -> dict[str, Any]:
        """Each identifier column's cells, as they were given."""
        return self.find_identifiers()

    def take(self, rows: Bools) -> Self:
        """Only these rows, without their identifiers."""
        parts = {n: getattr(self, n)[rows] for n in ("values", "states", "empty", "refused")}
        return replace(self, find_identifiers=dict, **parts)

    def row_flags(self) -> list[list[Flag]]:
        return list(map(self._flags_of, self.states.tolist(), self.empty.tolist(), strict=True))

    def flag_texts(self) -> pa.Array:
        """Each row's flags as one text, which is empty if it has none."""
        marked = np.concatenate([self.states, self.empty[:, None]], axis=1, dtype=np.int8)
        marked, rows = _distinct(marked) if len(marked) >= MIN_ROWS else (marked, None)
        texts = ["; ".join(map(str, self._flags_of(own[:-1], own[-1]))) for own in marked.tolist()]
        spelled = pa.array(texts, pa.large_string())
        return spelled if rows is None else spelled.take(rows)

    @property
    def notes(self) -> list[Note]:
        notes = [info("rows_skipped", sentence) for sentence in self.skipped]
        if len(self.values) >= MIN_ROWS:
            notes += shift_notes(self.columns, self.values)
        if empty := int(np.count_nonzero(self.empty)):
            message = f"{self._some(empty)} no risk, for lack of any of the model's values."
            notes.append(warning("no_values", message))
        if len(self.states) > 1 or not _NOTES.keys().isdisjoint(self.states.ravel().tolist()):
            for at in np.flatnonzero(self.states.any(axis=0)).tolist():
                notes += self._column_notes(at)
        return by_severity(notes) if notes else notes

    def _flags_of(self, states: Sequence[int], empty: int) -> list[Flag]:
        found = [flags[state] for flags, state in zip(self.flags, states, strict=True) if state]
        return [NO_VALUES, *(f for f in found if f.code != "imputed")] if empty else found

    def _column_notes(self, at: int) -> Iterator[Note]:
        rows, name = len(self.states), self.columns[at].name
        counts = np.bincount(self.states[:, at], minlength=MISSPELT + 1).tolist()
        for state in filter(counts.__getitem__, _NOTES):
            count, refusing = counts[state], state >= OTHER_UNIT
            note = critical if refusing and count > MANY_REFUSED * rows else warning
            fate = f"{self._some(count)} {'no risk' if refusing else 'a flag'}"
            yield note(_NOTES[state], f"{fate}: {self.flags[at][state].message}", name)
        if counts[IMPUTED] == rows > 1:
            yield warning("empty_column", f"{name!r} has no value, so all were imputed.", name)

    def _some(self, count: int) -> str:
        rows = len(self.states)
        return "The row has" if rows == 1 else f"{count:,} of {rows:,} rows have"


def _distinct(marked: Ints) -> tuple[Ints, pa.Array]:
    """The different rows of a matrix of bytes, and which of them each row is."""
    (rows, width), cells = marked.shape, pa.py_buffer(np.ascontiguousarray(marked))
    coded = pa.Array.from_buffers(pa.binary(width), rows, [None, cells]).dictionary_encode()
    distinct = np.frombuffer(b"".join(coded.dictionary.to_pylist()), np.int8).reshape(-1, width)
    return distinct, coded.indices
