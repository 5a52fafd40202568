"""Ranks and tests against values worked from their definitions."""

import numpy as np
import pytest
from scipy import stats

from fscore.studies import statistics
from fscore.studies.result import Untested

NAMES = ["a", "b", "c"]


def friedman(blocks):
    blocks = np.array(blocks, float)
    names = list("abcdefghijklm"[: blocks.shape[1]])
    ranked = statistics.standings(names, statistics.winners(blocks), blocks)
    return statistics.friedman(ranked, blocks, "datasets")


def test_a_win_is_the_sole_best_and_rounding_breaks_no_tie():
    means = np.array([[0.1, 0.2, 0.3], [0.1 + 0.2, 0.3, 0.4], [0.5, 0.4, 0.1], [0.1, 0.3, 0.2]])
    ranked = statistics.standings(NAMES, statistics.winners(means), means)
    assert [tuple(dict(each).values()) for each in ranked] == [
        ("a", 2, 1, 1, 1.625),
        ("b", 0, 1, 3, 2.125),
        ("c", 1, 0, 3, 2.25),
    ]


def test_friedman_and_nemenyi_when_every_block_agrees():
    test = friedman([[1, 2, 3]] * 8)
    assert (test.statistic, test.p_value) == pytest.approx((16, np.exp(-8)))
    assert test.critical_difference == pytest.approx(2.344 * 0.5, abs=1e-3)
    assert test.nemenyi[0][2] < 0.001 < 0.05 < test.nemenyi[0][1] < test.nemenyi[0][0] == 1
    assert test.groups == [["a", "b"], ["b", "c"]]


def test_friedman_corrects_for_ties():
    # Mean ranks 1.5, 1.5 and 3 give 6; four pairs of ties divide that by 0.75.
    assert friedman([[1, 1, 2]] * 4).statistic == pytest.approx(8)
    level = friedman([[1, 1, 1]] * 4)
    assert (level.p_value, level.groups) == (1, [NAMES])


@pytest.mark.parametrize(("blocks", "difference"), [(7, 3.97), (140, 0.887)])
def test_critical_difference_of_eight_algorithms(blocks, difference):
    test = friedman(np.random.default_rng(0).random((blocks, 8)))
    assert test.critical_difference == pytest.approx(difference, abs=5e-3)


def test_too_few_blocks_or_algorithms_give_a_reason():
    assert "needs 3 datasets; this study has 2" in friedman([[1, 2, 3]] * 2).reason
    assert "needs 3 algorithms" in friedman([[1, 2]] * 9).reason
    duel, _ = statistics.duels(NAMES, np.random.default_rng(0).random((3, 3)), "table")
    assert "needs 6 runs" in duel.signed_rank.reason
    assert "needs 4 runs" in duel.rank_sum.reason


def test_holm_steps_down_and_never_falls():
    corrected = statistics.holm(np.array([0.04, 0.01, 0.03, 0.9]))
    assert corrected == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_signed_ranks_drop_zeros_and_favour_the_lower_value():
    first = np.zeros(7)
    blocks = np.column_stack([first, [0, 1, 2, 3, 4, 5, 6], first])
    beaten, level = statistics.duels(NAMES, blocks, None)
    assert tuple(dict(beaten.signed_rank).values()) == pytest.approx((21, 0, 2 / 64, 4 / 64))
    assert level.signed_rank.p_value == 1
    assert isinstance(beaten.rank_sum, Untested)


@pytest.mark.parametrize("runs", [6, 9, 30])
def test_both_wilcoxon_tests_agree_with_scipy_on_tied_runs(runs):
    blocks = np.random.default_rng(runs).integers(6, size=(runs, 2)) + np.array([0, 0.5])
    [duel] = statistics.duels(NAMES[:2], blocks, "table")
    assert duel.signed_rank.p_value == pytest.approx(stats.wilcoxon(*blocks.T).pvalue)
    unpaired = stats.mannwhitneyu(*blocks.T)
    assert duel.rank_sum.p_value == pytest.approx(unpaired.pvalue)
    assert duel.rank_sum.r_minus == unpaired.statistic + runs * (runs + 1) / 2
