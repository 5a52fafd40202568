"""Compiled loops for the moves that NumPy cannot make as fast as masks are scored."""

import math

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.compiled.kernel import kernel, mix

V3 = 6
"""Transfers are numbered in the order s1..s4, v1..v4."""


@kernel
def uniform(seed: int, index: int) -> np.float32:
    """Draw number `index` of SplitMix64, in (0, 1). With no state, loops over it vectorise."""
    z = mix(np.uint64(seed) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15))
    return (np.float32(np.int32(z >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


@kernel
def chance(transfer: int, v: float) -> float:
    """The transfer function of a step."""
    if transfer < 4:
        return 1 / (1 + math.exp(-v * (2.0, 1.0, 1 / 2, 1 / 3)[transfer]))
    if transfer == 4:
        return abs(math.erf(v * math.sqrt(math.pi) / 2))
    if transfer == 5:
        return abs(math.tanh(v))
    if transfer == V3:
        return abs(v) / math.sqrt(1 + v * v)
    return abs(2 / math.pi * math.atan(v * math.pi / 2))


@kernel
def fly(
    masks: Bools,
    steps: Floats,
    food: Bools,
    enemy: Bools,
    weights: tuple[float, float, float, float, float, float],
    transfer: int,
    seed: int,
) -> Bools:
    """Update the dragonflies' steps in place, and return their new masks.

    step = s S + a A + c C + f F + e E + w step, where over the N - 1 other agents
    S = sum(X - Xj), A = mean(step j), C = mean(Xj) - X, F = food - X and E = enemy + X.
    Collecting terms leaves one part for the whole swarm, one in X and one in the old step.
    """
    n, features = masks.shape
    s, a, c, f, e, w = weights
    a, c = a / (n - 1), c / (n - 1)
    shared = np.float32(f) * food + np.float32(e) * enemy
    if s or a or c:
        for i in range(n):
            for d in range(features):
                shared[d] += np.float32(c - s) * masks[i, d] + np.float32(a) * steps[i, d]
    own, inertia = np.float32((s - c) * n - f + e), np.float32(w - a)

    moved = np.empty_like(masks)
    for i in range(n):
        x, step, first = masks[i], steps[i], i * features
        for d in range(features):
            v = shared[d] + own * x[d] + inertia * step[d]
            v = min(max(v, np.float32(-6)), np.float32(6))
            # A step that is left to decay would turn denormal, which is slow.
            step[d] = v if abs(v) > np.float32(1e-12) else np.float32(0)
        if transfer == V3:
            for d in range(features):
                r, square = uniform(seed, first + d), step[d] * step[d]
                moved[i, d] = x[d] ^ (r * r * (np.float32(1) + square) < square)
        else:
            for d in range(features):
                drawn = uniform(seed, first + d) < chance(transfer, step[d])
                moved[i, d] = drawn if transfer < 4 else drawn ^ x[d]
    return moved


@kernel
def follow_leaders(masks: Bools, ranking: Ints, count: int, rate: float, seed: int) -> Bools:
    """Copies of the three best masks or of one random mask, with bits inverted at `rate`."""
    features = masks.shape[1]
    stranger = np.empty(features, np.bool_)
    for d in range(features):
        stranger[d] = uniform(seed, d) < np.float32(0.5)
    mutants = np.empty((count, features), np.bool_)
    for i in range(count):
        pick, first = int(4 * uniform(seed, -1 - i)), (i + 1) * features
        leader = stranger if pick == 3 else masks[ranking[pick]]
        for d in range(features):
            mutants[i, d] = leader[d] ^ (uniform(seed, first + d) < np.float32(rate))
    return mutants


@kernel
def attraction(u: np.float32) -> np.float32:
    """The grasshoppers' s(u) = 0.5 exp(-u / 1.5) - exp(-u), for u in [2, 4].

    Both terms are powers of exp(-u / 3), whose series about u = 3 vectorises where `exp` does not.
    """
    h, series = np.float32(1) - u * np.float32(1 / 3), np.float32(1)
    for power in range(6, 0, -1):
        series = np.float32(1) + series * h * np.float32(1 / power)
    root = series * np.float32(1 / math.e)
    return root * root * (np.float32(0.5) - root)


@kernel
def social_forces(x: Floats) -> Floats:
    """For each grasshopper, the sum over the others of s(2 + d mod 2) (xj - xi) / d.

    The distance d is taken within each consecutive pair of coordinates.
    """
    n, features = x.shape
    pairs, two = (features + 1) // 2, np.float32(2)
    points, forces = np.zeros((n, 2, pairs), np.float32), np.zeros((n, 2, pairs), np.float32)
    for i in range(n):
        for d in range(features):
            points[i, d & 1, d >> 1] = x[i, d]
    pull = np.empty((2, pairs), np.float32)
    for i in range(n):
        for j in range(i):
            for p in range(pairs):
                across, up = points[j, 0, p] - points[i, 0, p], points[j, 1, p] - points[i, 1, p]
                distance = np.sqrt(across * across + up * up)  # At most sqrt(8).
                strength = attraction(distance if distance >= two else distance + two)
                strength /= distance + np.float32(1e-16)
                pull[0, p], pull[1, p] = strength * across, strength * up
            forces[i] += pull
            forces[j] -= pull
    total = np.empty_like(x)
    for i in range(n):
        for d in range(features):
            total[i, d] = forces[i, d & 1, d >> 1]
    return total


def warm() -> None:
    """Compile every kernel, or load it from the cache."""
    masks, steps = np.zeros((4, 1), np.bool_), np.zeros((4, 1), np.float32)
    fly(masks, steps, masks[0], masks[0], (0.0,) * 6, V3, 0)
    follow_leaders(masks, np.arange(4), 1, 0.0, 0)
    social_forces(steps)
