"""The two papers' algorithms on a table whose answer is known."""

import numpy as np
import pandas as pd
import pytest

import fscore

TRUE = ["f0", "f2", "f4", "f6", "f8", "f10"]


def m_of_n(seed):
    """The class is whether at least three of six bits are set. Seven other bits are noise."""
    frame = pd.DataFrame(np.random.default_rng(seed).integers(2, size=(1000, 13))).add_prefix("f")
    return frame.assign(outcome=frame[TRUE].sum(axis=1) >= 3)


@pytest.mark.parametrize(("algorithm", "seed"), [("mda", 0), ("mda", 1), ("exhaustive", 2)])
def test_finds_the_six_true_columns(algorithm, seed):
    result = fscore.select(m_of_n(seed), target="outcome", algorithm=algorithm, outer_folds=0)
    assert result.features == TRUE


def test_desfo_beats_all_features():
    validation = fscore.select(m_of_n(0), target="outcome", algorithm="desfo").validation
    assert validation.score > validation.baselines["all_features"].score + 0.03
    assert validation.n_features < 8
