"""From a cohort's values to a numeric design, learned from training rows only."""

from typing import Self

import numpy as np
lazy from scipy.stats.contingency import crosstab

from fscore.arrays import Bools, Floats, Ints
from fscore.schema import Record
from fscore.stored_arrays import Indices, Vector, require

MAX_LEVELS = 24
"""A category's commonest levels get a design column each; the rest share the all-zero row."""
MIN_GAPS = 10
"""With this many gaps, being unmeasured gets a design column of its own."""
MAX_DEVIATIONS = 4.0
"""Values further from the mean are pulled in, so that a mistyped cell cannot rule a model."""

MAX_CELLS = 2**24
MIN_ROOM = 500
"""A design of all candidates gives categories up to that many cells, or this many columns."""

# What a design column shows of its feature, when it is not one level's code.
VALUE = -2
GAP = -3


class Encoder(Record):
    """Impute, encode and scale. Each feature becomes one block of design columns.

    The input has a column per feature: numbers, or level codes, with NaN for a gap. A block's
    columns are standardised if they stand for a number or a two-level category. Other indicators
    are only centred, which makes two different levels as far apart as two random values of a
    standardised number.
    """

    typical: Vector
    """Each feature's median, which fills its gaps; or its commonest level, which may be `GAP`."""
    feature: Indices
    """This and the rest have an entry for each design column."""
    shows: Indices
    """`VALUE`, `GAP`, or the code of the level that it indicates."""
    low: Vector
    high: Vector
    centre: Vector
    scale: Vector

    @classmethod
    def learn(
        cls, values: Floats, categorical: Bools, brief: Bools | None = None
    ) -> tuple[Self, Floats]:
        """The encoder, and these rows encoded. A `brief` category shows one level only."""
        gaps = np.isnan(values).sum(axis=0)
        typical, partial = np.zeros(len(gaps)), (gaps > 0) & (gaps < len(values))
        typical[partial] = np.nanmedian(values[:, partial], axis=0)
        typical[gaps == 0] = _middle(values[:, gaps == 0])

        blocks = {feature: [VALUE, GAP] for feature in np.flatnonzero(gaps >= MIN_GAPS)}
        for category in np.flatnonzero(categorical):
            common = _commonest(values[:, category])
            typical[category] = common[0]
            blocks[category] = _shown(common)[
                : 1 if brief is not None and brief[category] else None
            ]
        widths = np.ones(len(gaps), dtype=np.intp)
        widths[list(blocks)] = [len(block) for block in blocks.values()]
        feature, ends = np.repeat(np.arange(len(gaps)), widths), np.cumsum(widths)
        shows = np.full(len(feature), VALUE)
        for owner, block in blocks.items():
            shows[ends[owner] - len(block) : ends[owner]] = block
        x = _expand(values, feature, shows, typical)

        least, most = x.min(axis=0), x.max(axis=0)
        mean, reach = x.mean(axis=0), MAX_DEVIATIONS * x.std(axis=0)
        reach[((x == least) | (x == most)).all(axis=0)] = np.inf
        low, high = np.maximum(least, mean - reach), np.minimum(most, mean + reach)
        np.clip(x, low, high, out=x)

        centre, spread = np.where(most > least, x.mean(axis=0), least), x.std(axis=0)
        standardise = (shows == VALUE) | (widths[feature] == 1)
        scale = np.where(standardise & (most > least) & (spread > 0), spread, 1.0)
        encoder = cls(
            typical=typical,
            feature=feature,
            shows=shows,
            low=low,
            high=high,
            centre=centre,
            scale=scale,
        )
        return encoder, encoder._standardise(x)

    def transform(self, values: Floats) -> Floats:
        x = _expand(values, self.feature, self.shows, self.typical)
        np.minimum(np.maximum(x, self.low, out=x), self.high, out=x)
        return self._standardise(x)

    @property
    def width(self) -> int:
        return len(self.feature)

    @property
    def starts(self) -> Ints:
        """Where each feature's block begins, and where the last one ends."""
        return np.searchsorted(self.feature, np.arange(len(self.typical) + 1))

    @property
    def typical_row(self) -> Floats:
        """Of the design."""
        unmeasured = (self.shows[self.starts[:-1]] != VALUE) & (self.typical == GAP)
        row: Floats = self.transform(np.where(unmeasured, np.nan, self.typical)[None])[0]
        return row

    @property
    def extremes(self) -> Floats:
        """The lowest and the highest design row that any values can give."""
        return self._standardise(np.array([self.low, self.high]))

    def check(self, features: int) -> None:
        """Raise `ValueError` unless it encodes this many features, as it may not in a file."""
        parts = self.shows, self.low, self.high, self.centre, self.scale
        require(
            {len(part) for part in parts} == {self.width}, "the encoder's parts differ in length"
        )
        owners = np.array_equal(np.unique(self.feature), np.arange(features))
        in_order = owners and (np.diff(self.feature) >= 0).all() and len(self.typical) == features
        require(in_order, "the encoder does not fit the columns")
        with np.errstate(all="ignore"):
            require((np.abs(self.extremes) < 1e9).all(), "the encoder's scales are out of range")

    def _standardise(self, x: Floats) -> Floats:
        x -= self.centre
        x /= self.scale
        return x


def _expand(values: Floats, feature: Ints, shows: Ints, typical: Floats) -> Floats:
    x = values.take(feature, axis=1)
    gap = np.isnan(x)
    flags = shows != VALUE
    if flags.any():
        np.copyto(x, np.where(shows == GAP, gap, x == shows), where=flags)
    np.copyto(x, typical[feature], where=gap & ~flags)
    return x


def weak_categories(values: Floats, rows: Ints, categorical: Bools, strata: Ints) -> Bools:
    """The categories that must be brief for the design to fit: the least telling ones."""
    brief, room = np.zeros_like(categorical), MAX_CELLS // len(strata) - len(categorical)
    features = np.flatnonzero(categorical)
    if len(features) * (MAX_LEVELS - 1) <= max(room, MIN_ROOM):
        return brief
    extra, evidence = np.array([_association(values[rows, f], strata) for f in features]).T
    order = np.argsort(-evidence, kind="stable")
    brief[features[order]] = np.cumsum(extra[order]) > max(room, MIN_ROOM)
    return brief


def _association(codes: Floats, strata: Ints) -> tuple[int, float]:
    """A category's design columns beyond the first, and its chi-squared as a z score."""
    table = crosstab(np.nan_to_num(codes, nan=GAP), strata).count
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(strata)
    freedom = max(1, (table.shape[0] - 1) * (table.shape[1] - 1))
    excess = ((table - expected) ** 2 / expected).sum() - freedom
    return len(_shown(_commonest(codes))) - 1, excess / np.sqrt(2 * freedom)


def _middle(values: Floats) -> Floats:
    """Column medians; a plain sort is several times faster than `np.median` on wide tables."""
    ordered = np.sort(values, axis=0)
    middle: Floats = (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
    return middle


def _commonest(codes: Floats) -> list[int]:
    """A category's levels, commonest first. A gap is a level."""
    levels, counts = np.unique(np.nan_to_num(codes, nan=GAP).astype(int), return_counts=True)
    common: list[int] = levels[np.argsort(-counts, kind="stable")].tolist()
    return common


def _shown(common: list[int]) -> list[int]:
    """The levels that get a design column."""
    return common[1:] if len(common) == 2 else common[:MAX_LEVELS]
