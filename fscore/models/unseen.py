"""Predictions for rows that their models had not seen, from which a model is calibrated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints, Targets
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Learner


class Rehearsal(NamedTuple):
    """A split, and the panel that a method chose from its training rows alone."""

    split: Split
    mask: Bools


class Unseen(NamedTuple):
    predictions: Floats
    y: Targets
    trained_at: Floats
    """The priors of the model behind each prediction."""
    patients: int | None = None
    """How many the rows belong to, if their panels were chosen and so may be lucky."""

    @classmethod
    def of(cls, design: Design, splits: Sequence[Split], predictions: Floats) -> Unseen:
        priors = [design.outcome.priors(design.y[split.train]) for split in splits]
        trained_at = np.repeat(priors, [len(split.test) for split in splits], axis=0)
        y = design.y[np.concatenate([split.test for split in splits])]
        return cls(predictions, y, trained_at)


def rehearsed(
    design: Design, groups: Ints, rehearsals: Sequence[Rehearsal], learner: Learner, seed: int
) -> Unseen:
    """Neither a row's model nor that model's panel has seen the row."""
    predictions = []
    for (train, test), mask in rehearsals:
        panel = design.take(slice(None), np.flatnonzero(mask))
        scorer = learner.scorer(panel, [Split(train[: learner.search_rows], test)], seed)
        predictions.append(scorer(np.ones((1, panel.features), bool))[0])
    splits = [split for split, _ in rehearsals]
    patients = len(np.unique(groups[np.concatenate([split.test for split in splits])]))
    return Unseen.of(design, splits, np.concatenate(predictions))._replace(patients=patients)
