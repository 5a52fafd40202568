"""One method on one outer fold, remembered on disk so that a long benchmark can resume."""

import json
import warnings
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np

from benchmarks.quality.peers import PEERS, encoder, roc_auc
from fscore.cohort.cohort import Cohort
from fscore.cohort.splits import cross_splits
from fscore.methods.search import search
from fscore.models.fitting import fit_model
from fscore.scoring.design import Split
from fscore.spec import Search
from fscore.threads import single_threaded

CACHE = Path("benchmarks/out/quality")


class Trial(NamedTuple):
    roc_auc: float
    panel: list[int]
    seconds: float
    """CPU time of the selection."""


def trial(name: str, cohort: Cohort, split: Split, fold: int, method: str) -> Trial:
    path = CACHE / method / f"{name}-{fold}.json"
    if not path.exists():
        with single_threaded():
            fresh = (_peer if method in PEERS else _ours)(cohort, split, fold, method)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(fresh))
    return Trial(*json.loads(path.read_text()))


def _ours(cohort: Cohort, split: Split, fold: int, method: str) -> Trial:
    rng, start = np.random.default_rng(fold), process_time()
    found = search(cohort, Search(algorithm=method), split.train, rng)
    seconds, mask = process_time() - start, found.chosen.mask
    model = fit_model(cohort, split.train, mask, found.classifier, rng)
    risks = model.predict(cohort.training.values[np.ix_(split.test, mask)])
    return Trial(roc_auc(risks, cohort.training.y[split.test]), mask.nonzero()[0].tolist(), seconds)


def _peer(cohort: Cohort, split: Split, fold: int, method: str) -> Trial:
    values, y, groups = cohort.training.values, cohort.training.y, cohort.training.groups
    train, test = split
    folds = cross_splits(y[train], groups[train], 3, np.random.default_rng(fold))
    with warnings.catch_warnings(action="ignore"):
        encode, source = encoder(cohort.features.categorical, values[train])
        x, start = encode.transform(values[train]), process_time()
        kept, predict = PEERS[method](x, y[train], folds)
        seconds = process_time() - start
        risks = np.zeros((len(test), cohort.outcome.outputs))
        risks[:, np.unique(y[train])] = predict(encode.transform(values[test]))
    return Trial(roc_auc(risks, y[test]), np.unique(source[kept]).tolist(), seconds)
