"""What the kernels of logistic and Cox regression are given. Rows are laid out as (tile, lane)."""

from typing import NamedTuple

from fscore.arrays import Floats, Ints


class Problem(NamedTuple):
    """What every mask shares. It has either `y` and `counts`, or the last two arrays."""

    weights: Floats
    """For each split, how often it trains on each row."""
    tests: Ints
    bounds: Ints
    """The splits' test rows end to end, and where each split's begin."""
    y: Ints
    counts: Ints
    """For each split, the training rows of each class."""
    risk_sets: Floats
    """For each split, the parts that `partial_likelihood` names, or the first two of them."""
    last_events: Ints
    """For each split, the place in the order of time of its last event by the horizon, or -1."""
