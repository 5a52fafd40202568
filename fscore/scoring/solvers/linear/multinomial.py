"""The steps of a descent that are particular to classes."""

from fscore.arrays import Floats, Ints
from fscore.compiled import lanes
from fscore.compiled.kernel import inlined
from fscore.compiled.lanes import LANES, load, store
from fscore.scoring.solvers.linear.problem import Problem


@inlined
def softmax(risks: Floats, weights: Floats) -> float:
    """Turn log-odds into risks, and return the weighted sum of `p (1 - p)`."""
    curvature = lanes.zeros_like(weights)
    for tile in range(len(weights)):
        top, total = load(risks, (0, tile)), lanes.zeros_like(risks)
        for c in range(1, len(risks)):
            top = max(top, load(risks, (c, tile)))
        for c in range(len(risks)):
            odds = lanes.exp(load(risks, (c, tile)) - top)
            store(risks, (c, tile), odds)
            total = total + odds
        for c in range(len(risks)):
            risk = load(risks, (c, tile)) / total
            store(risks, (c, tile), risk)
            curvature = curvature + (risk - risk * risk) * load(weights, tile)
    return float(lanes.total(curvature)) + 1e-9


@inlined
def residuals(problem: Problem, split: int, c: int, risks: Floats, out: Floats) -> None:
    """The loss's slope in each row's log-odds of class `c`."""
    for tile in range(len(risks)):
        risk = load(risks, tile)
        residual = lanes.where_equal(load(problem.y, tile), c, risk - 1.0, risk)
        store(out, tile, residual * load(problem.weights, (split, tile)))


@inlined
def curvatures(risks: Floats, weights: Floats, out: Floats) -> None:
    for tile in range(len(risks)):
        risk = load(risks, tile)
        store(out, tile, (risk - risk * risk) * load(weights, tile))


@inlined
def present(counts: Ints) -> int:
    """The number of classes that have a training row."""
    classes = 0
    for count in counts:
        classes += count > 0
    return classes


@inlined
def predict(problem: Problem, split: int, risks: Floats, out: Floats) -> None:
    counts = problem.counts[split]
    fitted = present(counts) > 1
    for place in range(problem.bounds[split], problem.bounds[split + 1]):
        tile, lane = problem.tests[place] // LANES, problem.tests[place] % LANES
        for c in range(len(counts)):
            out[place, c] = risks[c, tile, lane] if fitted else counts[c] > 0
