"""From posterior draws to q-values, and to the clusters that the data cannot tell apart."""

from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.methods.discovery.posterior import Draws
from fscore.methods.discovery.recheck import ceilings
from fscore.methods.discovery.sample import Sample
from fscore.methods.rankings import descending
from fscore.result import Cluster, Discovery

COPY, EXACT_COPY = 0.98, 0.9999
"""Columns that correlate this much are one measurement, such as a weight in two units."""
TOGETHER, NEVER_FOUND = 0.6, 0.49
NEIGHBOUR = 0.5
"""The least correlation of a cluster's members with its first."""
RIVALRY = 2
"""A member is drawn this many times as often without the first as with it."""
MAX_CLUSTER = 30
RECHECKED = 0.3
SHOWN = 0.05
"""A column with a lower probability is not listed with it."""


class Findings(NamedTuple):
    """Each array has an entry for every feature."""

    fdr: float
    probabilities: Floats
    """That the feature, or a copy that it stands for, matters beside all the others."""
    q_values: Floats
    clusters: list[tuple[Ints, float]]
    """The members, likeliest first, and the probability that at least one matters."""

    @property
    def mask(self) -> Bools:
        return self.q_values <= self.fdr

    def named(self, names: list[str]) -> dict[str, object]:
        """The fields of a `Result`."""
        order = descending(self.probabilities)
        shown = order[self.probabilities[order] >= SHOWN]
        discovery = Discovery(
            fdr=self.fdr,
            probabilities={names[f]: self.probabilities[f] for f in shown},
            clusters=[
                Cluster(columns=[names[f] for f in members], probability=probability)
                for members, probability in self.clusters
            ],
        )
        q_values = dict(zip([names[f] for f in order], self.q_values[order].tolist(), strict=True))
        return {"q_values": q_values, "discovery": discovery}


def findings_of(sample: Sample, draws: Draws | None, fdr: float) -> Findings:
    probabilities, clusters = np.zeros(sample.design.features), []
    if draws and draws.held.any():
        listed = _Listed(draws)
        copies = listed.merge_copies()
        probabilities[listed.features] = listed.merged
        tested = np.flatnonzero(listed.merged > RECHECKED)
        if len(tested):
            listed.hold_below(tested, ceilings(sample, draws, probabilities, listed.main[tested]))
        probabilities[listed.features] = listed.merged
        found = q_values_of(probabilities)[listed.features] <= fdr
        clusters = listed.clusters(1 - fdr, {f: own for f, own in copies.items() if found[f]})
    return Findings(fdr, probabilities, q_values_of(probabilities), clusters)


def q_values_of(probabilities: Floats) -> Floats:
    """The expected share of false findings among a feature and all likelier ones.

    One that is more likely false than real gets its own chance of being false instead, so that it
    cannot come in on the strength of others.
    """
    doubts, place, counts = np.unique(1 - probabilities, return_inverse=True, return_counts=True)
    shares = np.cumsum(doubts * counts) / np.cumsum(counts)
    return np.where(doubts < 0.5, shares, doubts)[place]


class _Listed:
    """The features that have a term on the shortlist, numbered from 0."""

    def __init__(self, draws: Draws) -> None:
        self.features, starts = np.unique(draws.feature, return_index=True)
        self._shapes = np.bitwise_or.reduceat(draws.held << draws.place, starts, axis=1).T
        """Features by draws, with a bit for each term."""
        # One more draw with no feature, since so few draws cannot show certainty.
        self._held = np.pad(self._shapes > 0, [(0, 0), (0, 1)])
        self._shares = self._held.mean(axis=1)
        self.merged = self._shares.copy()

        drawn = draws.held.mean(axis=0)
        self.main = np.lexsort((-drawn, draws.feature))[starts]
        """Each feature's most drawn term."""
        norms = np.sqrt(draws.gram.diagonal()) + 1e-9
        closest = np.maximum.reduceat(np.abs(draws.gram) / np.outer(norms, norms), starts, axis=1)
        self._alike = closest[self.main]
        """The correlation of that term with the closest term of each other feature."""
        least = np.minimum.reduceat(np.where(drawn[:, None] >= SHOWN, closest, 1), starts)
        self._exact = np.minimum(least, self._alike) >= EXACT_COPY
        """Whether each other feature has a copy of all its drawn terms."""

    def merge_copies(self) -> dict[int, list[int]]:
        """The likeliest of some copies, or the first of exact ones, stands for the others returned.

        A curve's shapes may fall on either copy. But if both are mostly drawn with the same shape,
        their difference matters, as that of two weighings does.
        """
        free, copies = np.ones(len(self._shares), bool), {}
        for lead in descending(self._shares)[: np.count_nonzero(self._shares)].tolist():
            if not free[lead]:
                continue
            free[lead] = False
            mutual = np.minimum(self._alike[lead], self._alike[:, lead]) >= COPY
            unseen = self._exact[lead] & (self._shares < SHOWN)  # Few chains may all miss one.
            near = np.flatnonzero(free & (unseen | mutual & (self._shares > 0)))
            near = near[(self._shapes[lead] & self._shapes[near] > 0).mean(axis=1) < TOGETHER]
            free[near] = False
            members, exact = np.r_[lead, near], near[self._exact[lead, near]]
            first = int(exact.min(initial=lead))
            self.merged[members] = self._shares[members].clip(max=NEVER_FOUND)
            self.merged[first] = self._held[members].any(axis=0).mean()
            if len(exact) or self._shares[near].sum() >= SHOWN:
                copies[first] = members[members != first].tolist()
        return copies

    def hold_below(self, features: Ints, ceilings: Floats) -> None:
        """A feature that is lowered to less than even odds is left out of clusters too."""
        self._shares[features[ceilings < np.minimum(self.merged[features], 0.5)]] = 0
        self.merged[features] = np.minimum(self.merged[features], ceilings)

    def clusters(self, sure: float, copies: dict[int, list[int]]) -> list[tuple[Ints, float]]:
        """Each found feature with its `copies`, and sets that are `sure` though no member is."""
        free, clusters = (self._shares > 0) & (self._shares < sure), []
        free[[copy for lead, own in copies.items() for copy in (lead, *own)]] = False
        for lead in descending(self.merged).tolist():
            if free[lead] or lead in copies:
                members, share = self._grown([lead, *copies.get(lead, [])], free, sure)
                if share >= sure or lead in copies:
                    free[members] = False
                    clusters.append((self.features[members], share))
        return clusters

    def _grown(self, members: list[int], free: Bools, sure: float) -> tuple[Ints, float]:
        """Add the rival that is in most of the draws with no member, until few are left."""
        covered = self._held[members].any(axis=0)
        near = np.flatnonzero(free & (self._alike[members[0]] >= NEIGHBOUR))
        inside, outside = (self._held[near][:, own].mean(axis=1) for own in (covered, ~covered))
        near = near[outside > RIVALRY * inside]
        held = self._held[near]
        reachable = (covered | held.any(axis=0)).mean() >= sure
        while reachable and covered.mean() < sure and len(members) < MAX_CLUSTER:
            best = (held & ~covered).sum(axis=1).argmax()
            members, covered = [*members, near[best]], covered | held[best]
        return np.array(members)[descending(self.merged[members])], float(covered.mean())
