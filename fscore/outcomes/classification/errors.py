"""The compiled errors of a batch of class probabilities, each between 0 and 1.

With two classes, class 1 is the positive one. With more, the areas and F1 are means over the
classes that have a row, each against the rest.
"""

from functools import partial

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import kernel
from fscore.outcomes.classification.decision import DecisionRule
from fscore.outcomes.metric import Judge

ACCURACY, MEAN_RECALL, F1, MATTHEWS = range(4)
ROC_AREA, PRECISION_AREA = range(2)


def label_judge(which: int, rule: DecisionRule, y: Ints, priors: Floats) -> Judge:
    """Of the labels that the rule gives. One pass over them yields all four scores."""
    y = np.array(y, np.int64)
    counts = np.bincount(y, minlength=len(priors))
    measure = partial(_label_errors, which, y, counts, _judged(y, priors), *rule.weights(priors))
    return lambda batch: measure(np.ascontiguousarray(batch))


def area_judge(which: int, y: Ints, priors: Floats) -> Judge:
    """Of the order of the rows' risks."""
    return partial(_area_errors, which, y, _judged(y, priors))


def brier_judge(y: Ints, priors: Floats) -> Judge:
    y = np.array(y, np.int64)
    return lambda batch: _brier(y, np.ascontiguousarray(batch))


def _judged(y: Ints, priors: Floats) -> Ints:
    return np.array([1]) if len(priors) == 2 else np.flatnonzero(np.bincount(y))


def _area_errors(which: int, y: Ints, judged: Ints, probabilities: Floats) -> Floats:
    total = np.zeros(len(probabilities))
    for c in judged:
        cases, controls = (
            probabilities[:, :, c].compress(rows, axis=1) for rows in (y == c, y != c)
        )
        cases.sort()
        controls.sort()
        total += _areas(cases, controls)[which]
    return 1 - total / len(judged)


@kernel
def _decide(rows: Floats, order: Ints, weights: Floats) -> Ints:
    """`DecisionRule.decide`, for use inside a kernel."""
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
    which: int, y: Ints, counts: Ints, judged: Ints, order: Ints, weights: Floats, batch: Floats
) -> Floats:
    rows, found = float(len(y)), np.empty(len(batch))
    for table in range(len(batch)):
        hits, called = np.zeros(len(counts)), np.zeros(len(counts))
        for row, label in enumerate(_decide(batch[table], order, weights)):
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
        score = (right / rows, recall / present, f1 / len(judged), (1 + mcc) / 2)[which]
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
