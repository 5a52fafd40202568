"""From a cohort's values to a numeric design, learned from training rows only."""

from typing import Self

import numpy as np
from scipy.stats.contingency import crosstab
from sklearn.base import BaseEstimator, TransformerMixin

from fscore.arrays import Bools, Floats, Ints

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


class Encoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Impute, encode and scale. Each feature becomes one block of design columns.

    The input has a column per feature: numbers, or level codes where `categorical`, with NaN
    for a gap. A block's columns are standardised if they stand for a number or a two-level
    category. Other indicators are only centred, which makes two different levels as far apart
    as two random values of a standardised number. A `brief` category shows one level only.
    """

    def __init__(self, categorical: Bools, brief: Bools | None = None) -> None:
        self.categorical, self.brief = categorical, brief

    def fit(self, values: Floats, y: Ints | None = None) -> Self:
        self.fit_transform(values)
        return self

    def fit_transform(self, values: Floats, y: Ints | None = None) -> Floats:
        gaps = np.isnan(values).sum(axis=0)
        blocks = {feature: [VALUE, GAP] for feature in np.flatnonzero(gaps >= MIN_GAPS)}
        blocks |= {f: _levels(values[:, f]) for f in np.flatnonzero(self.categorical)}
        if self.brief is not None:
            blocks |= {f: blocks[f][:1] for f in np.flatnonzero(self.brief)}
        widths = np.ones(len(gaps), dtype=np.intp)
        widths[list(blocks)] = [len(block) for block in blocks.values()]
        self.starts_ = np.concatenate([[0], np.cumsum(widths)])
        self.feature_ = np.repeat(np.arange(len(gaps)), widths)
        self.shows_ = np.full(len(self.feature_), VALUE)
        for feature, block in blocks.items():
            self.shows_[self.starts_[feature] : self.starts_[feature + 1]] = block

        self.impute_ = np.zeros(len(gaps))
        partial = (gaps > 0) & (gaps < len(values))
        self.impute_[partial] = np.nanmedian(values[:, partial], axis=0)
        self.impute_[gaps == 0] = _middle(values[:, gaps == 0])
        x = self._expand(values)

        low, high = x.min(axis=0), x.max(axis=0)
        mean, reach = x.mean(axis=0), MAX_DEVIATIONS * x.std(axis=0)
        reach[((x == low) | (x == high)).all(axis=0)] = np.inf
        self.low_, self.high_ = np.maximum(low, mean - reach), np.minimum(high, mean + reach)
        np.clip(x, self.low_, self.high_, out=x)

        self.centre_, spread = np.where(high > low, x.mean(axis=0), low), x.std(axis=0)
        standardise = (self.shows_ == VALUE) | (widths[self.feature_] == 1)
        self.scale_ = np.where(standardise & (high > low) & (spread > 0), spread, 1.0)
        return self._standardise(x)

    def transform(self, values: Floats) -> Floats:
        return self._standardise(np.clip(self._expand(values), self.low_, self.high_))

    def _expand(self, values: Floats) -> Floats:
        x = values.take(self.feature_, axis=1)
        gap = np.isnan(x)
        flags = self.shows_ != VALUE
        np.copyto(x, np.where(self.shows_ == GAP, gap, x == self.shows_), where=flags)
        np.copyto(x, self.impute_[self.feature_], where=gap & ~flags)
        return x

    def _standardise(self, x: Floats) -> Floats:
        x -= self.centre_
        x /= self.scale_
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
    return len(_levels(codes)) - 1, excess / np.sqrt(2 * freedom)


def _middle(values: Floats) -> Floats:
    """Column medians; a plain sort is several times faster than `np.median` on wide tables."""
    ordered = np.sort(values, axis=0)
    middle: Floats = (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
    return middle


def _levels(codes: Floats) -> list[int]:
    """The levels that get a design column, commonest first. A gap is a level."""
    levels, counts = np.unique(np.nan_to_num(codes, nan=GAP).astype(int), return_counts=True)
    common: list[int] = levels[np.argsort(-counts, kind="stable")].tolist()
    return common[1:] if len(common) == 2 else common[:MAX_LEVELS]
