"""How far a column of new rows has moved from training, and when that is plainly a fault."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.models.evaluation import Drift
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.distribution import Distribution, count_bins, count_levels
from fscore.notes import Note, critical

MIN_ROWS = 5
PLAIN_Z = 4.0
"""A plain shift is this many standard errors from none, so that chance does not raise it."""
PLAIN_RANK = 0.85
"""The chance that a new value is above a training value, or below it, in a plain shift."""
PLAIN_LEVELS = 0.6
"""The share of rows that would have to change level to undo a plain shift."""
RESCALED_RATIO = 1.8
"""A plain shift is taken for another unit if the median has changed by this factor."""
MOVED_PSI = 0.1
MOVED_MISSING = 0.1
MOVED_Z = 3.0


class _Contrast:
    """New values in the bins of a training distribution. `levels` is None for numbers."""

    def __init__(
        self, training: Distribution, values: Floats, levels: Sequence[str | None] | None
    ) -> None:
        self.training, self.rows, self.levels = training, len(values), levels
        missing = np.isnan(values)
        self.known = values.compress(~missing) if missing.any() else values
        self.missing = 1 - len(self.known) / self.rows
        self.trained = max(1.0, training.rows * (1 - training.missing))
        self.expected = np.array(training.shares) / sum(training.shares)
        if levels is None:
            self.counts = count_bins(self.known, training.cuts)
        else:
            self.counts = count_levels(self.known, (self.expected[:-1] > 0).tolist())
        self.shares = self.counts / max(1, len(self.known))

    def plain_shift(self) -> str | None:
        was = self.training.missing
        if 1 - self.missing <= (1 - was) / 2 and self._missing_z() > PLAIN_Z:
            return (
                f"has no usable value in {self.missing:.0%} of rows, against {was:.0%} in training"
            )
        if len(self.known) < MIN_ROWS:
            return None
        return self.shift_of_numbers() if self.levels is None else self._shift_of_levels()

    def movement(self) -> str | None:
        was = self.training.missing
        if abs(self.missing - was) >= MOVED_MISSING and abs(self._missing_z()) > MOVED_Z:
            return f"is missing in {self.missing:.0%} of rows, against {was:.0%} in training"
        psi, error = self.psi()
        if psi >= max(MOVED_PSI, MOVED_Z * error):
            return f"is spread differently from training, with a stability index of {psi:.2f}"
        return None

    def psi(self) -> tuple[float, float]:
        """The index beyond chance, and its standard error when nothing has changed.

        By chance alone it is a chi-squared variable times 1/n + 1/m.
        """
        used = (self.counts > 0) | (self.expected > 0)
        size, freedom = len(self.known), int(used.sum()) - 1
        if not size:
            return 0.0, 0.0
        new, old = (
            (counts + 0.5) / (counts + 0.5).sum()
            for counts in (self.counts[used], self.expected[used] * self.trained)
        )
        unit = 1 / size + 1 / self.trained
        index = float(((new - old) * np.log(new / old)).sum())
        return max(0.0, index - freedom * unit), math.sqrt(2 * freedom) * unit

    def _missing_z(self) -> float:
        was, rows = self.training.missing, self.training.rows
        pooled = (was * rows + self.missing * self.rows + 1) / (rows + self.rows + 2)
        return (self.missing - was) / math.sqrt(pooled * (1 - pooled) * (1 / rows + 1 / self.rows))

    def shift_of_numbers(self) -> str | None:
        # Zeros are zeros in any unit, so the other values are also compared without them.
        for first in range(2 if self.training.cuts[:1] == [0] else 1):
            if side := self._side(self.counts[first:], self.expected[first:]):
                median, was = float(np.median(self.known)), self.training.median
                medians = f": its median is {median:.4g}, against {was:.4g}" if was else ""
                return f"is far {side} than in training{medians}"
        return None

    def _side(self, counts: Ints, expected: Floats) -> str | None:
        size, trained = int(counts.sum()), expected.sum() * self.trained
        if not size or trained < 1:
            return None
        ranks = (np.cumsum(expected) - expected / 2) / expected.sum()
        lead = float(counts @ ranks) / size - 0.5
        if abs(lead) < PLAIN_RANK - 0.5:
            return None
        if len(counts) > 5 and (distinct := len(np.unique(self.known))) > 1:
            size = min(size, 2 * distinct)  # one patient's visits repeat their age and height
        if abs(lead) < PLAIN_Z * math.sqrt((1 / size + 1 / trained) / 12):
            return None
        return "higher" if lead > 0 else "lower"

    def _shift_of_levels(self) -> str | None:
        changed = float(np.abs(self.shares - self.expected).sum()) / 2
        error = math.sqrt(1 / len(self.known) + 1 / self.trained) / 2
        by_chance = error * float(np.sqrt(self.expected * (1 - self.expected)).sum())
        unseen = self.shares[-1] - self.expected[-1]
        if unseen > max(0.5, PLAIN_Z * error):
            return f"has an unknown or rare level in {self.shares[-1]:.0%} of its values"
        if changed > max(PLAIN_LEVELS, by_chance + PLAIN_Z * error):
            return f"has other levels than in training, in {changed:.0%} of its values"
        return None


def shift_notes(columns: Sequence[InputColumn], values: Floats) -> Iterator[Note]:
    """A critical note for each column that has plainly shifted."""
    for column, own in zip(columns, values.T, strict=True):
        if reason := _plain_shift(column, _contrast(column, own)):
            advice = "Check its unit, its coding and its source before you use these risks."
            yield critical("column_shifted", f"{column.name!r} {reason}. {advice}", column.name)


def rescaled(column: InputColumn, values: Floats) -> Bools:
    """If these numbers have plainly shifted to another scale, those that lie nearer to that one."""
    contrast, was = _contrast(column, values), column.distribution.median or 0
    if column.kind != "numeric" or was <= 0 or not contrast.shift_of_numbers():
        return np.zeros(len(values), dtype=bool)
    now = float(np.median(contrast.known))
    between = math.sqrt(was * max(now, 0))
    higher, lower = now >= was * RESCALED_RATIO, now <= was / RESCALED_RATIO
    return (higher & (values > between)) | (lower & (values < between) & (values > 0))


def column_drift(column: InputColumn, values: Floats) -> Drift:
    contrast = _contrast(column, values)
    return _drift(column.name, contrast, _plain_shift(column, contrast), column.kind == "date")


def number_drift(name: str, training: Distribution, values: Floats) -> Drift:
    contrast = _Contrast(training, values, None)
    return _drift(name, contrast, contrast.plain_shift(), dates=False)


def _contrast(column: InputColumn, values: Floats) -> _Contrast:
    levels = column.levels if column.kind == "categorical" else None
    return _Contrast(column.distribution, values, levels)


def _plain_shift(column: InputColumn, contrast: _Contrast) -> str | None:
    """Later rows have later dates, and a tick box may well be ticked less often."""
    expected = (column.kind == "date" and contrast.missing < 0.5) or (
        column.is_tick_box and column.distribution.missing > 0.5 and not contrast.counts[-1]
    )
    return None if expected else contrast.plain_shift()


def _drift(name: str, contrast: _Contrast, shift: str | None, dates: bool) -> Drift:
    training, known, reason = contrast.training, contrast.known, shift or contrast.movement()
    if contrast.levels is None:
        cuts = [str(np.datetime64(int(cut), "D")) if dates else f"{cut:g}" for cut in training.cuts]
        bins = [*(f"up to {cut}" for cut in cuts), f"above {cuts[-1]}" if cuts else "all"]
    else:
        bins = [*(level or "" for level in contrast.levels), "(other)"]
    shown = np.flatnonzero((contrast.counts > 0) | (contrast.expected > 0))
    return Drift(
        name=name,
        kind="date" if dates else "numeric" if contrast.levels is None else "categorical",
        status="shifted" if shift else "moved" if reason else "stable",
        reason=reason and f"{name!r} {reason}.",
        psi=contrast.psi()[0] if len(known) else None,
        missing=contrast.missing,
        training_missing=training.missing,
        median=float(np.median(known)) if len(known) and contrast.levels is None else None,
        training_median=training.median,
        bins=[bins[at] for at in shown],
        shares=contrast.shares[shown].tolist(),
        training_shares=contrast.expected[shown].tolist(),
    )
