"""Set the ensemble's parameters from how well each of its parts predicts unseen rows.

A weak signal calls for flat curves and large leaves, and a strong one for the reverse. One
measurement of the signal is steadier than a search through a grid of settings.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fscore.arrays import Floats
from fscore.methods.ranked import SizeTrials
from fscore.scoring.design import Design
from fscore.scoring.learners import UsedLearner
from fscore.scoring.learners.additive import MAX_DRAWS, Additive, Ensemble
from fscore.scoring.predictors.average import blend
from fscore.spec import AutoClassifier, ClassifierField

EVEN_ROWS = 50
"""How hard the trees' share is pulled towards a half."""
WORTH_TREES = 0.25
"""Below this share, the trees add too little to give up an equation for."""
LEAST_SHARE = 0.3
"""The full forest is better than the small one that was tried, so it gets at least this."""
PRIOR_VARIANCES: dict[str, Callable[[float], float]] = {
    "classification": lambda signal: 4 * signal,
    "regression": lambda signal: max(signal**1.5, 0.1),
    "survival": lambda signal: max(signal**1.5, 0.1),
}
"""The curves' `variance`, from the ratio of their signal to the noise."""


class Tuning:
    """The learners to try at each size, and the one that comes of them. A named one stays."""

    def __init__(self, classifier: ClassifierField, design: Design) -> None:
        self.named = None if isinstance(classifier, AutoClassifier) else classifier
        self.parts: Sequence[UsedLearner] = (
            [self.named] if self.named else trial_parts(len(design.y))
        )
        self._design = design

    def blended(self, trials: SizeTrials) -> tuple[Floats, Callable[[int], UsedLearner]]:
        """The predictions at each size, and the learner for the size in a given place."""
        parts, truths = trials.predictions, self._design.outcome.truths(trials.y)
        shares = np.zeros(len(trials.sizes), "f4") if self.named else tree_shares(parts, truths)

        def learner(place: int) -> UsedLearner:
            return self.named or tuned(parts[:, place], truths, shares[place], self._design)

        return blend(parts[0], parts[-1], shares[:, None, None]), learner


def trial_parts(rows: int) -> list[Additive | Ensemble]:
    """The curves alone, and a small forest alone."""
    return [Additive(), Ensemble(tree_share=1, trees=12, min_leaf=max(2, _draws(rows) // 250))]


def tree_shares(parts: Floats, truths: Floats) -> Floats:
    """For each size, the weight of the trees that gives the least squared error."""
    unit = _unit(truths)
    curves, trees = parts.reshape(2, parts.shape[1], -1) / unit
    apart, missed = trees - curves, truths.ravel() / unit - curves
    pull = EVEN_ROWS * np.square(missed - apart / 2).sum(axis=1) / len(truths) + 1e-9
    shares: Floats = (np.vecdot(missed, apart) + pull / 2) / (np.vecdot(apart, apart) + pull)
    return shares.clip(0, 1).astype(np.float32)


def tuned(parts: Floats, truths: Floats, share: float, design: Design) -> Additive | Ensemble:
    """`parts` are the predictions of `trial_parts` at the chosen size."""
    curves, trees = (_signal_to_noise(part, truths) for part in parts)
    rows, variance = len(design.y), float(f"{PRIOR_VARIANCES[design.outcome.task](curves):.2g}")
    if share < WORTH_TREES:
        return Additive(variance=variance)
    leaf = 1.5 / trees * max(1, _draws(rows) / 1000) ** 0.5
    return Ensemble(
        variance=variance,
        min_leaf=max(1, round(min(leaf, rows / 12))),
        tree_share=round(max(float(share), LEAST_SHARE), 2),
    )


def _unit(truths: Floats) -> float:
    """Amounts may be too large or too small to square in single precision."""
    return float(truths.std() or np.abs(truths).max() or 1)


def _draws(rows: int) -> int:
    return min(rows, MAX_DRAWS)


def _signal_to_noise(predictions: Floats, truths: Floats) -> float:
    """Explained over unexplained variance, kept off 0 and infinity."""
    said, seen = ((part - part.mean(axis=0)) / _unit(truths) for part in (predictions, truths))
    spread = np.vdot(said, said) * np.vdot(seen, seen) + 1e-9
    explained = min(max(float(np.vdot(said, seen)), 0) ** 2 / float(spread), 0.97)
    return (explained + 0.02) / (1 - explained)
