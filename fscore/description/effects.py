"""What each column does to the final model's prediction for a typical patient."""

from typing import Any

import numpy as np

from fscore.arrays import Bools, Floats
from fscore.cohort.cohort import Cohort
from fscore.cohort.encoding import GAP, MIN_GAPS
from fscore.description.patients import (
    MIN_VALUES,
    common_levels,
    has_levels,
    level_name,
    rounded_quantiles,
)
from fscore.description.small_counts import FEWEST
from fscore.models.fitted import FittedModel
from fscore.result import MISSING_LEVEL, ColumnEffect, Contrast

POINTS = 13

_Tried = tuple[list[float], list[tuple[int, int]]]
"""Values of a column, and the pairs of their places to contrast."""


def column_effects(cohort: Cohort, mask: Bools, fitted: FittedModel) -> list[ColumnEffect]:
    """A column with too few values to describe is passed over."""
    panel, typical, outcome = cohort.features.keep(mask), fitted.encoder.typical, cohort.outcome
    typical = np.where(panel.categorical & (typical == GAP), np.nan, typical)
    effects = []
    for at, (name, kind) in enumerate(panel.kinds.items()):
        values = cohort.training.values[:, np.flatnonzero(mask)[at]]
        if np.count_nonzero(~np.isnan(values)) < MIN_VALUES:
            continue
        levels = panel.levels.get(name)
        counted = has_levels(values, kind, levels)
        tried, pairs = _levels(values) if counted else _range(values)
        shown: list[Any] = [level_name(value, levels) for value in tried] if counted else tried
        rows = np.tile(typical, (len(tried) + 2, 1))
        rows[:-1, at] = [*tried, np.nan]
        *_, unmeasured, median = said = fitted.predict(rows)
        contrasts = [
            Contrast(value=shown[one], reference=shown[other], effect=effect)
            for one, other in pairs
            if (effect := outcome.contrast(said[one], said[other])) is not None
        ]
        if not counted and np.isnan(values).sum() >= MIN_GAPS:
            [middle] = rounded_quantiles(values[~np.isnan(values)], [0.5])
            if (effect := outcome.contrast(unmeasured, median)) is not None:
                contrasts.append(Contrast(value=MISSING_LEVEL, reference=middle, effect=effect))
        drawn = {title: said[:-2, n].tolist() for title, n in outcome.shown_outputs.items()}
        effects.append(
            ColumnEffect(
                column=name, kind=kind, values=shown, predictions=drawn, contrasts=contrasts
            )
        )
    return effects


def _levels(values: Floats) -> _Tried:
    tried = common_levels(values).tolist()
    if np.isnan(values).sum() >= MIN_GAPS:  # A blank tick box, say, is an answer of its own.
        tried.append(np.nan)
    return tried, [(place, 0) for place in range(1, len(tried))]


def _range(values: Floats) -> _Tried:
    known = values[~np.isnan(values)]
    tail = min(max(0.05, FEWEST / len(known)), 0.25)
    low, high, *steps = rounded_quantiles(known, [0.25, 0.75, *np.linspace(tail, 1 - tail, POINTS)])
    tried = sorted({low, high, *steps})
    pair = (tried.index(high), tried.index(low)) if low < high else (len(tried) - 1, 0)
    return tried, [pair] if tried[1:] else []
