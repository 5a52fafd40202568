"""Any outcome as a hidden normal number, of which the table shows only bounds.

A class says on which side of a cut the number lies (Albert and Chib, 1993), an amount its rank, and
a censored time that it lies beyond a rank. So no skew or outlier in the outcome can mislead.
Arrays are chains by responses by rows.
"""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.linalg import helmert
from scipy.special import ndtr, ndtri

from fscore.arrays import Floats, Ints, Targets
from fscore.outcomes.base import Outcome

GRID = 128
FAR = 1e-30
NARROW = 0.1
"""Between bounds this close, a number is simply held at the middle."""


class Latent(Protocol):
    z: Floats

    def redraw(self, mean: Floats, spread: Floats, rng: Generator) -> None:
        """From a normal distribution, within what the outcome allows."""

    def rescale(self, fitted: Floats, spread: Floats) -> None:
        """Make the noise's spread 1, and suit the bounds to these fitted values."""


def latent_of(outcome: Outcome, y: Targets, chains: int) -> Latent:
    if (standings := outcome.standings(y)) is None:
        return _Unordered(outcome.categories(y), chains)
    return _Ordered(standings, chains)


class _Ordered:
    """One number, between the cuts that each row's standing gives."""

    def __init__(self, standings: Floats, chains: int) -> None:
        self._standings, self._middle = standings, standings.mean(axis=1)
        self._low, self._high = ndtri(standings.T)
        self.z = np.tile(ndtri(self._middle), (chains, 1, 1))
        self._loose = np.flatnonzero(self._high - self._low > NARROW)

    def redraw(self, mean: Floats, spread: Floats, rng: Generator) -> None:
        loose = self._loose
        self.z[..., loose] = _truncated(
            mean[..., loose], spread, self._low[loose], self._high[loose], rng
        )

    def rescale(self, fitted: Floats, spread: Floats) -> None:
        """The cuts are quantiles of the fitted values plus noise (Kowal and Wu, 2024)."""
        counts, edges = np.histogram(fitted / spread, GRID)
        grid = np.linspace(edges[0] - 6, edges[-1] + 6, GRID)
        shares = ndtr(grid[:, None] - (edges[1:] + edges[:-1]) / 2) @ counts / counts.sum()
        scores = ndtri(shares.clip(FAR, 1 - 1e-15))
        bounds = ndtri(self._standings.T)
        self._low, self._high = np.where(np.isinf(bounds), bounds, np.interp(bounds, scores, grid))
        loose = (self.z / spread).clip(self._low, self._high)[..., self._loose]
        self.z[...] = np.interp(ndtri(self._middle), scores, grid)
        self.z[..., self._loose] = loose


class _Unordered:
    """Each class has a number, and the row's own class has the highest. Responses contrast them."""

    def __init__(self, classes: Ints, chains: int) -> None:
        self._own = np.unique(classes)[:, None] == classes
        self._contrasts = helmert(len(self._own))
        self.z = np.tile(self._contrasts @ (2.0 * self._own), (chains, 1, 1))

    def redraw(self, mean: Floats, spread: Floats, rng: Generator) -> None:
        own, mean = self._own, self._contrasts.T @ mean
        # The contrasts leave out the numbers' common level, so it is drawn afresh.
        level = spread * rng.standard_normal(mean[:, :1].shape) / len(own) ** 0.5
        rival = np.where(own, -np.inf, self._contrasts.T @ self.z + level).max(1, keepdims=True)
        best = _truncated((mean * own).sum(axis=1, keepdims=True), spread, rival, np.inf, rng)
        self.z = self._contrasts @ np.where(own, best, _truncated(mean, spread, -np.inf, best, rng))

    def rescale(self, fitted: Floats, spread: Floats) -> None:
        self.z /= spread


def _truncated(
    mean: Floats, spread: Floats, low: Floats | float, high: Floats | float, rng: Generator
) -> Floats:
    """Normal draws between bounds. Those above the mean are mirrored, to keep their precision."""
    scale = np.where(low > mean, -spread, spread)
    first, last = ndtr((low - mean) / scale), ndtr((high - mean) / scale)
    shares = first + (last - first) * rng.random(mean.shape)
    draws: Floats = (mean + scale * ndtri(shares.clip(FAR, 1 - 1e-16))).clip(low, high)
    return draws
