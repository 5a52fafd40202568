"""Warn of what missing values do: predict by themselves, or leave a patient without a risk."""

from collections.abc import Iterator

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.encoding import MIN_GAPS
from fscore.notes import Note, warning

SUSPECT_ALONE = 0.75
"""The ROC AUC of being missing at which any candidate is named."""
SUSPECT_IN_PANEL = 0.55
MIN_Z = 3.5
BINS = 6
MAX_NAMED = 10
MANY_EMPTY = 0.02


def empty_rows(cohort: Cohort, panel: Bools) -> Iterator[Note]:
    """Validation counts the rows that have none of the panel's values, and scoring refuses them."""
    empty = cohort.features.keep(panel).empty_rows(cohort.training.values[:, panel])
    if empty.mean() >= MANY_EMPTY:
        yield warning(
            "rows_without_values",
            f"{empty.sum():,} of {len(empty):,} rows have none of the panel's values. They count "
            "in the validated score, but a deployed model gives such a patient no risk. To score "
            "them, `require` a column that they have.",
        )


def gap_notes(cohort: Cohort, panel: Bools) -> Iterator[Note]:
    values, strata, names = cohort.training.values, cohort.training.strata, cohort.features.names
    gaps, counts = np.isnan(values), np.bincount(strata)
    rate = gaps.mean(axis=0)
    lead = np.zeros(len(names))
    for stratum in np.flatnonzero((counts >= MIN_GAPS) & (counts <= len(strata) - MIN_GAPS)):
        others = 1 - counts[stratum] / len(strata)
        own = np.abs(gaps[strata == stratum].mean(axis=0) - rate) / others
        error = np.sqrt(rate * (1 - rate) / (counts[stratum] * others))
        lead = np.maximum(lead, own * (own > MIN_Z * error))
    area = (1 + lead) / 2

    found: dict[str, str] = {}
    for f in np.argsort(-area, kind="stable")[: (area >= SUSPECT_IN_PANEL).sum()]:
        if len(found) < MAX_NAMED and (panel[f] or area[f] >= SUSPECT_ALONE):
            bins = _bins(values[:, f], names[f] in cohort.features.levels)
            share = _share_from_gaps(bins, strata)
            # The gaps of a tick box are its other answer.
            if area[f] >= SUSPECT_ALONE or (share > 0.5 and bins.max() > 1):
                found[names[f]] = f"{names[f]!r} ({share:.0%}; missing in {rate[f]:.0%} of rows)"
    if found:
        yield Note(
            code="suspicious_gaps",
            severity="warning",
            message="This share of what each of these columns says about the outcome comes from "
            f"whether it is missing: {', '.join(found.values())}. Exclude any that goes "
            "unmeasured because of the outcome, as after an early death.",
            columns=list(found),
        )


def _bins(column: Floats, categorical: bool) -> Ints:
    """0 for a gap; otherwise the level, or the quantile range, counted from 1."""
    known, bins = ~np.isnan(column), np.zeros(len(column), np.intp)
    values = column[known]
    if not categorical and len(np.unique(values)) > BINS:
        values = np.digitize(values, np.quantile(values, np.arange(1, BINS) / BINS)) * 1.0
    bins[known] = 1 + np.unique(values, return_inverse=True)[1]
    return bins


def _share_from_gaps(bins: Ints, strata: Ints) -> float:
    """The variance of the outcome that missingness explains, over what it and the values do."""

    def explained(groups: Ints) -> float:
        table = np.zeros((groups.max() + 1, strata.max() + 1))
        np.add.at(table, (groups, strata), 1)
        base = (table.sum(axis=0) ** 2).sum() / len(strata)
        by_luck = (len(table) - 1) * (1 - base / len(strata))
        return float((table**2 / table.sum(axis=1, keepdims=True)).sum() - base - by_luck)

    from_gaps = explained(np.sign(bins))
    return from_gaps / max(from_gaps, explained(bins))
