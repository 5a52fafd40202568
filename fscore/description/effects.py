"""What each column does to the final model's prediction for a typical patient."""

import numpy as np

from fscore.arrays import Bools
from fscore.cohort.cohort import Cohort
from fscore.cohort.encoding import GAP
from fscore.description.patients import (
    MIN_VALUES,
    common_levels,
    is_two_valued,
    level_name,
    rounded_quantiles,
)
from fscore.description.small_counts import FEWEST
from fscore.models.fitted import FittedModel
from fscore.result import ColumnEffect

POINTS = 13


def column_effects(cohort: Cohort, mask: Bools, fitted: FittedModel) -> list[ColumnEffect]:
    """A column with too few values to describe is passed over."""
    panel, typical = cohort.features.keep(mask), fitted.encoder.typical
    typical = np.where(panel.categorical & (typical == GAP), np.nan, typical)
    effects = []
    for at, (name, kind) in enumerate(panel.kinds.items()):
        values = cohort.training.values[:, np.flatnonzero(mask)[at]]
        known, levels = values[~np.isnan(values)], panel.levels.get(name)
        if len(known) < MIN_VALUES:
            continue
        shown: list[float] | list[str]
        if levels is not None or (kind == "numeric" and is_two_valued(known)):
            tried = common_levels(known).tolist()
            shown = [level_name(level, levels) for level in tried]
            if len(tried) == 1 and len(values) - len(known) >= FEWEST:  # A tick box.
                tried, shown = [*tried, np.nan], [*shown, "(missing)"]
        else:
            tail = min(max(0.05, FEWEST / len(known)), 0.25)
            shares = np.linspace(tail, 1 - tail, POINTS)
            tried = shown = sorted(set(rounded_quantiles(known, shares)))
        rows = np.tile(typical, (len(tried), 1))
        rows[:, at] = tried
        said, outputs = fitted.predict(rows), cohort.outcome.shown_outputs
        predictions = {title: said[:, output].tolist() for title, output in outputs.items()}
        effects.append(ColumnEffect(column=name, kind=kind, values=shown, predictions=predictions))
    return effects
