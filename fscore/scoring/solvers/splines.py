"""Expand each numeric column of a design into three shapes, whose sum can be a smooth curve.

The shapes are the value, its rank and its squared rank. The rank follows a skewed measurement
where most patients are, and its square allows a U shape. Each shape is straight between knots at
the column's quantiles, so a fitted curve is exactly a short table of points.
"""

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.kernel import kernel
from fscore.scoring.design import Design

KNOTS = 17
SHAPES = 3
VALUE_SCALE, RANK_SCALE, BEND_SCALE = 0.7, 0.7, 0.5
"""The standard deviation of each shape. A ridge penalty bears harder on a smaller one."""


def has_inner_values(x: Floats, lowest: Floats, highest: Floats) -> Bools:
    """The columns with more than two values, which alone can have a curve."""
    inner: Bools = ((x > lowest) & (x < highest)).any(axis=0)
    return inner


class Splines:
    """Learned from the values of training rows. Columns with two values are left as they are."""

    def __init__(self, x: Floats) -> None:
        self.lowest, self.highest = x.min(axis=0), x.max(axis=0)
        self.numeric = has_inner_values(x, self.lowest, self.highest)
        ordered = np.array(x.T[self.numeric], np.float32, order="C")
        ordered.sort()
        self.knots, ranks = _quantiles(ordered)
        """Knots by numeric columns."""
        rank = (ranks - 0.5) * 12**0.5
        bend = (rank**2 - 1) / 0.8**0.5
        self.shapes = np.array([VALUE_SCALE * self.knots, RANK_SCALE * rank, BEND_SCALE * bend])
        """Shapes by knots by numeric columns."""
        self.places = np.r_[0, np.cumsum(np.where(self.numeric, SHAPES, 1))]
        """Where each column's shapes begin in the expanded design."""

    def expand(self, design: Design) -> Design:
        x = np.empty((len(design.x), self.places[-1]), np.float32)
        x[:, self.places[:-1][~self.numeric]] = design.x[:, ~self.numeric]
        numbers = np.ascontiguousarray(design.x.compress(self.numeric, axis=1), np.float32)
        slopes = self.slopes(self.shapes).astype(np.float32)
        heights = self.shapes.astype(np.float32)
        _interpolate(numbers, self.knots, heights, slopes, self.places[:-1][self.numeric], x)
        return Design(x, self.places[design.starts], design.y, design.outcome)

    def slopes(self, heights: Floats) -> Floats:
        """Between each knot and the next, of curves with these heights at the knots."""
        widths = np.diff(self.knots, axis=0)
        slopes: Floats = np.diff(heights, axis=-2) / np.where(widths > 0, widths, 1)
        return slopes


@kernel
def _quantiles(ordered: Floats) -> tuple[Floats, Floats]:
    """Each column's knots, and the share of its values below each, counting ties as half."""
    columns, rows = ordered.shape
    knots, ranks = np.empty((KNOTS, columns), np.float32), np.empty((KNOTS, columns), np.float32)
    for column, values in enumerate(ordered):
        below = through = 0
        for knot in range(KNOTS):
            value = values[(knot * (rows - 1) + KNOTS // 2) // (KNOTS - 1)]
            while values[below] < value:
                below += 1
            while through < rows and values[through] <= value:
                through += 1
            knots[knot, column], ranks[knot, column] = value, (below + through) / (2 * rows)
    return knots, ranks


@kernel
def _interpolate(
    numbers: Floats, knots: Floats, heights: Floats, slopes: Floats, places: Ints, out: Floats
) -> None:
    """Write each number's shapes from its place in `out`. Past the end knots they are flat."""
    for column, place in enumerate(places):
        edges = knots[:, column].copy()
        for row in range(len(numbers)):
            value = min(max(numbers[row, column], edges[0]), edges[-1])
            knot = 0
            for half in (8, 4, 2, 1):
                knot += half * (value >= edges[knot + half])
            for shape in range(SHAPES):
                rise = slopes[shape, knot, column] * (value - edges[knot])
                out[row, place + shape] = heights[shape, knot, column] + rise
