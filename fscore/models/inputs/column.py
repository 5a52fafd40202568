"""All that a model file holds about one column of its panel."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from fscore.models.inputs.distribution import Distribution
from fscore.schema import Record, Value
from fscore.tables.cells.dates import EPOCHS

Unread = Literal["units", "decimal_commas", "year_9999"]


class InputColumn(Record):
    """A column of the panel, as training read it."""

    name: str = Field(min_length=1)
    kind: Literal["numeric", "categorical", "date"]
    unit: str | None = Field(None, max_length=200)
    """From its cells, such as `70 kg`, or else from its name, such as `glucose (mg/dL)`."""
    decimal: Literal[".", ","] = "."
    """It decides whether `2,070` is about two or about two thousand."""
    lowest: float | None = Field(None, le=0)
    """A number below this is taken to be on another scale, or to be a code."""
    smallest: float | None = Field(None, gt=0)
    """So is a positive number below this."""
    largest: float | None = Field(None, gt=0)
    """So is a number further from zero than this."""
    binary: bool = False
    """Its numbers were 0 and 1, so `no` and `yes` are read as those."""
    levels: list[str | None] = []
    """In the order of their codes. A rare level that the model does not use is withheld."""
    level_rule: Literal["folded", "figures", "cased", "exact"] = "folded"
    """Which spellings are one level. `figures` tells 345.1 from 345.10, `cased` tells `Aa` from
    `aa`, and `exact` tells all spellings apart."""
    day_first: bool | None = None
    """The order of day and month in dates such as 03/04/2024, if training showed it."""
    epoch: str | None = None
    """What its numbers count, if they are the dates of a statistics package."""
    missing_values: list[Value] = []
    """The values that mean "not measured"."""
    unread: list[Unread] = []
    """What training could not read in this column: numbers with units, since these were mixed;
    decimal commas, since `decimal` was set to a point; or dates in the year 9999."""
    similar_names: list[str] = []
    """Other columns of the training table, whose names are therefore no misspellings of this."""
    distribution: Distribution

    @field_validator("epoch")
    @classmethod
    def _check_epoch(cls, epoch: str | None) -> str | None:
        if epoch is not None and epoch not in EPOCHS:
            raise ValueError("There is no such epoch")
        return epoch

    @model_validator(mode="after")
    def _check(self) -> Self:
        named = [level for level in self.levels if level is not None]
        if len(set(named)) < len(named):
            raise ValueError("A level is listed twice")
        other = self.distribution.cuts if self.kind == "categorical" else self.levels
        bins = len(self.levels) + len(self.distribution.cuts) + 1
        if other or len(self.distribution.shares) != bins:
            raise ValueError("The levels and the distribution do not fit the kind")
        if self.kind == "date" and any(abs(cut) > 1e9 for cut in self.distribution.cuts):
            raise ValueError("The cuts are no days")
        if self.kind != "numeric" and (self.lowest, self.smallest, self.largest) != (None,) * 3:
            raise ValueError("Only numbers have a scale")
        if self.smallest and self.largest and self.smallest > self.largest:
            raise ValueError("`smallest` is above `largest`")
        return self

    @property
    def is_tick_box(self) -> bool:
        """Whether it has one level, so that a blank is its other answer."""
        return len(self.levels) == 1
