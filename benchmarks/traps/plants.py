"""Each trap takes a table with a row per patient and the outcome `y` of 0 and 1, and spoils it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator


class Planted(NamedTuple):
    table: pd.DataFrame
    spec: dict[str, Any] = {}
    clean: pd.DataFrame | None = None
    """The table to compare with, if the trap also takes information away."""


def anonymous(table: pd.DataFrame, target: str) -> pd.DataFrame:
    names = ["y" if name == target else f"v{at}" for at, name in enumerate(table.columns)]
    return table.set_axis(names, axis=1).reset_index(drop=True)


def _measured(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes("number") if table[name].nunique() > 15]


def _visits(table: pd.DataFrame, rng: Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """One to four rows a patient, in which two of every three measurements vary."""
    patient = np.repeat(np.arange(len(table)), rng.integers(1, 5, len(table)))
    visits = table.iloc[patient].reset_index(drop=True)
    for name in (name for at, name in enumerate(_measured(table)) if at % 3 != 0):
        spread = np.diff(table[name].quantile([0.25, 0.75]))[0]
        visits[name] = visits[name] * 1.0 + rng.normal(0, 0.1 * spread, len(visits))
    return visits, patient


def _shuffled(table: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)


def patient_number(table: pd.DataFrame, rng: Generator) -> Planted:
    visits, patient = _visits(table, rng)
    numbers = rng.choice(np.arange(1000, 99_999), len(table), replace=False)
    return Planted(_shuffled(visits.assign(k1=numbers[patient]), rng))


def patient_text(table: pd.DataFrame, rng: Generator) -> Planted:
    visits, patient = _visits(table, rng)
    labels = np.array([f"x{number:x}q" for number in rng.permutation(len(table))])
    return Planted(_shuffled(visits.assign(k1=labels[patient]), rng))


def patient_on_first_row(table: pd.DataFrame, rng: Generator) -> Planted:
    visits, patient = _visits(_shuffled(table, rng), rng)
    first = np.diff(patient, prepend=-1) > 0
    return Planted(visits.assign(k1=np.where(first, 100 + patient, np.nan)))


def patient_with_gaps(table: pd.DataFrame, rng: Generator) -> Planted:
    visits = patient_text(table, rng).table
    return Planted(visits.assign(k1=visits.k1.mask(rng.random(len(visits)) < 0.25)))


def copied_rows(table: pd.DataFrame, rng: Generator) -> Planted:
    return Planted(_shuffled(pd.concat([table, table]), rng))


def joined_rows(table: pd.DataFrame, rng: Generator) -> Planted:
    """As after a join with prescriptions: one to three rows a patient, and two new columns."""
    rows = table.iloc[np.repeat(np.arange(len(table)), rng.integers(1, 4, len(table)))]
    added = {"k1": rng.choice(list("abcdef"), len(rows)), "k2": rng.gamma(2, 5, len(rows)).round(1)}
    return Planted(_shuffled(rows.assign(**added), rng))


def holdout_shares_patients(table: pd.DataFrame, rng: Generator) -> Planted:
    """A third of the patients come back in the hold-out. Its score is the one compared."""
    visits, patient = _visits(table, rng)
    late = (rng.random(len(table)) < 0.35)[patient] & (np.diff(patient, append=-1) != 0)
    visits = visits.assign(k1=500 + rng.permutation(len(table))[patient], k2=late.astype(int))
    clean = visits[late | ~np.isin(patient, patient[late])].drop_duplicates("k1").drop(columns="k1")
    return Planted(visits, {"holdout": {"column": "k2", "values": [1]}}, clean)


def follow_up_time(table: pd.DataFrame, rng: Generator) -> Planted:
    """Patients enter over three years of a five-year study, and events come at a steady rate."""
    watched = rng.uniform(2 * 365, 5 * 365, len(table))
    event = -700 * np.log1p(rng.random(len(table)) * np.expm1(-watched / 700))
    return Planted(table.assign(k1=np.ceil(np.where(table.y == 1, event, watched))))


def unknown_outcomes(table: pd.DataFrame, rng: Generator) -> Planted:
    unknown = rng.random(len(table)) < 0.2
    words = rng.choice(["Unknown", "UNK", "Not recorded"], len(table))
    y = np.where(unknown, words, np.where(table.y == 1, "yes", "no"))
    return Planted(table.assign(y=y), clean=table[~unknown])


def missing_codes(table: pd.DataFrame, rng: Generator) -> Planted:
    """A tenth of each measurement is a code beyond its range."""
    coded, blank = table.copy(), table.copy()
    for at, name in enumerate(_measured(table)):
        low, high = table[name].min(), table[name].max()
        nines = max(999, 10 ** int(np.ceil(np.log10(2 * abs(high) + 1))) - 1)
        code = [nines, -1 if low > 0 else -nines, nines // 9 * 8, -nines][at % 4]
        gaps = rng.random(len(table)) < 0.1
        coded[name], blank[name] = table[name].mask(gaps, code), table[name].mask(gaps)
    return Planted(coded, clean=blank)


TRAPS: list[Callable[[pd.DataFrame, Generator], Planted]] = [
    patient_number,
    patient_text,
    patient_on_first_row,
    patient_with_gaps,
    copied_rows,
    joined_rows,
    holdout_shares_patients,
    follow_up_time,
    unknown_outcomes,
    missing_codes,
]
