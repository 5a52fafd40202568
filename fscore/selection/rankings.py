"""Orders of features, best first, and the nested panels that an order gives."""

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.scoring.constraints import Constraints
from fscore.scoring.design import Design


def f_scores(design: Design) -> Floats:
    """Per feature, the share of variance between classes of its best design column.

    This orders features as the ANOVA F score does.
    """
    x = design.x - design.x.mean(axis=0)
    members = np.eye(design.classes, dtype=x.dtype)[design.y]
    between = ((members.T @ x) ** 2 / np.maximum(members.sum(axis=0), 1)[:, None]).sum(axis=0)
    share = between / np.maximum(np.einsum("ij,ij->j", x, x), 1e-6)
    return np.maximum.reduceat(share, design.starts[:-1])


def descending(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


def nested_panels(order: Ints, sizes: Ints, constraints: Constraints) -> Bools:
    """For each size, the required features and then the first of `order` that fit the budget."""
    order = np.r_[np.flatnonzero(constraints.required), order[~constraints.required[order]]]
    place = np.full(len(constraints.required), np.iinfo(np.intp).max)
    spent, taken, most = 0.0, 0, sizes.max()
    for feature in order:
        if spent + constraints.costs[feature] <= constraints.max_cost * (1 + 1e-12):
            spent += constraints.costs[feature]
            place[feature], taken = taken, taken + 1
            if taken == most:
                break
    return place < sizes[:, None]


def panel_sizes(constraints: Constraints, most: int) -> Ints:
    """Every allowed size up to 10 or so, then steps of about a fifth, up to `most`."""
    low = max(constraints.min_features, int(constraints.required.sum()))
    high = max(low, min(constraints.max_features, max(most, 2 * low)))
    sizes = [low]
    while sizes[-1] < high:
        sizes.append(min(high, sizes[-1] + max(1, sizes[-1] // 5)))
    return np.array(sizes)
