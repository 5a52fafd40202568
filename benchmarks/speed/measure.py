"""The tables that are timed, the clock, and Markdown output."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from fscore.outcomes.classification.outcome import Classification
from fscore.scoring.design import Design, Split

SEVEN = ["breastcancer", "breastew", "colon", "heartew", "leukemia", "lymphography", "penglungew"]
OTHERS = ["sonarew", "krvskpew", "waveformew", "madelon", "500 x 20,000"]
FOLDS = StratifiedKFold(5)


def generated(rows: int, columns: int, task: str = "classification") -> pd.DataFrame:
    """Gaussian columns, of which five decide the outcome, with noise."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
    amount = frame.iloc[:, :5].sum(axis=1) + rng.standard_normal(rows)
    event, censoring = np.exp(-amount / 3) * rng.exponential(size=rows), rng.uniform(0, 3, rows)
    outcomes = {
        "classification": {"class": (amount > 0).astype(int)},
        "regression": {"amount": amount},
        "survival": {"time": np.minimum(event, censoring), "event": (event < censoring) * 1},
    }
    return pd.concat([frame, pd.DataFrame(outcomes[task])], axis=1)


def shapes(folder: Path, names: Iterable[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in names:
        if name == "500 x 20,000":
            yield "generated 500 x 20,000", generated(500, 20_000)
        else:
            frame = pd.read_csv(next(folder.glob(f"*/{name}.csv")))
            yield f"{name} {len(frame):,} x {frame.shape[1] - 1:,}", frame


def design_of(frame: pd.DataFrame) -> tuple[Design, list[Split]]:
    """Shuffled, standardised rows of a clean table, and five stratified folds."""
    frame = frame.sample(frac=1, random_state=0)
    y, labels = pd.factorize(frame["class"])
    x = np.ascontiguousarray(scale(frame.drop(columns="class").to_numpy(float)), np.float32)
    design = Design(x, np.arange(x.shape[1] + 1), y, Classification.numbered(len(labels)))
    return design, [Split(*split) for split in FOLDS.split(x, y)]


def seconds(
    work: Callable[..., object],
    *arguments: object,
    clock: Callable[[], float] = time.process_time,
    patience: float = 0.5,
) -> float:
    """The best time of up to five calls, stopping once they have taken `patience` seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < patience:
        start = clock()
        work(*arguments)
        times.append(clock() - start)
    return min(times)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def summary(ratios: list[float], what: str = "") -> None:
    print(f"\n{what}Geometric mean {geometric_mean(ratios):,.1f}x, worst {min(ratios):,.1f}x.\n")
