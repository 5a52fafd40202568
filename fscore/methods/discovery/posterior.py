"""Draw, from their posterior distribution, the sets of terms that explain the outcome.

Short pilot rounds settle the shortlist of terms, the outcome's scale, and how alike a patient's
rows are. These then stay fixed for the round whose draws count.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fscore.arrays import Bools, Floats, Ints
from fscore.methods.discovery import gibbs
from fscore.methods.discovery.gaps import filled
from fscore.methods.discovery.gibbs import Candidates, Chains
from fscore.methods.discovery.latent import latent_of
from fscore.methods.discovery.regression import EMPTY
from fscore.methods.discovery.sample import Sample
from fscore.methods.discovery.shortlist import promise
from fscore.methods.discovery.terms import Terms
from fscore.methods.discovery.units import Units
from fscore.scoring.warmup import tiny_design

FEW_CHAINS, MOST_CHAINS, CHAIN_ROWS = 2, 6, 10_000
"""With few rows, many sets explain the outcome, and one chain may not reach them all."""
PILOTS, MOST_PILOTS = 3, 6
PILOT_SWEEPS, BURN_IN, SWEEPS = 12, 4, 150
SHORTLIST, LISTED_PER_TERM = 256, 4
SPARE_SLOTS = 16
FIRST_EFFECT = 0.2


class Draws(NamedTuple):
    held: Bools
    """Draws by shortlisted terms."""
    feature: Ints
    """Of each of those terms, ascending."""
    place: Ints
    """Of each among all the terms of its feature."""
    prior: Floats
    x: Floats
    """Terms by units."""
    gram: Floats
    units: Units


def draw_posterior(sample: Sample, rng: Generator) -> Draws | None:
    """None if the outcome or all the features are constant."""
    sampler = _Sampler(sample, rng)
    if not sampler.has_choice:
        return None
    for pilot in range(MOST_PILOTS):
        sampler.round(PILOT_SWEEPS)
        sampler.adapt()
        if pilot + 1 >= PILOTS and not sampler.crowded:
            break
    return sampler.round(SWEEPS)


def warm() -> None:
    """Compile the sampler's kernels, or load them from the cache."""
    design = tiny_design()
    rows, gaps = np.arange(len(design.y)), np.zeros((len(design.y), design.features), bool)
    sample = Sample(design, gaps, rows, 0 * rows, lambda f: design.x[:, f], lambda _: False)
    draw_posterior(sample, np.random.default_rng(0))


class _Sampler:
    def __init__(self, sample: Sample, rng: Generator) -> None:
        design = sample.design
        self._terms = Terms(design)
        self._units = Units(sample.groups, sample.sites, design.responses)
        self._gaps, self._rng, y = sample.gaps, rng, design.y[self._units.rows]
        count = int(np.clip(CHAIN_ROWS // len(y), FEW_CHAINS, MOST_CHAINS))
        self._latent = latent_of(design.outcome, y, count)
        self._mean = np.zeros_like(self._latent.z)
        self._chains = Chains(
            np.full((count, 1), EMPTY), np.ones(count), np.full(count, FIRST_EFFECT)
        )
        self._listed, self._shares = np.arange(0), np.zeros(0)
        varies = self._units.freedom > 1 and len(np.unique(design.outcome.strata(y))) > 1
        self.has_choice = varies and len(self._terms) > 0

    @property
    def crowded(self) -> bool:
        """Whether the last round may have had too little room."""
        room = len(self._chains.slots[0])
        return room < len(self._terms) and self._most_held > 0.75 * room

    def round(self, sweeps: int) -> Draws:
        self._shortlist()
        terms, listed = self._terms, self._listed
        x = filled(terms.take(listed), terms.feature[listed], self._gaps)
        x = np.ascontiguousarray(self._units.adjusted(x))
        exact = x.astype(float)
        candidates = Candidates(
            x,
            exact @ exact.T,
            terms.feature[listed],
            terms.prior[listed],
            terms.features,
            self._units.freedom,
        )
        held = np.zeros((BURN_IN + sweeps, len(self._chains.slots), len(listed) + 1), bool)
        for drawn in held:
            self._sweep(candidates)
            np.put_along_axis(drawn, self._chains.slots, True, axis=1)  # EMPTY is the spare place
        kept = held[BURN_IN:, :, :-1].reshape(-1, len(listed))
        self._shares = kept.mean(axis=0)
        places = listed - terms.feature.searchsorted(candidates.feature)
        return Draws(
            kept, candidates.feature, places, candidates.prior, x, candidates.gram, self._units
        )

    def adapt(self) -> None:
        self._units.learn((self._latent.z - self._mean) / self._spread)
        self._latent.rescale(self._mean, self._spread)
        self._chains.noise.fill(1)

    @property
    def _spread(self) -> Floats:
        return np.sqrt(self._chains.noise)[:, None, None]

    @property
    def _most_held(self) -> int:
        return int((self._chains.slots != EMPTY).sum(axis=1).max())

    def _shortlist(self) -> None:
        """Each chain keeps its terms, with room for as many again."""
        terms, chains, most = self._terms, self._chains, self._most_held
        held = [self._listed[own[own != EMPTY]] for own in chains.slots]
        size, listed = SHORTLIST + LISTED_PER_TERM * most, np.arange(len(terms))
        if len(terms) > size:
            ridge = 1 / float(np.median(chains.effect))
            odds = promise(terms, self._units, held, self._latent.z.mean(axis=0), ridge)
            with np.errstate(divide="ignore"):
                odds[self._listed] = np.maximum(odds[self._listed], np.log(self._shares))
            listed = np.union1d(np.argpartition(-odds, size)[:size], np.concatenate(held))
        slots = np.full((len(held), min(SPARE_SLOTS + 2 * most, len(listed))), EMPTY)
        for own, row in zip(held, slots, strict=True):
            row[: len(own)] = np.searchsorted(listed, own)
        self._listed, self._chains = listed, chains._replace(slots=slots)

    def _sweep(self, candidates: Candidates) -> None:
        """The terms and their weights given the hidden outcome, and then the reverse."""
        units, latent, rng = self._units, self._latent, self._rng
        z = units.residual(latent.z)
        covariances = z.astype(np.float32).reshape(-1, z.shape[-1]) @ candidates.x.T
        covariances, squares = covariances.reshape(*z.shape[:2], -1), np.square(z).sum(axis=(1, 2))
        fitted = gibbs.sweep(candidates, self._chains, covariances, squares, rng)
        spread = self._spread
        self._mean = units.expected(latent.z, fitted, spread, rng)
        latent.redraw(*units.given_patient(latent.z, self._mean, spread, rng), rng)
