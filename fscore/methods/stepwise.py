"""Two ways to regress an outcome's responses on features a step at a time, from their moments."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.kernel import inlined, kernel
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design
from fscore.scoring.solvers.splines import SHAPES

BAGS, BAG_ROWS = 16, 0.7
BOOSTING_STEPS, BOOSTING_RATE = 60, 0.25
RIDGE_ROWS = 10
"""The part of the penalty that does not grow with the rows, so it steadies small tables most."""
SHRINK = 0.03
"""The rest of a column's penalty, as a share of its sum of squares."""
SHAPE_LUCK, LEVEL_LUCK = 0.35, 0.85
"""The gain, in residual variances, that a block owes to luck for each column after its first.
A number's few shapes overlap, but a category's many levels each get a chance of their own."""


class Moments(NamedTuple):
    """Centred columns and standardised responses. A gain is in rows' worth of variance."""

    x: Floats
    y: Floats
    gram: Floats
    starts: Ints

    @classmethod
    def of(cls, design: Design) -> Moments:
        x = design.x - design.x.mean(axis=0)
        return cls(x, standard_responses(design), x.T @ x, design.starts)


def standard_responses(design: Design) -> Floats:
    """Their variances add up to 1."""
    y = design.responses
    y = (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-6)
    standard: Floats = y / y.shape[1] ** 0.5
    return standard


def boosting_gains(moments: Moments, offered: float, rng: Generator) -> Floats:
    """What each feature explains in componentwise boosting, averaged over bags.

    A bag has some of the rows and the `offered` share of the features. All share one Gram matrix.
    """
    x, y, gram, starts = moments
    weights = (rng.random((BAGS, 1, len(x))) < BAG_ROWS) * np.float32(1 / BAG_ROWS)
    covariances = ((weights * y.T).reshape(-1, len(x)) @ x).reshape(BAGS, y.shape[1], -1)
    offers = np.repeat(rng.random((BAGS, len(starts) - 1)) < offered, np.diff(starts), axis=1)
    gains = _boost(gram, covariances.astype(np.float32), offers.astype(np.float32))
    return np.add.reduceat(gains, starts[:-1]) / BAGS


@kernel
def _boost(gram: Floats, covariances: Floats, offers: Floats) -> Floats:
    gains, sizes = np.zeros(len(gram)), np.empty(len(gram), np.float32)
    precision = np.float32(1) / (np.diag(gram) + np.float32(RIDGE_ROWS))
    for bag, covariance in enumerate(covariances):
        weights = offers[bag] * precision
        for _ in range(BOOSTING_STEPS):
            sizes.fill(0)
            for response in covariance:
                for column in range(len(sizes)):
                    sizes[column] += response[column] * response[column] * weights[column]
            best = _largest(sizes)
            gains[best] += BOOSTING_RATE * (2 - BOOSTING_RATE) * sizes[best]
            for response in covariance:
                step = np.float32(BOOSTING_RATE) * response[best] * weights[best]
                for column in range(len(sizes)):
                    response[column] -= step * gram[best, column]
    return gains


@inlined
def _largest(values: Floats) -> int:
    best, top = 0, values[0]
    for place in range(len(values)):
        if values[place] > top:
            best, top = place, values[place]
    return best


class Merit(NamedTuple):
    """What forward selection goes by.

    A feature's merit is its `evidence`, less the part of it that the features already taken
    repeat; plus its gain in a ridge regression beside those.
    """

    evidence: Floats
    gain_weight: float
    luck: float
    sure_weight: float
    """Added to the weight of that part of a gain which is over `luck` residual variances."""


def forward_order(
    moments: Moments, merit: Merit, limits: Constraints, steps: int
) -> tuple[Ints, Floats]:
    """The required features and then each time the one with the most merit; and the gain of each.

    Under a budget, merit is also tried per unit of cost, so that one dear column cannot crowd out
    several cheap ones.
    """
    x, y, gram, starts = moments
    prices = [np.ones(limits.features)]
    if limits.max_cost < np.inf:
        prices.append(limits.costs / (limits.max_cost or 1) + 0.01)
    bounds = limits.required, limits.costs.astype(float), limits.allowance, steps
    tried = [_forward(gram.copy(), y.T @ x, len(x), starts, merit, p, *bounds) for p in prices]
    order, gains, _ = max(tried, key=lambda one: one[2])
    return order, gains


@kernel
def _forward(
    gram: Floats,
    covariance: Floats,
    rows: int,
    starts: Ints,
    merit: Merit,
    prices: Floats,
    required: Bools,
    costs: Floats,
    room: float,
    steps: int,
) -> tuple[Ints, Floats, float]:
    """Also returns the total merit. Each step sweeps a block out of `gram` and `covariance`."""
    squares = np.diag(gram).copy()
    for column in range(len(gram)):
        gram[column, column] += RIDGE_ROWS + SHRINK * squares[column]
    free, order, gains = np.ones(len(costs), np.bool_), np.empty(steps, np.int64), np.empty(steps)
    widest, residual, total = np.diff(starts).max(), 1.0, 0.0
    block, part = np.empty((widest, widest), gram.dtype), np.empty_like(covariance[:, :widest])
    for step in range(steps):
        owed, chosen, best = (free & required).any(), -1, -1.0
        for feature in range(len(free)):
            if free[feature] and (required[feature] if owed else costs[feature] <= room):
                start, width = starts[feature], starts[feature + 1] - starts[feature]
                _copy_block(gram, covariance, start, width, block, part)
                gain = _sweep(block, part, 0, width, width)
                gain = max(gain - residual * _block_luck(width), 0)
                worth = merit.evidence[feature] * _novelty(gram, squares, start, width) ** 0.5
                worth += merit.gain_weight * gain
                worth += merit.sure_weight * max(gain - merit.luck * residual, 0)
                if worth / prices[feature] > best:
                    chosen, best, gains[step] = feature, worth / prices[feature], gain / residual
        if chosen < 0:
            return order[:step], gains[:step], total
        order[step], free[chosen] = chosen, False
        room, total = room - costs[chosen], total + best * prices[chosen]
        explained = _sweep(gram, covariance, starts[chosen], starts[chosen + 1], len(gram))
        residual = max(residual - explained / rows, 0.01)
    return order, gains, total


@inlined
def _block_luck(width: int) -> float:
    return SHAPE_LUCK * (min(width, SHAPES) - 1) + LEVEL_LUCK * max(width - SHAPES, 0)


@inlined
def _copy_block(
    gram: Floats, covariance: Floats, start: int, width: int, block: Floats, part: Floats
) -> None:
    for column in range(width):
        for other in range(width):
            block[column, other] = gram[start + column, start + other]
        for response in range(len(part)):
            part[response, column] = covariance[response, start + column]


@inlined
def _sweep(gram: Floats, covariance: Floats, start: int, end: int, columns: int) -> float:
    """Regress the other columns and the responses on these columns. Returns what they explain."""
    explained = 0.0
    for pivot in range(start, end):
        row, variance = gram[pivot, :columns], gram[pivot, pivot]
        for response in covariance:
            slope = response[pivot] / variance
            explained += slope * response[pivot]
            for column in range(columns):
                response[column] -= slope * row[column]
        for other in range(columns):
            if other != pivot and gram[other, other] > 0:
                slope, target = row[other] / variance, gram[other]
                for column in range(columns):
                    target[column] -= slope * row[column]
        gram[pivot, pivot] = 0
    return explained


@inlined
def _novelty(gram: Floats, squares: Floats, start: int, width: int) -> float:
    """The share of a block's variance that the swept columns leave, less what the ridge spares."""
    left = whole = 0.0
    for column in range(start, start + width):
        left += gram[column, column] - RIDGE_ROWS - 2 * SHRINK * squares[column]
        whole += squares[column]
    return max(left, 0.0) / (whole + 1e-9)
