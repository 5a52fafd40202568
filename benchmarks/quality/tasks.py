"""What the quality benchmark compares for each kind of outcome."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.quality import cases, other_peers, peers
from fscore.arrays import Floats, Targets


class Contest(NamedTuple):
    task: str
    cases: Sequence[cases.Case]
    peers: Mapping[str, Callable[..., peers.Fitted]]
    metric: str
    score: Callable[[Floats, Targets, Targets], float]
    """From a peer's predictions, its training outcomes and the test outcomes."""
    fields: Mapping[str, Any] = {}


def _area(probabilities: Floats, trained: Targets, y: Targets) -> float:
    risks = np.zeros((len(y), max(trained.max(), y.max()) + 1))
    risks[:, np.unique(trained)] = probabilities
    return peers.roc_auc(risks, y)


CONTESTS = {
    contest.task: contest
    for contest in (
        Contest("classification", cases.CASES, peers.PEERS, "roc_auc", _area),
        Contest(
            "survival",
            cases.SURVIVAL_CASES,
            other_peers.SURVIVAL_PEERS,
            "c_index",
            lambda risks, trained, y: float(other_peers.c_index(risks[:, None], y)[0]),
            {"time": "time"},
        ),
        Contest(
            "regression",
            cases.REGRESSION_CASES,
            other_peers.REGRESSION_PEERS,
            "r2",
            lambda predictions, trained, y: r2_score(y, predictions),
            {"kinds": {"outcome": "numeric"}},
        ),
    )
}
