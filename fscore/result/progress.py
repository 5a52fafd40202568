"""What a run says while it searches."""

from collections.abc import Callable
from typing import Literal

from fscore.schema import Record

Stop = Literal["completed", "max_evaluations", "patience"]


class Point(Record):
    """One iteration of a run."""

    iteration: int
    """0 is the first population."""
    best_fitness: float
    """Of the panel that the run would return if it stopped here. Lower is better. It never rises
    for an optimizer, but `auto` and `filter` may come to prefer a panel with a higher one."""
    mean_fitness: float
    """Of this iteration's population."""
    n_features: int
    """Columns in that panel."""
    evaluations: int
    """Subsets evaluated so far."""


class BestPanel(Record):
    """The panel that a run would return if it stopped now."""

    features: list[str]
    fitness: float
    """On the inner folds: optimistic."""
    validated: Literal[False] = False
    """Nothing has tested this panel on other patients."""


OnIteration = Callable[[Point, BestPanel], None]
"""Hears each iteration of a run. It may raise to stop the run."""
