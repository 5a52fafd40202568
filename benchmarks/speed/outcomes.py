"""The scorers for amounts and times, with their metric, beside each peer's fit and prediction."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale
from sksurv.util import Surv

from benchmarks.speed.measure import generated, header, row, seconds, summary
from benchmarks.twins import twin
from fscore.outcomes.regression.outcome import Regression
from fscore.outcomes.survival.outcome import Survival
from fscore.outcomes.survival.times import follow_up
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Additive, Cox, Ensemble, Knn, Learner, RandomForest, Ridge

AMOUNTS = {
    "chem_proc_yield.csv": ["yield"],
    "meats.csv": ["fat", "water", "protein"],
    "concrete.csv": ["compressive_strength"],
    "ames.csv": ["Sale_Price"],
    "medexp.csv": ["med"],
}
"""The outcome, and then the columns that are left out."""
TIMES = {
    "veteran.csv": ["time", "status"],
    "nki70.csv": ["time", "event"],
    "nsbcd.csv": ["time", "event"],
    "dlbcl.csv.gz": ["time", "event"],
    "gbsg.csv": ["rfstime", "status", "pid"],
    "rotterdam.csv": ["rtime", "recur", "pid", "dtime", "death"],
    "framingham.csv": ["time", "event"],
}
NARROW, WIDEST_COX = 8, 150
MASKS, PEER_MASKS = 20, 2
"""A search scores a population at once. The peer, which gains nothing by that, gets the first."""


def _designs(folder: Path, task: str) -> Iterator[tuple[str, Design]]:
    tables = AMOUNTS if task == "regression" else TIMES
    frames = [(name, pd.read_csv(folder / "outcomes" / name), tables[name]) for name in tables]
    if task == "regression":
        sizes = (10_000, 60), (100, 5_000)
        frames += [("generated", generated(*size, task), ["amount"]) for size in sizes]
    for name, ordered, outcomes in frames:
        frame = ordered.sample(frac=1, random_state=0)
        numbers = pd.get_dummies(frame.drop(columns=outcomes), dtype=float)
        x = np.ascontiguousarray(scale(numbers.fillna(numbers.median())), np.float32)
        y, outcome = frame[outcomes[0]].to_numpy(float), Regression.plain()
        if task == "survival":
            y, outcome = follow_up(y, frame[outcomes[1]]), Survival.plain(np.median(y))
        title = f"{name.split('.')[0]} {len(x):,} x {x.shape[1]:,}"
        yield title, Design(x, np.arange(x.shape[1] + 1), y, outcome)


def _peer_loop(learner: Learner, design: Design, splits: list[Split], masks: np.ndarray) -> Any:
    y, task, predictions = design.y, design.outcome.task, []
    if task == "survival":
        y = Surv.from_arrays(y["status"] == 1, y["time"])
    with config_context(assume_finite=True), warnings.catch_warnings(action="ignore"):
        for mask in masks:
            x = design.x[:, mask]
            for train, test in splits:
                model = twin(learner, len(train), task).fit(x[train], y[train])
                predictions.append(model.predict(x[test]))
    return np.concatenate(predictions).reshape(len(masks), -1, 1)


def _times(learner: Learner, design: Design, kept: int) -> tuple[float, float]:
    """Ours and the peer's, in seconds for a mask. Both end with fscore's default metric."""
    splits = [Split(*split) for split in KFold(5).split(design.x)]
    masks = np.random.default_rng(0).random((MASKS, design.features)).argsort() < kept
    judge = design.outcome.discrimination.judge(design.y, design.priors)
    ours, theirs = learner.scorer(design, splits, 0), partial(_peer_loop, learner, design, splits)
    return (
        seconds(lambda: judge(ours(masks))) / MASKS,
        seconds(lambda: judge(theirs(masks[:PEER_MASKS]))) / PEER_MASKS,
    )


def _narrow_and_wide(learner: Learner, designs: Iterator, peer: str, widest: int) -> None:
    header("Table", "Columns kept", "fscore, ms", f"{peer}, ms", "Ratio")
    narrow, wide = [], []
    for name, design in designs:
        half = min(design.features // 2, widest)
        sizes = sorted([half, min(NARROW, design.features)])
        for kept, ratios in zip(sizes, (narrow, wide), strict=True):
            ours, theirs = _times(learner, design, kept)
            ratios.append(theirs / ours)
            times = f"{ours * 1e3:.4f}", f"{theirs * 1e3:,.1f}"
            row(name, f"{kept:,}", *times, f"{ratios[-1]:,.1f}x")
    summary(narrow, "Narrow subsets. ")
    summary(wide, "Wide subsets. ")
    summary(narrow + wide, "All. ")


def linear(folder: Path) -> None:
    """Ridge regression and R², five folds"""
    _narrow_and_wide(Ridge(), _designs(folder, "regression"), "scikit-learn", 10**6)


def cox(folder: Path) -> None:
    """Cox regression and Harrell's C, five folds"""
    _narrow_and_wide(Cox(), _designs(folder, "survival"), "scikit-survival", WIDEST_COX)


def _several(learners: list[Learner], designs: Iterator) -> None:
    header("Table", *(cell for one in learners for cell in (f"`{one.name}`, ms", "Ratio")))
    ratios = []
    for name, design in designs:
        pairs = [_times(learner, design, NARROW) for learner in learners]
        ratios.append([theirs / ours for ours, theirs in pairs])
        row(name, *(f"{ours * 1e3:.3f} | {theirs / ours:,.1f}x" for ours, theirs in pairs))
    for learner, own in zip(learners, zip(*ratios, strict=True), strict=True):
        summary(list(own), f"{learner.name}. ")


def amounts(folder: Path) -> None:
    """The other learners for an amount beside scikit-learn's, five folds, 8 columns"""
    learners = [Additive(), RandomForest(), Ensemble(trees=30), Knn()]
    _several(learners, _designs(folder, "regression"))


def times(folder: Path) -> None:
    """The other learners for a time beside scikit-survival's, five folds, 8 columns"""
    _several([Additive(), RandomForest(trees=5, min_leaf=3)], _designs(folder, "survival"))
