"""Learn from the training table how each column of a panel was written and spread."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.cohort.features import Features
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.distribution import RARE_ROWS, Distribution
from fscore.models.inputs.names import SimilarNames
from fscore.models.inputs.scale import scale_limits
from fscore.tables.cells.dates import has_day_first, read_date
from fscore.tables.cells.parsing import CENSORED, LAB_FLAGS, UNIT, read_word
from fscore.tables.cells.units import split_unit
from fscore.tables.levels import level_key, truth_of
from fscore.tables.table import Table, Writing


def describe_columns(
    features: Features,
    table: Table,
    rows: Ints,
    values: Floats,
    encoded: Sequence[Collection[int]] | None = None,
) -> list[InputColumn]:
    """`values` is what `features` reads from these training rows.

    `encoded` has, for each column, the codes of the levels that the model tells apart. Other
    levels are withheld if they are rare.
    """
    others = SimilarNames([column.name for column in table.profile.columns])
    columns = []
    for at, (name, kind) in enumerate(features.kinds.items()):
        writing, own = table.writing(name), values[:, at]
        if kind == "categorical":
            fields = _levels(features.levels[name], own, encoded[at] if encoded else None)
            fields["level_rule"] = writing.rule
        else:
            fields = _numbers(writing, own) if kind == "numeric" else _dates(name, table, writing)
            fields["distribution"] = Distribution.of_numbers(own)
        if kind == "numeric":
            fields["unit"] = fields["unit"] or split_unit(name)[1]
        column = InputColumn(
            name=name,
            kind=kind,
            decimal=writing.decimal,
            missing_values=list(features.missing.get(name, [])),
            similar_names=[other for other in others.near(name) if other != name],
            **fields,
        )
        columns.append(column)
    return columns


def identifier_names(table: Table, group: str | None) -> list[str]:
    """The columns that tell whose row it is."""
    return [c.name for c in table.profile.columns if c.kind == "identifier" or c.name == group]


def _levels(levels: list[str], codes: Floats, encoded: Collection[int] | None) -> dict[str, Any]:
    shown: list[str | None] = [str(level) for level in levels]
    if encoded is not None and len(levels) > 2:
        counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(levels))
        keys = list(map(level_key, levels))
        # A withheld 345.10 would be taken for a spelling of 345.1.
        kept = {key for at, key in enumerate(keys) if counts[at] >= RARE_ROWS or at in encoded}
        shown = [level if key in kept else None for level, key in zip(shown, keys, strict=True)]
    return {"levels": shown, "distribution": Distribution.of_levels(codes, len(levels))}


def _numbers(writing: Writing, values: Floats) -> dict[str, Any]:
    units: Counter[str] = Counter()
    unread, worded = set(), False
    for text, number in writing.words.items():
        word = read_word(text)
        if not math.isnan(number):
            units[word.unit] += word.form in (UNIT, CENSORED) and word.unit not in {"", *LAB_FLAGS}
        elif word.form == UNIT:
            unread.add("units")
        elif word.mark == -1:
            unread.add("decimal_commas")
        else:
            worded |= truth_of(text) is not None
    return {
        "unit": max(+units, key=units.__getitem__, default=None),
        **scale_limits(values)._asdict(),
        "binary": not worded and bool(np.isin(values[~np.isnan(values)], (0, 1)).all()),
        "unread": sorted(unread),
    }


def _dates(name: str, table: Table, writing: Writing) -> dict[str, Any]:
    day_first = None if writing.epoch else has_day_first(list(writing.words), name)
    days = (read_date(word, day_first) for word in writing.words if "9999" in word)
    open_ended = any(day and day.year == 9999 for day in days)
    unread = open_ended and not (table.dates(name) >= np.datetime64("9999-01-01")).any()
    return {"day_first": day_first, "epoch": writing.epoch, "unread": ["year_9999"] * unread}
