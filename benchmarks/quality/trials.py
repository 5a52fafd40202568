"""One method on one table's folds, remembered on disk so that a long benchmark can resume."""

import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.quality.cases import candidates
from benchmarks.quality.peers import SLOW_PEERS, encoder
from benchmarks.quality.tasks import Contest
from fscore.arrays import Ints, Targets
from fscore.cohort.splits import cross_splits
from fscore.outcomes.regression.outcome import quantile_ranges
from fscore.outcomes.survival.times import follow_up
from fscore.scoring.design import Split
from fscore.threads import single_threaded

CACHE = Path("benchmarks/out/quality")
SMALL_ROWS = 500
"""Up to here the five folds are drawn three times."""


class Trial(NamedTuple):
    score: float
    panel: list[int]


class Method(NamedTuple):
    """A peer, or the default `fscore.select` of an interpreter."""

    name: str
    size: int | None = None
    """Hold the panel to this many columns, or to all if there are fewer."""
    python: str = sys.executable


def outer_splits(frame: pd.DataFrame) -> list[Split]:
    y, groups, rng = _strata(frame), frame.patient.to_numpy(), np.random.default_rng(1)
    repeats = 3 if len(frame) <= SMALL_ROWS else 1
    return [split for _ in range(repeats) for split in cross_splits(y, groups, 5, rng)]


def outcomes(frame: pd.DataFrame) -> Targets:
    return follow_up(frame.time, frame.outcome) if "time" in frame else frame.outcome.to_numpy()


def _strata(frame: pd.DataFrame) -> Ints:
    y = frame.outcome.to_numpy()
    return quantile_ranges(y) if y.dtype.kind == "f" else y


def trials(contest: Contest, table: str, frame: pd.DataFrame, method: Method) -> list[Trial]:
    path = CACHE / contest.task / method.name / f"{table}.json"
    if not path.exists():
        splits = outer_splits(frame)[: 1 if method.name in SLOW_PEERS else None]
        if method.name in contest.peers:
            fresh = json.dumps([_peer(contest, frame, split, method.name) for split in splits])
        else:
            fresh = _ours(contest, frame, splits, method)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(fresh)
    return [Trial(*trial) for trial in json.loads(path.read_text())]


def _ours(contest: Contest, frame: pd.DataFrame, splits: list[Split], method: Method) -> str:
    fields, columns = {**contest.fields}, candidates(frame).columns
    if method.size:
        usable = min((frame[columns].iloc[train].nunique() > 1).sum() for train, _ in splits)
        size = int(min(method.size, usable))
        fields |= {"min_features": size, "max_features": size}
    task = pickle.dumps((frame, [tuple(split) for split in splits], contest.metric, fields))
    command = [method.python, "-I", str(Path(__file__).with_name("ours.py"))]
    return subprocess.run(command, input=task, check=True, stdout=subprocess.PIPE).stdout.decode()


def _peer(contest: Contest, frame: pd.DataFrame, split: Split, name: str) -> Trial:
    columns, y, groups = candidates(frame), outcomes(frame), frame.patient.to_numpy()
    train, test = split
    folds = cross_splits(_strata(frame)[train], groups[train], 3, np.random.default_rng(0))
    with warnings.catch_warnings(action="ignore"), single_threaded():
        encode, source = encoder(columns.iloc[train])
        kept, predict = contest.peers[name](encode.transform(columns.iloc[train]), y[train], folds)
        score = contest.score(predict(encode.transform(columns.iloc[test])), y[train], y[test])
    return Trial(score, np.unique(source[kept]).tolist())
