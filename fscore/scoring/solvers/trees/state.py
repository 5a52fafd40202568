"""What a forest is grown from, and the memory that it grows in."""

from typing import NamedTuple

from fscore.arrays import Floats, Ints
from fscore.compiled.draws import Stream

GROUP = 4
"""Columns counted in one pass. Alone, each addition to a busy bin would wait for the last."""


class Forest(NamedTuple):
    """What every mask shares."""

    bins: Ints
    """Column, row."""
    levels: Ints
    """The bins that each column uses."""
    y: Ints
    """Each row's class, or its response as a whole number of 16 bits."""
    tallies: Floats
    """Row, tally: what a leaf averages. Empty if `y` is classes."""
    trees: int
    max_depth: int
    min_draws: int
    """The least weight of a leaf."""
    max_draws: int
    """The largest bootstrap sample."""
    min_tried: int
    share_tried: float
    """A split chooses among this share of the columns, or their square root if that is more."""


class Nodes(NamedTuple):
    """Room to keep the trees in, or none. The roots come first."""

    splits: Ints
    """For each node: its column or -1, the last bin that goes left, and its left child."""
    counts: Ints
    """For each node, the draws of each class, or all draws and the sum of their responses."""
    sums: Floats
    """For each node, the sums of the tallies of its draws."""


class Tree(NamedTuple):
    """The working memory of a growing tree."""

    sample: Ints
    """The rows drawn, a node's side by side: `row << 32 | y << 16 | draws`."""
    asked: Ints
    """The test rows, likewise: `row << 32 | place in the result`."""
    spare: Ints
    columns: Ints
    group: Ints
    uncut_until: Ints
    """A column with no cut in a node has none below it. For each column, where that node ends;
    and last, the furthest of those ends."""
    passed: Ints
    """One number: the room that the samples of earlier trees took, which `uncut_until` counts."""
    cells: Ints
    histograms: Ints
    """The draws in each bin, flat and as (class, column, vector, lane). Zeros between uses."""
    pairs: Ints
    paired: Ints
    """The same room, for responses. A bin is one word, `sum << 32 | draws`, or two lanes."""
    running: Ints
    """Class, vector, lane: the draws up to each bin of the column last scanned."""
    stack: Ints
    counts: Ints
    """Nodes to visit: ranges of `sample` and `asked`, depth and number; and their counts."""
    stream: Stream
