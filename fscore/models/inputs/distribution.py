"""A column's training values as a few shares, from which no patient's value can be told."""

import math
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from fscore.arrays import Floats, Ints
from fscore.schema import Record

MAX_BINS = 20
BIN_ROWS = 10
"""Numbers get one bin for this many rows."""
RARE_ROWS = 5
"""A level with fewer rows has no share of its own."""

Proportion = Annotated[float, Field(ge=0, le=1)]


class Distribution(Record):
    """How the training values of a column were spread."""

    rows: int = Field(ge=1, le=2**53)
    """Training rows, with or without a value."""
    missing: Proportion
    """The share of them that had no value."""
    median: float | None = None
    """Rounded. It is left out for levels, and for fewer than 10 numbers."""
    cuts: list[float] = Field([], max_length=MAX_BINS)
    """Rounded quantiles. Each is the upper end of a bin, and one more bin lies above the last."""
    shares: list[Proportion]
    """Of the values: one for each bin, or one for each level and a last one for all the rare
    levels together."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("The cuts must rise")
        if self.cuts and len(self.shares) != len(self.cuts) + 1:
            raise ValueError("There must be one share more than there are cuts")
        if not 0.9 < sum(self.shares) < 1.1:
            raise ValueError("The shares must add up to 1")
        return self

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        known = values[~np.isnan(values)]
        bins = min(MAX_BINS, len(known) // BIN_ROWS)
        cuts, median = [], None
        if bins:
            quantiles = np.quantile(known, [0.5, *np.arange(1, bins) / bins])
            low, high = np.quantile(known, [0.1, 0.9])
            digits = 1 - math.floor(math.log10(high - low or abs(high) or 1))
            median, *cuts = (round(float(quantile), digits) for quantile in quantiles)
        cuts = sorted(set(cuts))
        return cls._of_counts(len(values), count_bins(known, cuts), cuts, median)

    @classmethod
    def of_levels(cls, codes: Floats, levels: int) -> Self:
        known = codes[~np.isnan(codes)]
        common = np.bincount(known[known >= 0].astype(np.intp), minlength=levels) >= RARE_ROWS
        return cls._of_counts(len(codes), count_levels(known, common.tolist()), [], None)

    @classmethod
    def _of_counts(cls, rows: int, counts: Ints, cuts: list[float], median: float | None) -> Self:
        known = int(counts.sum())
        shares = counts / known if known else np.arange(len(counts)) == len(counts) - 1
        return cls(
            rows=rows,
            missing=round(1 - known / rows, 6),
            median=median,
            cuts=cuts,
            shares=[float(f"{share:.3g}") for share in shares.tolist()],
        )


def count_bins(known: Floats, cuts: list[float]) -> Ints:
    at_most = [np.count_nonzero(known <= cut) for cut in cuts]
    return np.diff([0, *at_most, len(known)])


def count_levels(known: Floats, common: list[bool]) -> Ints:
    """The rows of each common level; and last, those of all other levels, unseen ones too."""
    counts = np.bincount(known.astype(np.intp) + 1, minlength=len(common) + 1)[1:] * common
    return np.append(counts, len(known) - counts.sum())
