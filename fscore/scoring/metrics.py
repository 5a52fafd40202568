"""From class probabilities to labels, and to an error between 0 and 1.

With two classes, class 1 is the positive one. With more, `roc_auc`, `average_precision` and `f1`
are means over the classes that have a row, each against the rest.
"""

from typing import TYPE_CHECKING

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.compiled import kernel

if TYPE_CHECKING:
    from fscore.spec import Metric


def errors(metric: "Metric", probabilities: Floats, y: Ints, priors: Floats) -> Floats:
    """The error of each (rows, classes) table in a batch. `priors` are the training shares."""
    probabilities, y = np.ascontiguousarray(probabilities), np.ascontiguousarray(y, np.int64)
    if metric == "brier":
        return _brier(probabilities, y)
    counts = np.bincount(y, minlength=len(priors))
    judged = np.array([1]) if len(priors) == 2 else counts.nonzero()[0]
    if metric in ("roc_auc", "average_precision"):
        areas = sum(_ranking(probabilities[:, :, c], y == c) for c in judged) / len(judged)
        return 1 - np.asarray(areas)[0 if metric == "roc_auc" else 1]  # type: ignore[no-any-return]
    hits, called = _tally(decide(metric, probabilities, priors), y, len(priors))
    score: Floats
    if metric == "accuracy":
        score = hits.sum(axis=1) / len(y)
    elif metric == "balanced_accuracy":
        score = _total(hits / np.maximum(counts, 1)) / np.count_nonzero(counts)
    elif metric == "f1":
        score = _total((2 * hits / np.maximum(called + counts, 1))[:, judged]) / len(judged)
    else:
        score = (1 + _mcc(hits, called, counts)) / 2
    return 1 - score


def score_of(metric: "Metric", error: float) -> float:
    """The figure that people know. Only for `brier` is lower better."""
    if metric == "brier":
        return error
    return 1 - 2 * error if metric == "mcc" else 1 - error


def decide(metric: "Metric", probabilities: Floats, priors: Floats) -> Ints:
    """The label for each row of probabilities. A tie goes to the commoner class.

    Under `accuracy` the likeliest class wins. Under the other metrics a rare class counts as much
    as a common one, so the class whose probability most exceeds its prior wins.
    """
    rows = np.ascontiguousarray(probabilities).reshape(-1, len(priors))
    order = np.argsort(-priors, kind="stable")[: np.count_nonzero(priors)]
    weights = np.ones(len(order)) if metric == "accuracy" else 1 / priors[order]
    return _likeliest(rows, order, weights.astype(rows.dtype)).reshape(probabilities.shape[:-1])


def threshold(metric: "Metric", priors: Floats) -> float:
    """With two classes, `decide` says positive above this risk and negative below it."""
    return 0.5 if metric == "accuracy" else float(priors[1])


def _total(table: Floats) -> Floats:
    """Row sums added left to right, so that rounding does not depend on the batch's shape."""
    return table.cumsum(axis=1)[:, -1]


def _mcc(hits: Ints, called: Ints, counts: Ints) -> Floats:
    rows = counts.sum()
    covariance = hits.sum(axis=1) * rows - called @ counts
    spread = (rows**2 - (called**2).sum(axis=1)) * float(rows**2 - counts @ counts)
    return np.clip(covariance / np.sqrt(np.maximum(spread, 1)), -1, 1)  # type: ignore[no-any-return]


def _ranking(risks: Floats, positive: Bools) -> Floats:
    cases, controls = risks.compress(positive, axis=1), risks.compress(~positive, axis=1)
    cases.sort()
    controls.sort()
    return _areas(cases, controls)


@kernel
def _likeliest(rows: Floats, order: Ints, weights: Floats) -> Ints:
    labels = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        label, most = order[0], rows[row, order[0]] * weights[0]
        for rank in range(1, len(order)):
            value = rows[row, order[rank]] * weights[rank]
            label = order[rank] if value > most else label
            most = max(value, most)
        labels[row] = label
    return labels


@kernel
def _tally(labels: Ints, y: Ints, classes: int) -> tuple[Ints, Ints]:
    """For each class, the rows rightly given its label, and all the rows given it."""
    hits = np.zeros((len(labels), classes), np.int64)
    called = np.zeros((len(labels), classes), np.int64)
    for table in range(len(labels)):
        for row in range(len(y)):
            label = labels[table, row]
            hits[table, label] += label == y[row]
            called[table, label] += 1
    return hits, called


@kernel
def _brier(probabilities: Floats, y: Ints) -> Floats:
    """Half the squared distance to the truth, which for two classes is (risk - outcome)**2."""
    batch, rows, classes = probabilities.shape
    means = np.empty(batch)
    for table in range(batch):
        total = 0.0
        for row in range(rows):
            distance = 0.0
            for c in range(classes):
                gap = probabilities[table, row, c] - (1.0 if c == y[row] else 0.0)
                distance += gap * gap
            total += distance
        means[table] = min(total / (2 * rows), 1.0)
    return means


@kernel
def _areas(cases: Floats, controls: Floats) -> Floats:
    """ROC AUC and average precision, from each table's risks in ascending order."""
    positives, negatives = cases.shape[1], controls.shape[1]
    areas = np.empty((2, len(cases)))
    for table in range(len(cases)):
        lower = not_higher = first = 0
        pairs = precision = 0.0
        for case in range(positives):
            risk = cases[table, case]
            if risk != cases[table, first]:
                first = case
            while lower < negatives and controls[table, lower] < risk:
                lower += 1
            not_higher = max(not_higher, lower)
            while not_higher < negatives and controls[table, not_higher] == risk:
                not_higher += 1
            pairs += (lower + not_higher) / 2
            precision += (positives - first) / (positives - first + negatives - lower)
        areas[0, table] = pairs / (positives * negatives) if positives * negatives else 0.5
        areas[1, table] = precision / max(positives, 1)
    return areas
