"""Make rows count as independent: allow for patients with several rows, and for sites.

Rows are the last axis of every array.
"""

import numpy as np
from numpy.random import Generator
from scipy.linalg import orth
from scipy.sparse import csr_array

from fscore.arrays import Floats, Ints

ONE_OUTCOME = 0.9
"""If a patient's outcomes correlate this much, the patient is one unit, with mean columns."""
MOST_CORRELATION = 0.995


class _Grouping:
    """Which rows belong to which patient."""

    def __init__(self, groups: Ints) -> None:
        _, self.first, self.of_row, self.sizes = np.unique_all(groups)
        self.repeated = len(self.sizes) < len(groups)
        shares = (1 / self.sizes[self.of_row]).astype(np.float32)
        self._averaging = csr_array((shares, (np.arange(len(groups)), self.of_row)))

    def means(self, values: Floats) -> Floats:
        means: Floats = values.reshape(-1, values.shape[-1]) @ self._averaging
        return means.reshape(*values.shape[:-1], len(self.sizes))

    def correlation(self, values: Floats) -> float:
        """Between two rows of one patient, of centred values."""
        if not self.repeated:
            return 0
        within = np.square(values - self.means(values)[..., self.of_row]).mean()
        within *= len(self.of_row) / (len(self.of_row) - len(self.sizes))
        return float(np.clip(1 - within / (np.square(values).mean() + 1e-12), 0, MOST_CORRELATION))


class Units:
    """The rows of the regression: the table's own, or one for each patient."""

    def __init__(self, groups: Ints, sites: Ints, responses: Floats) -> None:
        patients = _Grouping(groups)
        shared = patients.correlation((responses - responses.mean(axis=0)).T)
        self._merged = patients if shared > ONE_OUTCOME else None
        self.rows = patients.first if self._merged else np.arange(len(groups))
        """The row that gives each unit its outcome and its site."""
        self._patients = _Grouping(groups[self.rows])
        self._sites = np.unique(sites[self.rows])[:, None] == sites[self.rows]
        # A hidden outcome correlates more than its classes do, so the first guess is high.
        self._correlate(0 if self._merged else np.sin(shared * np.pi / 2))

    @property
    def freedom(self) -> int:
        return len(self.rows) - len(self._sites)

    @property
    def patients(self) -> Ints | None:
        """Of each unit, if any have several."""
        return self._patients.of_row if self._patients.repeated else None

    def adjusted(self, terms: Floats) -> Floats:
        """From the table's rows to independent units, less the mean of each site."""
        if not (self._merged or self._correlation or len(self._sites) > 1):
            return terms
        return self.residual(self._merged.means(terms) if self._merged else terms)

    def residual(self, values: Floats) -> Floats:
        """The same for values of units."""
        white = self._scaled(values, -0.5)
        basis = self._basis.astype(values.dtype, copy=False)
        return white - (white @ basis) @ basis.T

    def expected(self, z: Floats, fitted: Floats, spread: Floats, rng: Generator) -> Floats:
        """The means of `z`, from what adjusted terms explain and a draw of the sites' means."""
        means = self._scaled(z, -0.5) @ self._basis
        means += spread * rng.standard_normal(means.shape)
        return self._scaled(fitted + means @ self._basis.T, 0.5)

    def given_patient(
        self, z: Floats, mean: Floats, spread: Floats, rng: Generator
    ) -> tuple[Floats, Floats]:
        """The mean and spread of `z`, after a draw of each patient's own level."""
        if not (shared := self._correlation):
            return mean, spread
        patients = self._patients
        trust = patients.sizes * shared / (1 - shared + patients.sizes * shared)
        levels = trust * patients.means(z - mean)
        levels += spread * np.sqrt(shared * (1 - trust)) * rng.standard_normal(levels.shape)
        return mean + levels[..., patients.of_row], spread * (1 - shared) ** 0.5

    def learn(self, noise: Floats) -> None:
        """How alike a patient's rows are, from what the terms leave unexplained."""
        self._correlate(self._patients.correlation(noise))

    def _correlate(self, correlation: float) -> None:
        self._correlation = min(correlation, MOST_CORRELATION)
        self._basis = orth(self._scaled(self._sites.astype(float), -0.5).T)

    def _scaled(self, values: Floats, power: float) -> Floats:
        """Times this power of the rows' correlation matrix."""
        if not (shared := self._correlation):
            return values
        patients = self._patients
        within, between = (1 - shared) ** power, (1 - shared + patients.sizes * shared) ** power
        means = ((between - within) * patients.means(values)).astype(values.dtype)
        scaled: Floats = float(within) * values + means[..., patients.of_row]
        return scaled
