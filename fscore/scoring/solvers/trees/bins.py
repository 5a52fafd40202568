"""Cut columns into quantile bins."""

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import kernel

BINS = 64


@kernel
def cut_into_bins(columns: Floats, ordered: Floats) -> tuple[Ints, Ints, Floats]:
    """Bins of near-equal counts that never part equal values; few values get a bin each.

    Also returns the bins that each column uses, and the threshold above each bin.
    """
    rows = columns.shape[1]
    bins, levels = np.empty(columns.shape, np.int8), np.empty(len(columns), np.int64)
    edges, thresholds = np.empty(BINS, np.float32), np.zeros((len(columns), BINS), np.float32)
    for column in range(len(columns)):
        # `steps` counts the changes of value still ahead; the open bin began at row `opened`.
        values, steps, used, opened = ordered[column], 0, 1, 0
        for row in range(1, rows):
            steps += values[row] > values[row - 1]
        edges.fill(np.inf)
        for row in range(1, rows):
            if values[row] > values[row - 1]:
                left = BINS - used
                if left and (steps <= left or (row - opened) * (left + 1) >= rows - opened):
                    halfway = np.float32((values[row - 1] + values[row]) / 2)
                    below = halfway if halfway < values[row] else values[row - 1]
                    thresholds[column, used - 1] = below
                    edges[used], used, opened = values[row], used + 1, row
                steps -= 1
        levels[column] = used
        for row in range(rows):
            found = 0
            for half in (32, 16, 8, 4, 2, 1):
                found += half * (columns[column, row] >= edges[found + half])
            bins[column, row] = found
    return bins, levels, thresholds
