"""What can be wrong with a cell, and how a row says so."""

from typing import Literal, get_args

from fscore.models.inputs.column import InputColumn
from fscore.schema import Record

# A cell has one state. From `OTHER_UNIT` on, its row gets no risk.
CLEAN, UNIT_UNCHECKED, CLAMPED, IMPUTED, UNREADABLE, UNSEEN_LEVEL = range(6)
OTHER_UNIT, OTHER_SCALE, RESCALED, AMBIGUOUS_DATE, MISSPELT = range(6, 11)

FlagCode = Literal[
    "unit_unchecked",
    "clamped",
    "imputed",
    "unreadable",
    "unseen",
    "other_unit",
    "other_scale",
    "column_shifted",
    "ambiguous_date",
    "misspelt",
    "no_values",
]
"""In the order of the states, from `UNIT_UNCHECKED`."""
_REFUSALS = get_args(FlagCode)[OTHER_UNIT - 1 :]


class Flag(Record):
    """Something that was done to a cell, or the reason that a row has no risk."""

    code: FlagCode
    column: str | None
    message: str

    def __str__(self) -> str:
        if self.code in _REFUSALS:
            return f"{self.code}: {self.message.removesuffix('.')}"
        return f"{self.code}: {self.column}"


NO_VALUES = Flag(code="no_values", column=None, message="The row has none of the model's values.")


def column_flags(column: InputColumn) -> dict[int, Flag]:
    """The flag for each state of this column's cells. No message quotes a cell."""
    name, takes = repr(column.name), f" The model takes {column.unit}." if column.unit else ""
    limits = f"{column.smallest or 0:g} to {column.largest:g}" if column.largest else "its limits"
    messages: dict[int, tuple[FlagCode, str]] = {
        UNIT_UNCHECKED: ("unit_unchecked", f"{name} has a unit, and training stated none."),
        CLAMPED: ("clamped", f"{name} is extreme, and counts as the nearest usual value."),
        IMPUTED: ("imputed", f"{name} has no value, and counts as missing did in training."),
        UNREADABLE: ("unreadable", f"{name} cannot be read, and counts as missing."),
        UNSEEN_LEVEL: ("unseen", f"{name} has a level that the model does not know."),
        OTHER_UNIT: ("other_unit", f"{name} is given in another unit.{takes}"),
        OTHER_SCALE: (
            "other_scale",
            f"{name} is outside {limits}, far from all training values, so it is probably in "
            f"another unit or mistyped.{takes}",
        ),
        RESCALED: (
            "column_shifted",
            f"{name} is on another scale throughout this table, so it is probably in another "
            f"unit.{takes}",
        ),
        AMBIGUOUS_DATE: (
            "ambiguous_date",
            f"{name} has day and month in an order that training did not show. Write it as "
            "YYYY-MM-DD.",
        ),
        MISSPELT: (
            "misspelt",
            f"The row lacks {name}, but has a key much like it. Fix the key, or give {name} as "
            "null.",
        ),
    }
    return {
        state: Flag(code=code, column=column.name, message=message)
        for state, (code, message) in messages.items()
    }
