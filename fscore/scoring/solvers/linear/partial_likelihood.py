"""The steps of a descent that are particular to Cox's model, and to Fine and Gray's.

With `e = exp(x b)`, the risk set at a time `t` weighs `S(t) = sum(e[T >= t]) + G(t-) sum(e /
G(T-))`, where the second sum is over the competing events before `t`. Breslow's hazard is `events /
S`. A row is expected to have `e` times the hazards of the risk sets that it is in, and the loss's
slope in its `x b` is that less its own events.

Rows are in the order of time, first down lane 0 and then down the next, so that a running sum is
one addition for each tile. Tied events are all counted at the first row of their time.

Where a column foretells the order of events, `e` overflows. Each risk set is therefore measured
against its own largest `e`, its `top`. A sum `decays` as it passes from one top to another.
"""

import numpy as np

from fscore.arrays import Floats
from fscore.compiled import lanes
from fscore.compiled.kernel import inlined
from fscore.compiled.lanes import LANES, load, store
from fscore.scoring.solvers.linear.problem import Problem

EVENTS, TIED_EVENTS, STAYING, UNCENSORED = range(4)
"""The parts of a split's risk sets: each row's events; those of all rows of its time; its
competing events over `G(T-)`; and `G(T-)`."""

WORK = 9
_TOPS, _DECAYS, _OWN, _SUMS, _HAZARDS, _STAYS, _LIFTS, _ONES, _ENDS = range(WORK)
"""The rows of the working memory. Each has two tiles more than the table."""

_OUT = -1e30
"""The `x b` of a row that is in no risk set."""
_NO_EVENT = -14.0
"""The log cumulative hazard where no event came by the horizon. Patients keep their order."""


@inlined
def residuals(
    problem: Problem, split: int, sums: Floats, work: Floats, out: Floats, expected: Floats
) -> None:
    """From each row's `x b` in `sums`, the events expected of it, and their excess in `out`."""
    parts, tiles = problem.risk_sets[split], len(sums)
    competing = len(parts) > STAYING
    floor = _largest(sums, parts[STAYING], work[_ENDS]) if competing else _OUT
    _rescale(sums, problem.weights[split], floor, work)
    _accumulate(work[_OWN], work[_DECAYS], -1, work[_ENDS], work[_SUMS], tiles)
    if competing:
        _keep_at_risk(sums, parts, floor, work)
    for tile in range(tiles):
        at_risk = max(load(work, (_SUMS, tile)), 1e-20)
        store(work, (_HAZARDS, tile), load(parts, (TIED_EVENTS, tile)) / at_risk)
    _accumulate(work[_HAZARDS], work[_DECAYS], 1, work[_ENDS], work[_SUMS], tiles)
    for tile in range(tiles):
        store(expected, tile, load(work, (_OWN, tile)) * load(work, (_SUMS, tile)))
    if competing:
        _expect_later(work, expected)
    for tile in range(tiles):
        store(out, tile, load(expected, tile) - load(parts, (EVENTS, tile)))


@inlined
def predict(problem: Problem, split: int, sums: Floats, work: Floats, out: Floats) -> float:
    """Write the test rows' log cumulative hazards at the horizon, and return the baseline's."""
    last, tiles = problem.last_events[split], len(sums)
    tile, lane = last % tiles, last // tiles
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


@inlined
def _accumulate(
    values: Floats, decays: Floats, step: int, ends: Floats, out: Floats, tiles: int
) -> None:
    """Decaying sums up to each row, in the order of time or, if `step` is -1, against it."""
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


@inlined
def _keep_at_risk(sums: Floats, parts: Floats, floor: float, work: Floats) -> None:
    """Add earlier competing events to each risk set. Their `e` is measured against `floor`."""
    tiles = len(sums)
    for tile in range(tiles):
        relative = lanes.exp(min(load(sums, tile) - floor, 0.0))
        store(work, (_STAYS, tile), relative * load(parts, (STAYING, tile)))
        lift = lanes.exp(load(work, (_TOPS, tile)) * -1.0 + floor)
        store(work, (_LIFTS, tile), lift * load(parts, (UNCENSORED, tile)))
        store(work, (_ONES, tile), 1.0)
    store(work, (_ONES, tiles), 1.0)
    _accumulate(work[_STAYS], work[_ONES], 1, work[_ENDS], work[_HAZARDS], tiles)
    for tile in range(tiles):
        earlier = load(work, (_HAZARDS, tile)) - load(work, (_STAYS, tile))
        store(work, (_SUMS, tile), load(work, (_SUMS, tile)) + earlier * load(work, (_LIFTS, tile)))


@inlined
def _expect_later(work: Floats, expected: Floats) -> None:
    """Add the events expected of a row after its competing event."""
    tiles = len(expected)
    for tile in range(tiles):
        store(work, (_LIFTS, tile), load(work, (_LIFTS, tile)) * load(work, (_HAZARDS, tile)))
    _accumulate(work[_LIFTS], work[_ONES], -1, work[_ENDS], work[_HAZARDS], tiles)
    for tile in range(tiles):
        later = load(work, (_HAZARDS, tile)) - load(work, (_LIFTS, tile))
        store(expected, tile, load(expected, tile) + later * load(work, (_STAYS, tile)))
