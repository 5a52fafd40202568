"""What the sampler knows of a run's training rows."""

from collections.abc import Callable
from typing import NamedTuple

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.design import Design


class Sample(NamedTuple):
    design: Design
    gaps: Bools
    """Rows by features: where the design has a value filled in."""
    groups: Ints
    sites: Ints
    values: Callable[[int], Floats]
    """A feature's numbers or level codes. The design pools its rare levels."""
    is_code: Callable[[int], bool]
    """Whether a feature is a category, or numbers that name places."""
