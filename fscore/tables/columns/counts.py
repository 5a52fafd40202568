"""Count each column's values and levels, and decide whether it holds numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fscore.arrays import Floats, Ints
from fscore.tables.cells.grid import STEP, matches
from fscore.tables.cells.parsing import CODE, DIGITS, NUMBER, UNIT, Forms
from fscore.tables.columns.arrays import Cells
from fscore.tables.columns.names import Role
from fscore.tables.levels import INITIALS, KEYS, case_matters, level_key, merge_levels, spell_number
from fscore.tables.profile import MAX_LISTED_LEVELS

_ICD = r"^[A-Za-z]\d{2,4}(\.\w{1,4})?$"
_SAMPLE = 200


@dataclass(slots=True)
class ColumnCounts:
    """What a column's kind is decided from."""

    present: int
    distinct: int
    whole: bool
    """Its numbers are whole, whatever else it holds."""
    low: float
    high: float
    levels: dict[str, int] | None
    numeric: bool = True
    """Its cells are numbers, but for a few."""
    sample: Sequence[str] = ()
    """Different words from all over the column."""
    others: int = 0
    """Cells that are not exact numbers."""
    strays: int = 0
    """Those of them that hold no number at all."""
    rule: str = "folded"
    """How its spellings become levels: a name in `levels.KEYS`."""


def count_numbers(cells: Cells) -> Iterator[ColumnCounts]:
    """The counts of every column's plain numbers, from one sort of many columns at a time."""
    columns, rows = cells.numbers.shape
    step = max(1, STEP // rows)
    for start in range(0, columns, step):
        block = cells.plain(cells.valued[start : start + step])
        block.sort(axis=1)
        valued = block == block
        first = valued.copy()
        first[:, 1:] &= block[:, 1:] != block[:, :-1]
        present, distinct = valued.sum(axis=1, dtype=np.int32), first.sum(axis=1, dtype=np.int32)
        whole = (present > 0) & ~(np.floor(block) < block).any(axis=1)
        high = block[np.arange(len(block)), present - 1]
        levels: list[dict[str, int] | None] = [None] * len(block)
        # On a table with few rows, the levels of measurements would be a copy of the table.
        listed = distinct <= np.clip(present // 2, 12, MAX_LISTED_LEVELS)
        at, starts = np.divmod(np.flatnonzero(first & listed[:, None]), rows)
        last = np.diff(at, append=-1) != 0
        sizes = iter((np.where(last, present[at], np.roll(starts, -1)) - starts).tolist())
        spellings = map(spell_number, block[at, starts].tolist())
        for column, size in zip(np.flatnonzero(listed), distinct[listed].tolist(), strict=True):
            levels[column] = {next(spellings): next(sizes) for _ in range(size)}
        summary = (array.tolist() for array in (present, distinct, whole, block[:, 0], high))
        yield from map(ColumnCounts, *summary, levels, strict=True)


def count_words(
    cells: Cells,
    at: int,
    codes: Ints,
    forms: Forms,
    plain: ColumnCounts,
    role: Role,
    declared: bool,
) -> ColumnCounts:
    """The counts of a column with words, given those of its plain numbers."""
    used, uses = np.unique(codes, return_counts=True)
    words, uses = cells.words.take(used[used >= 0]), uses[used >= 0]
    folded = _count_levels(words)
    present = plain.present + int(uses.sum())
    sample = words[:: len(words) // _SAMPLE + 1].to_pylist()
    counts = ColumnCounts(
        present, plain.distinct + folded, False, np.nan, np.nan, None, False, sample
    )
    coded = False
    if (exact := forms & (NUMBER | UNIT | DIGITS) > 0).any():
        numbers = cells.numbers_of([at])[0]
        values = np.unique(numbers[exact])
        counts.whole = bool((np.floor(values) == values).all())
        counts.others = present - int(exact.sum())
        counts.low, counts.high = values[0], values[-1]
        counts.strays = present - int(np.isfinite(numbers).sum())
        padded = _count_padded_codes(numbers[forms == DIGITS], values, present, role)
        counts.numeric = _is_numeric(
            counts, padded, len(values), cells.words.take(codes[forms == CODE])
        )
        coded = role == "code" or not (counts.numeric or plain.present)
    if declared:
        counts.rule = "exact"
    elif folded < len(words) and case_matters(words.to_pylist()):
        counts.rule = "cased"
    elif coded and matches(words, r"^\d+\.(\d*[1-9]|\d\d)\d*$").any():  # 1.0 is still 1
        counts.rule = "figures"
    if counts.rule != "folded" and folded < len(words):
        counts.distinct = plain.distinct + len(set(map(KEYS[counts.rule], words.to_pylist())))
    if counts.distinct <= MAX_LISTED_LEVELS and plain.levels is not None:
        sizes = [*plain.levels.values(), *uses.tolist()]
        merged = merge_levels([*plain.levels, *words.to_pylist()], sizes, counts.rule)
        counts.levels = {level: sum(sizes[at] for at in same) for level, same in merged.items()}
    return counts


def _count_levels(words: pa.Array) -> int:
    """How many levels these different spellings make."""
    if len(words) < _SAMPLE:
        return len(set(map(level_key, words.to_pylist())))
    # A million labels or times are quicker in Arrow, and their key is their lower case.
    tidy = matches(words, r"^([!-~]+ )*[!-~]*[!-\-/-~]$")  # ASCII, single spaces, no last period
    simple = tidy & ~matches(words, rf"(?i)^([-+.\d][-+.\de]*|{'|'.join(INITIALS)})$")
    cases = (pc.ascii_upper, pc.ascii_lower)
    if simple.all() and any(case(words).equals(words) for case in cases):
        return len(words)
    others = pa.array(map(level_key, words.filter(~simple).to_pylist()), pa.large_string())
    return len(pa.concat_arrays([pc.ascii_lower(words.filter(simple)), others]).unique())


def _count_padded_codes(padded: Floats, values: Floats, present: int, role: Role) -> int:
    """The cells with a leading zero, unless they are only the low end of a measurement: 095."""
    if not padded.size or len(values) < 10 or values[-1] >= 10_000 or role not in ("", "measure"):
        return padded.size
    few = padded.size <= present / 10 and (
        padded.size == 1 or padded.min() >= 0.7 * values[values > padded.max()].min(initial=np.inf)
    )
    return 0 if few or role == "measure" else padded.size


def _is_numeric(counts: ColumnCounts, padded: int, figures: int, codes: pa.Array) -> bool:
    """Whether `figures` different numbers are measurements, given the cells like V45 or 4a."""
    if padded + matches(codes, _ICD).sum() > counts.present / 200:
        return False
    if len(codes) > counts.present / 20 and len(codes.unique()) > 2:
        return False
    # A short scale such as 0, 1, 2, >2 loses nothing as a category.
    if counts.others and counts.whole and figures <= 5 and counts.present >= 4 * counts.distinct:
        return False
    mostly = figures > counts.distinct / 2 or counts.others <= counts.present / 10
    return mostly and (counts.strays <= counts.present / 2 or figures >= 20)
