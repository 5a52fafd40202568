"""Tables with a known truth: simulated or real columns, and an outcome planted in a few."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz
from scipy.special import expit
from sklearn.preprocessing import scale

CURVES: list[Callable[[np.ndarray], np.ndarray]] = [
    np.square,
    np.abs,
    lambda x: np.sin(2 * x),
    lambda x: np.tanh(2 * x),
    lambda x: np.exp(-(x**2)),
    lambda x: np.maximum(x, 0),
    lambda x: x > np.median(x),
]
SIGNAL_TO_NOISE = 2
GENES = {
    "colon": "papers/colon.csv",
    "leukemia": "papers/leukemia.csv",
    "nki70": "outcomes/nki70.csv",
    "nsbcd": "outcomes/nsbcd.csv",
    "dlbcl": "outcomes/dlbcl.csv.gz",
}
SIMULATED = {
    "independent": (250, np.eye(500)),
    "chain": (300, toeplitz(0.8 ** np.arange(1000))),
    "blocks": (300, 0.4 * np.eye(500) + 0.6 * np.kron(np.eye(50), np.ones((10, 10)))),
}
"""The rows, and the correlations between the columns."""


class Setting(NamedTuple):
    columns: str
    effects: str
    """`linear`, `curved` or `none`."""
    outcome: str
    """`amount`, `class` or `survival`."""

    def trial(self, folder: Path, number: int) -> tuple[np.ndarray, pd.DataFrame, set[int]]:
        """The columns, the outcome, and the true columns."""
        rng = np.random.default_rng([crc32(" ".join(self).encode()), number])
        if self.columns in GENES:
            x = _genes(folder / GENES[self.columns])
        else:
            mixing = _mixing(self.columns)
            x = rng.standard_normal((SIMULATED[self.columns][0], len(mixing))) @ mixing
        count = 0 if self.effects == "none" else min(8, len(x) // 20)
        true = rng.choice(x.shape[1], count, replace=False)
        signal = planted(x[:, true], self.effects == "curved", rng)
        return x, outcome_of(signal, self.outcome, rng), set(true.tolist())


def planted(x: np.ndarray, curved: bool, rng: np.random.Generator) -> np.ndarray:
    """A sum of effects whose sizes differ by up to a factor of two, in units of the noise."""
    if not x.size:
        return np.zeros(len(x))
    if curved:
        x = np.column_stack([CURVES[rng.integers(len(CURVES))](own) for own in scale(x).T])
    weights = rng.uniform(0.5, 1, x.shape[1]) * rng.choice([-1, 1], x.shape[1])
    return SIGNAL_TO_NOISE**0.5 * scale(scale(x.astype(float)) @ weights)


def outcome_of(signal: np.ndarray, kind: str, rng: np.random.Generator) -> pd.DataFrame:
    """Normal noise, a logistic model, or proportional hazards with about 40% censored."""
    if kind == "amount":
        return pd.DataFrame({"y": signal + rng.standard_normal(len(signal))})
    if kind == "class":
        return pd.DataFrame({"y": (rng.random(len(signal)) < expit(signal * np.pi / 3**0.5)) * 1})
    event = rng.exponential(np.exp(-signal * np.pi / 6**0.5))
    censoring = rng.exponential(2, len(signal))
    return pd.DataFrame({"y": (event < censoring) * 1, "time": np.minimum(event, censoring)})


@cache
def _mixing(name: str) -> np.ndarray:
    return np.linalg.cholesky(SIMULATED[name][1]).T


@cache
def _genes(path: Path) -> np.ndarray:
    """As measured, without the table's own outcome and its clinical columns."""
    numbers = pd.read_csv(path).select_dtypes("number")
    genes = numbers.drop(columns=["class", "event", "time", "Age"], errors="ignore")
    return genes.loc[:, genes.nunique() > 10].to_numpy(float)


SETTINGS = [
    *(
        Setting(columns, effects, outcome)
        for columns in (*SIMULATED, *GENES)
        for effects in ("linear", "curved")
        for outcome in ("amount", "class")
    ),
    *(Setting(c, e, "survival") for c in ("chain", "dlbcl") for e in ("linear", "curved")),
    *(Setting(c, "none", o) for c in ("blocks", "colon") for o in ("amount", "class", "survival")),
]
