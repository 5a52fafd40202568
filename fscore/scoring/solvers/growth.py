"""How a forest is grown. Unlike the kernels, this loads without Numba."""

from typing import NamedTuple


class Growth(NamedTuple):
    trees: int
    max_depth: int
    min_leaf: int
    max_draws: int = 2**31
    """A tree's bootstrap sample is no larger."""
    min_tried: int = 1
    """The fewest columns that a split chooses among."""
