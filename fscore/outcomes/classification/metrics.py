"""From class probabilities to labels, and to an error between 0 and 1.

With two classes, class 1 is the positive one. With more, `roc_auc`, `average_precision` and `f1`
are means over the classes that have a row, each against the rest.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import kernel

if TYPE_CHECKING:
    from fscore.spec import Metric

_OF_LABELS = ("accuracy", "balanced_accuracy", "f1", "mcc")


def errors(metric: "Metric", probabilities: Floats, y: Ints, priors: Floats) -> Floats:
    """The error of each (rows, classes) table in a batch. `priors` are the training shares."""
    return judge(metric, y, priors)(probabilities)


def judge(metric: "Metric", y: Ints, priors: Floats) -> Callable[[Floats], Floats]:
    """`errors` for many batches, with what they share worked out once."""
    y = np.array(y, np.int64)
    counts = np.bincount(y, minlength=len(priors))
    judged = np.array([1]) if len(priors) == 2 else np.flatnonzero(counts)
    measure: Callable[[Floats], Floats]
    if metric == "brier":
        measure = partial(_brier, y)
    elif metric in _OF_LABELS:
        rule = _rule(metric, priors)
        measure = partial(_label_errors, _OF_LABELS.index(metric), y, counts, judged, *rule)
    else:
        measure = partial(_ranking_errors, int(metric == "average_precision"), y, judged)
    return lambda probabilities: measure(np.ascontiguousarray(probabilities))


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
    return _likeliest(rows, *_rule(metric, priors)).reshape(probabilities.shape[:-1])


def threshold(metric: "Metric", priors: Floats) -> float:
    """With two classes, `decide` says positive above this risk and negative below it."""
    return 0.5 if metric == "accuracy" else float(priors[1])


def _rule(metric: "Metric", priors: Floats) -> tuple[Ints, Floats]:
    """The classes that can be chosen, commonest first, and the weight of each."""
    order = np.argsort(-priors, kind="stable")[: np.count_nonzero(priors)]
    return order, np.ones(len(order)) if metric == "accuracy" else 1 / priors[order].astype(float)


def _ranking_errors(area: int, y: Ints, judged: Ints, probabilities: Floats) -> Floats:
    total = np.zeros(len(probabilities))
    for c in judged:
        cases, controls = (
            probabilities[:, :, c].compress(rows, axis=1) for rows in (y == c, y != c)
        )
        cases.sort()
        controls.sort()
        total += _areas(cases, controls)[area]
    return 1 - total / len(judged)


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
def _label_errors(
    metric: int, y: Ints, counts: Ints, judged: Ints, order: Ints, weights: Floats, batch: Floats
) -> Floats:
    rows, found = float(len(y)), np.empty(len(batch))
    for table in range(len(batch)):
        hits, called = np.zeros(len(counts)), np.zeros(len(counts))
        for row, label in enumerate(_likeliest(batch[table], order, weights)):
            hits[label] += label == y[row]
            called[label] += 1
        right = recall = present = f1 = chance = 0.0
        true_spread = called_spread = rows**2
        for c, count in enumerate(counts):
            right, chance = right + hits[c], chance + called[c] * count
            recall, present = recall + hits[c] / max(count, 1), present + (count > 0)
            true_spread, called_spread = true_spread - count**2, called_spread - called[c] ** 2
        for c in judged:
            f1 += 2 * hits[c] / max(called[c] + counts[c], 1)
        mcc = (right * rows - chance) / np.sqrt(max(true_spread * called_spread, 1))
        score = (right / rows, recall / present, f1 / len(judged), (1 + mcc) / 2)[metric]
        found[table] = min(max(1 - score, 0), 1)
    return found


@kernel
def _brier(y: Ints, probabilities: Floats) -> Floats:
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
