"""The steps of a descent that are particular to Cox's model, and to Fine and Gray's.

With `e = exp(x b)`, the risk set at a time `t` weighs `S(t) = sum(e[T >= t]) + G(t-) sum(e /
G(T-))`, where the second sum is over the competing events before `t`. Breslow's hazard is `events /
S`. A row is expected to have `e` times the hazards of the risk sets that it is in, and the loss's
slope in its `x b` is that less its own events.

Rows are in the order of time, first down lane 0 and then down the next, so that a running sum is
one addition for each tile. Tied events are all counted at the first row of their time.

Where a column foretells the order of events, `e` overflows. Each risk set is therefore measured
against its own largest `e`, its `top`. A sum `decays` as it passes from one top to another.
A competing event's `e / G(T-)` `stays` against one floor, from which each risk set `lifts` it.
"""

import numpy as np

from fscore.arrays import Floats
from fscore.compiled import lanes
from fscore.compiled.kernel import called, inlined
from fscore.compiled.lanes import LANES, load, store
from fscore.scoring.solvers.linear.problem import Problem

EVENTS, TIED_EVENTS, STAYING, UNCENSORED = range(4)
"""The parts of a split's risk sets: each row's events; those of all rows of its time; its
competing events over `G(T-)`; and `G(T-)`."""

WORK = 12
_TOPS, _DECAYS, _OWN, _STAYS, _LIFTS, _ONES, _AT_RISK, _HAZARDS = range(8)
_TOTALS, _TERMS, _SUMS, _ENDS = range(8, WORK)
"""The rows of the working memory."""
SPARE = 2
"""Each has so many tiles more than the table."""

_OUT = -1e30
"""The `x b` of a row that is in no risk set."""
_NO_EVENT = -14.0
"""The log cumulative hazard where no event came by the horizon. Patients keep their order."""


@called
def residuals(
    problem: Problem, split: int, sums: Floats, work: Floats, out: Floats, expected: Floats
) -> None:
    """From each row's `x b` in `sums`, the events expected of it, and their excess in `out`."""
    parts, tiles = problem.risk_sets[split], len(sums)
    competing = len(parts) > STAYING
    floor = _largest(sums, parts[STAYING], work[_ENDS]) if competing else _OUT
    _rescale(sums, problem.weights[split], floor, work)
    for tile in range(tiles + 1):
        store(work, (_ONES, tile), 1.0)
    for tile in range(tiles if competing else 0):
        relative = lanes.exp(min(load(sums, tile) - floor, 0.0))
        store(work, (_STAYS, tile), relative * load(parts, (STAYING, tile)))
        lift = lanes.exp(load(work, (_TOPS, tile)) * -1.0 + floor)
        store(work, (_LIFTS, tile), lift * load(parts, (UNCENSORED, tile)))
    _sum_risk_sets(work[_ONES], competing, work, work[_AT_RISK])
    for tile in range(tiles):
        at_risk = max(load(work, (_AT_RISK, tile)), 1e-15)
        store(work, (_AT_RISK, tile), at_risk)
        store(work, (_HAZARDS, tile), load(parts, (TIED_EVENTS, tile)) / at_risk)
    _share_out(work[_HAZARDS], competing, work, expected)
    for tile in range(tiles):
        store(out, tile, load(expected, tile) - load(parts, (EVENTS, tile)))


@inlined
def centre_in_risk_sets(problem: Problem, column: Floats, work: Floats, out: Floats) -> None:
    """From `expected * column` in `out`, take each expected event's mean over its risk set.

    That makes it the column's product with the Hessian in `x b`, at the last `residuals`.
    """
    competing = problem.risk_sets.shape[1] > STAYING
    _sum_risk_sets(column, competing, work, work[_TOTALS])
    for tile in range(len(out)):
        mean = load(work, (_TOTALS, tile)) / load(work, (_AT_RISK, tile))
        store(work, (_TOTALS, tile), mean * load(work, (_HAZARDS, tile)))
    _share_out(work[_TOTALS], competing, work, work[_TOTALS])
    for tile in range(len(out)):
        store(out, tile, load(out, tile) - load(work, (_TOTALS, tile)))


@inlined
def predict(problem: Problem, split: int, sums: Floats, work: Floats, out: Floats) -> float:
    """Write the test rows' log cumulative hazards at the horizon, and return the baseline's."""
    last, tiles = problem.last_events[split], len(sums)
    tile, lane = last % tiles, last // tiles
    _accumulate(work, work[_HAZARDS], _DECAYS, 1)
    baseline = _NO_EVENT if last < 0 else np.log(work[_SUMS, tile, lane]) - work[_TOPS, tile, lane]
    for place in range(problem.bounds[split], problem.bounds[split + 1]):
        slot = problem.tests[place]
        out[place, 0] = baseline + sums[slot // LANES, slot % LANES]
    return float(baseline)


@inlined
def _largest(sums: Floats, weights: Floats, ends: Floats) -> float:
    """Of the rows that have a weight. Each lane's own goes to `ends[0]`."""
    top = lanes.zeros_like(sums) + _OUT
    for tile in range(len(sums)):
        top = max(top, lanes.where_equal(load(weights, tile), 0.0, _OUT, load(sums, tile)))
    store(ends, 0, top)
    return float(lanes.largest(top))


@inlined
def _rescale(sums: Floats, weights: Floats, floor: float, work: Floats) -> None:
    """Find the tops, which are at least `floor`, each row's `e` against its own, and the decays.

    `decays[tile]` leads from the row before to the row in that tile.
    """
    tiles, ends = len(sums), work[_ENDS]
    _largest(sums, weights, ends)
    for lane in range(LANES - 1, -1, -1):
        ends[1, lane], floor = floor, max(floor, ends[0, lane])
    later = load(ends, 1)
    for tile in range(tiles - 1, -1, -1):
        own = lanes.where_equal(load(weights, tile), 0.0, _OUT, load(sums, tile))
        top = max(later, own)
        store(work, (_TOPS, tile), top)
        store(work, (_DECAYS, tile + 1), lanes.exp(later - top))
        store(work, (_OWN, tile), lanes.exp(own - top) * load(weights, tile))
        later = top
    for lane in range(LANES):
        work[_DECAYS, 0, lane] = work[_DECAYS, tiles, max(lane - 1, 0)]


@called
def _accumulate(work: Floats, values: Floats, decaying: int, step: int) -> None:
    """Sums up to each row, in the order of time or, if `step` is -1, against it."""
    tiles, decays, ends, out = work.shape[1] - SPARE, work[decaying], work[_ENDS], work[_SUMS]
    first, ahead = (0, 0) if step > 0 else (tiles - 1, 1)
    total, kept = lanes.zeros_like(values), lanes.zeros_like(values) + 1.0
    for passed in range(tiles):
        tile = first + step * passed
        decay = load(decays, tile + ahead)
        total, kept = total * decay + load(values, tile), kept * decay
    store(ends, 0, total)
    store(ends, 1, kept)
    # Now that each lane's own sum is known, the next lane can start from it.
    carried = np.float32(0)
    for passed in range(LANES):
        lane = passed if step > 0 else LANES - 1 - passed
        ends[2, lane], carried = carried, carried * ends[1, lane] + ends[0, lane]
    total = load(ends, 2)
    for passed in range(tiles):
        tile = first + step * passed
        total = total * load(decays, tile + ahead) + load(values, tile)
        store(out, tile, total)


@called
def _sum_risk_sets(values: Floats, competing: bool, work: Floats, out: Floats) -> None:
    """The sum of `e * values` over the risk set that begins at each row."""
    tiles = work.shape[1] - SPARE
    for earlier in range(1 + competing):
        weights = work[_STAYS if earlier else _OWN]
        for tile in range(tiles):
            store(work, (_TERMS, tile), load(weights, tile) * load(values, tile))
        _accumulate(work, work[_TERMS], _ONES if earlier else _DECAYS, 1 if earlier else -1)
        for tile in range(tiles):
            total = load(work, (_SUMS, tile))
            if earlier:
                others = total - load(work, (_TERMS, tile))
                total = load(out, tile) + others * load(work, (_LIFTS, tile))
            store(out, tile, total)


@called
def _share_out(hazards: Floats, competing: bool, work: Floats, out: Floats) -> None:
    """For each row, `e` times the sum of `hazards` over the risk sets that it is in."""
    tiles = work.shape[1] - SPARE
    for tile in range(tiles if competing else 0):
        store(work, (_TERMS, tile), load(hazards, tile) * load(work, (_LIFTS, tile)))
    for later in range(1 + competing):
        terms = work[_TERMS] if later else hazards
        _accumulate(work, terms, _ONES if later else _DECAYS, -1 if later else 1)
        for tile in range(tiles):
            total = load(work, (_SUMS, tile))
            if later:
                others = total - load(terms, tile)
                store(out, tile, load(out, tile) + others * load(work, (_STAYS, tile)))
            else:
                store(out, tile, total * load(work, (_OWN, tile)))
