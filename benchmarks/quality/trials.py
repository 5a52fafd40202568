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

from benchmarks.quality.peers import PEERS, SLOW_PEERS, encoder, roc_auc
from fscore.cohort.splits import cross_splits
from fscore.scoring.design import Split
from fscore.threads import single_threaded

CACHE = Path("benchmarks/out/quality")
SMALL_ROWS = 500
"""Up to here the five folds are drawn three times."""


class Trial(NamedTuple):
    roc_auc: float
    panel: list[int]


class Method(NamedTuple):
    """A peer, or the default `fscore.select` of an interpreter."""

    name: str
    size: int | None = None
    """Hold the panel to this many columns, or to all if there are fewer."""
    python: str = sys.executable


def outer_splits(frame: pd.DataFrame) -> list[Split]:
    y, groups, rng = frame.outcome.to_numpy(), frame.patient.to_numpy(), np.random.default_rng(1)
    repeats = 3 if len(frame) <= SMALL_ROWS else 1
    return [split for _ in range(repeats) for split in cross_splits(y, groups, 5, rng)]


def trials(table: str, frame: pd.DataFrame, method: Method) -> list[Trial]:
    path = CACHE / method.name / f"{table}.json"
    if not path.exists():
        splits = outer_splits(frame)[: 1 if method.name in SLOW_PEERS else None]
        if method.name in PEERS:
            fresh = json.dumps([_peer(frame, split, method.name) for split in splits])
        else:
            fresh = _ours(frame, splits, method)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(fresh)
    return [Trial(*trial) for trial in json.loads(path.read_text())]


def _ours(frame: pd.DataFrame, splits: list[Split], method: Method) -> str:
    fields, columns = {}, frame.columns[:-2]
    if method.size:
        usable = min((frame[columns].iloc[train].nunique() > 1).sum() for train, _ in splits)
        size = int(min(method.size, usable))
        fields = {"min_features": size, "max_features": size}
    task = pickle.dumps((frame, [tuple(split) for split in splits], fields))
    command = [method.python, "-I", str(Path(__file__).with_name("ours.py"))]
    return subprocess.run(command, input=task, check=True, stdout=subprocess.PIPE).stdout.decode()


def _peer(frame: pd.DataFrame, split: Split, name: str) -> Trial:
    candidates, y, groups = frame.iloc[:, :-2], frame.outcome.to_numpy(), frame.patient.to_numpy()
    train, test = split
    folds = cross_splits(y[train], groups[train], 3, np.random.default_rng(0))
    with warnings.catch_warnings(action="ignore"), single_threaded():
        encode, source = encoder(candidates.iloc[train])
        x = encode.transform(candidates.iloc[train])
        kept, predict = PEERS[name](x, y[train], folds)
        risks = np.zeros((len(test), y.max() + 1))
        risks[:, np.unique(y[train])] = predict(encode.transform(candidates.iloc[test]))
    return Trial(roc_auc(risks, y[test]), np.unique(source[kept]).tolist())
