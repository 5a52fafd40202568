"""How much the rows that share a key resemble each other, beyond what the key's order explains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints

PAIRS = 600
MIN_DIFFERENCES = 4
"""A column that would tell fewer random pairs apart than this is no evidence either way."""


class Key(NamedTuple):
    """A column, as far as equality and order go."""

    name: str
    codes: Floats
    """Its numbers, or its labels' places in sorted order; NaN for a gap."""
    text: bool
    """Its values are labels, so that two differ or do not."""


class Resemblance(NamedTuple):
    """A column's gain is 1 if it never varies within a key, and 0 if the key tells nothing."""

    gain: float
    """The mean over the columns."""
    outcome_gain: float
    alike: int
    """Columns with a clear gain."""
    fixed: int
    """Columns that hardly vary within a key, as age and sex do not within a patient."""
    varying: int
    """Columns that vary within a key by more than its accidental repeats explain."""
    strangers: float
    """The share of pairs that have the same key by accident."""
    mixed: bool
    """Some pairs are all but equal and the rest unrelated, as for a code in a table of copies."""


def resemblance(key: Key, witnesses: Sequence[Key]) -> Resemblance:
    """Compare pairs that share the key with pairs whose keys are next in order.

    Two patients aged 60 are no more alike than one of 60 and one of 61, so an age gains nothing.
    The last witness is the outcome. Some value of the key must repeat.
    """
    others = [witness for witness in witnesses if witness.name != key.name]
    rows = np.array(_pairs(key.codes))
    values = np.stack([witness.codes[rows] for witness in others], axis=-1)
    labels = np.array([witness.text for witness in others])
    same, next_door, random = _distances(values[0], values[1:], labels)
    known = ~np.isnan(same + next_door + random)
    same, next_door, random = (np.where(known, each, 0) for each in (same, next_door, random))
    lead, chance = next_door - same, random.sum(axis=0)
    telling = chance >= MIN_DIFFERENCES
    z = lead.sum(axis=0) / np.sqrt((lead**2).sum(axis=0) + 1e-9)
    gains = np.where(telling & (z > 2), lead.sum(axis=0) / np.maximum(chance, 1e-9), 0)
    alike = (gains > 0.15) & (z > 2.5)
    alike[-1] &= gains[-1] > 0.35  # any good predictor gains a little on the outcome
    change = same.sum(axis=0) / np.maximum(chance, 1e-9)
    weights = (gains * z) ** 2
    scale = (random @ weights).mean()
    # Half of the accidental pairs are further apart than the pair that they are set beside.
    strangers = 2 * float((lead @ weights < -0.01 * scale).mean())
    loose = same @ weights >= 0.2 * scale
    loose_gain = (lead @ weights)[loose].sum() / max(scale * loose.sum(), 1e-9)
    return Resemblance(
        gain=gains @ chance / max(chance[telling].sum(), 1e-9),
        outcome_gain=gains[-1] * (z[-1] > 4),
        alike=int(alike.sum()),
        fixed=int(((change <= 0.1) & (gains > 0.4) & (z > 3.5)).sum()),
        varying=int((telling & (change > 0.03 + 2 * strangers)).sum()),
        strangers=strangers,
        mixed=bool(strangers > 0.2 and loose.mean() < 0.9 and loose_gain < 0.18),
    )


def _pairs(key: Floats) -> tuple[Ints, Ints, Ints, Ints]:
    """Some rows, and for each a row with its key, one with the next key, and one at random."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(~np.isnan(key)))
    rows = rows[np.argsort(key[rows], kind="stable")]
    first = np.r_[True, np.diff(key[rows]) != 0]
    starts, level = np.flatnonzero(first), np.cumsum(first) - 1
    sizes = np.diff(starts, append=len(rows))
    at = rng.permutation(np.flatnonzero(~first))[:PAIRS]
    step = rng.choice([-1, 1], len(at))
    beside = level[at] + np.where(np.isin(level[at] + step, [-1, len(starts)]), -step, step)
    neighbours = rows[starts[beside] + rng.integers(sizes[beside])]
    return rows[at], rows[at - 1], neighbours, rng.choice(rows, len(at))


def _distances(anchors: Floats, partners: Floats, categorical: Bools) -> Floats:
    """From 0 to 1 for each cell, on the scale that the last partners set. NaN beside a gap."""
    apart = np.abs(partners - anchors)
    ordered = np.sort(np.where(apart[-1] > 0, apart[-1], np.inf), axis=0)
    median = ordered[np.isfinite(ordered).sum(axis=0) // 2, np.arange(ordered.shape[1])]
    return np.where(categorical, np.sign(apart), np.minimum(1, apart / (2 * median)))
