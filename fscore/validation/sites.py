"""Validation that leaves out one site at a time."""

from typing import NamedTuple, Self

import numpy as np

from fscore.arrays import Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.rules import CohortRules
from fscore.cohort.splits import site_splits
from fscore.errors import InputError
from fscore.result import MISSING_LEVEL
from fscore.scoring.design import Split
from fscore.validation.performance import levels_of

MIN_PATIENTS = 2


class Sites(NamedTuple):
    """The site of each training row. The rows that have none count as one more site."""

    column: str
    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, cohort: Cohort, column: str) -> Self:
        rules = CohortRules(missing_values=cohort.missing_values)
        codes, names = levels_of(cohort.training.table, cohort.training.rows, column, rules)
        return cls(column, np.where(codes < 0, len(names), codes), [*names, MISSING_LEVEL])

    def splits(self, cohort: Cohort, folds: int) -> list[Split]:
        """Each leaves enough patients to train on, with different outcomes."""
        training = cohort.training
        splits = site_splits(self.codes, training.groups, folds)
        for train, test in splits:
            kinds = len(np.unique(training.strata[train]))
            if kinds < 2 or len(np.unique(training.groups[train])) < MIN_PATIENTS:
                raise InputError(
                    "too_few_sites",
                    f"site: without the {len(test):,} rows of one site of {self.column!r}, and "
                    "the other rows of their patients, too few patients or outcomes are left to "
                    "train on. Add sites, or check `group`.",
                )
        return splits
