"""Ranks and rank tests. Every table here has a column per algorithm, and lower is better."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

from fscore.arrays import Bools, Floats
from fscore.studies.result import Duel, Friedman, RankTest, Standing, Untested

LEVEL = 0.05
# With fewer blocks than these, no outcome of the exact test reaches the 5% level.
FRIEDMAN_BLOCKS = 3
SIGNED_RANK_BLOCKS = 6
RANK_SUM_BLOCKS = 4
_ENUMERATED = 13
"""Up to this many pairs, `wilcoxon` tries every sign too, but is 30 times slower for reranking."""


def _tidy(values: Floats) -> Floats:
    """Means that differ only by rounding are ties."""
    return values.round(12)


def winners(means: Floats) -> Bools:
    """Which algorithms have the best mean on each dataset."""
    best: Bools = stats.rankdata(_tidy(means), "min", axis=1) == 1
    return best


def standings(names: Sequence[str], best: Bools, blocks: Floats) -> list[Standing]:
    """Wins from `winners`, and mean ranks within the blocks; best first."""
    shared = best.sum(axis=1, keepdims=True) > 1
    ranks = stats.rankdata(_tidy(blocks), axis=1).mean(axis=0)
    return [
        Standing(
            algorithm=names[column],
            wins=(best & ~shared)[:, column].sum(),
            ties=(best & shared)[:, column].sum(),
            losses=(~best)[:, column].sum(),
            mean_rank=ranks[column],
        )
        for column in ranks.argsort(kind="stable")
    ]


def friedman(ranked: Sequence[Standing], blocks: Floats, unit: str) -> Friedman | Untested:
    count, k = blocks.shape
    if k < 3:
        return Untested(reason=f"Friedman's test needs 3 algorithms; this study has {k}.")
    if count < FRIEDMAN_BLOCKS:
        return _too_few("Friedman's test", FRIEDMAN_BLOCKS, count, unit)
    blocks = _tidy(blocks)
    differ = np.ptp(blocks, axis=1).any()
    statistic, p_value = stats.friedmanchisquare(*blocks.T) if differ else (0.0, 1.0)

    ranks = np.array([standing.mean_rank for standing in ranked])
    scale = np.sqrt(k * (k + 1) / (12 * count))
    critical = float(stats.studentized_range.ppf(1 - LEVEL, k, np.inf) * scale)
    nemenyi = stats.studentized_range.sf(abs(ranks - ranks[:, None]) / scale, k, np.inf)
    ends, starts = np.unique(ranks.searchsorted(ranks + critical), return_index=True)
    names = [standing.algorithm for standing in ranked]
    return Friedman(
        statistic=statistic,
        p_value=p_value,
        critical_difference=critical,
        nemenyi=nemenyi.tolist(),
        groups=[
            names[start:end] for start, end in zip(starts, ends, strict=True) if end > start + 1
        ],
    )


def duels(names: Sequence[str], blocks: Floats, dataset: str | None) -> list[Duel]:
    """The first algorithm against each other: on one dataset's runs, or on every dataset's mean."""
    unit = "runs" if dataset else "datasets"
    paired = _against_rivals(_signed_rank, blocks, SIGNED_RANK_BLOCKS, unit)
    unpaired = _against_rivals(_rank_sum, blocks, RANK_SUM_BLOCKS, unit) if dataset else None
    unlike = Untested(reason="Means of different datasets are not samples of one quantity.")
    return [
        Duel(
            rival=rival,
            dataset=dataset,
            signed_rank=paired[place],
            rank_sum=unpaired[place] if unpaired else unlike,
        )
        for place, rival in enumerate(names[1:])
    ]


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction, which SciPy lacks."""
    order = p_values.argsort()
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def _against_rivals(
    test: Callable[[Floats, Floats], tuple[float, float, float]],
    blocks: Floats,
    needed: int,
    unit: str,
) -> Sequence[RankTest | Untested]:
    first, *rivals = blocks.T
    if len(blocks) < needed or not rivals:
        return [_too_few("This test", needed, len(blocks), unit)] * len(rivals)
    plus, minus, p_values = np.array([test(first, rival) for rival in rivals]).T
    return [
        RankTest(r_plus=row[0], r_minus=row[1], p_value=row[2], holm_p_value=row[3])
        for row in zip(plus, minus, p_values, holm(p_values), strict=True)
    ]


def _signed_rank(first: Floats, rival: Floats) -> tuple[float, float, float]:
    gains = _tidy(rival - first)
    gains = gains[gains != 0]
    ranks = stats.rankdata(abs(gains))
    p_value = 1.0
    if len(gains) > _ENUMERATED:
        p_value = float(stats.wilcoxon(gains).pvalue)
    elif len(gains) > 1:
        signed = (np.sign(gains) * ranks,)
        p_value = float(stats.permutation_test(signed, np.sum, permutation_type="samples").pvalue)
    return ranks[gains > 0].sum(), ranks[gains < 0].sum(), p_value


def _rank_sum(first: Floats, rival: Floats) -> tuple[float, float, float]:
    both = _tidy(np.array([first, rival]))
    # Rank 1 is the worst run, so the larger sum is the better algorithm's.
    plus, minus = stats.rankdata(-both).reshape(2, -1).sum(axis=1)
    return plus, minus, float(stats.mannwhitneyu(*both).pvalue) if np.ptp(both) else 1.0


def _too_few(test: str, needed: int, count: int, unit: str) -> Untested:
    return Untested(reason=f"{test} needs {needed} {unit}; this study has {count}.")
