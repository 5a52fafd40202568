"""Find the columns that predict so well alone that they may be known only after the outcome."""

from typing import NamedTuple

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.methods.rankings import descending, f_scores
from fscore.methods.search import Selection
from fscore.notes import Note
from fscore.outcomes.classification.metrics import METRICS

SUSPECT_BY_VALUE = 0.95
STANDS_APART = 3
STRONG = 0.85
MIN_ROWS = 8
"""Fewer are told apart by luck too often."""
SUSPECTS = 40
"""Only the columns with the highest F scores are looked at."""


class Leaks(NamedTuple):
    notes: list[Note]
    easy: bool
    """Many columns predict well without standing apart, so a high score needs no leak."""


def find_leaks(cohort: Cohort, selection: Selection) -> Leaks:
    """A leak predicts far better than the table's other columns. A strong marker has its like."""
    design, names = selection.design, cohort.features.names
    values, contrasts = cohort.training.values, design.outcome.contrasts(design.y)
    suspects = descending(f_scores(design))[:SUSPECTS]
    best, apart = np.zeros(len(suspects)), np.zeros(len(suspects), dtype=bool)
    for member in (rows for rows in contrasts if min(rows.sum(), (~rows).sum()) >= MIN_ROWS):
        shown = [
            _rates(values[selection.rows, f], member)
            if names[f] in cohort.features.levels
            else design.x[:, design.starts[f]]
            for f in suspects
        ]
        areas = _separation(np.array(shown), member)
        best = np.maximum(best, areas)
        apart |= _stand_apart(areas, min(member.sum(), (~member).sum()))
    easy = bool((best[~apart] >= STRONG).sum() >= np.clip(len(names) // 3, 2, 4))
    found = {names[suspects[at]]: best[at] for at in descending(best) if apart[at]}
    named = ", ".join(f"{name!r} ({area:.2f})" for name, area in found.items())
    note = Note(
        code="suspicious_column",
        severity="warning",
        message="By its value alone, each of these tells the outcomes apart far better than "
        f"the other columns (ROC AUC): {named}. Exclude any that is only known after the outcome.",
        columns=list(found),
    )
    return Leaks([note] if found else [], easy)


def _stand_apart(areas: Floats, rows: np.integer) -> Bools:
    """The suspect columns down to the last that errs far less often than the next one."""
    ordered = -np.sort(-areas)
    error = 1 - ordered
    following = np.r_[error[1:], 0.5 if len(areas) < SUSPECTS else error[-1]]
    steps = (ordered >= SUSPECT_BY_VALUE) & (following >= STANDS_APART * (error + 0.5 / rows))
    return areas >= float(ordered[steps].min(initial=np.inf))


def _rates(codes: Floats, member: Bools) -> Floats:
    """Each row's level as the class's rate at that level, in the other half of the rows."""
    level: Ints = np.unique(codes, return_inverse=True)[1]
    cell, cells = 2 * level + np.arange(len(level)) % 2, 2 * level.max() + 2
    rate = (np.bincount(cell, member, cells) + member.mean()) / (np.bincount(cell, None, cells) + 1)
    rates: Floats = rate[cell ^ 1]
    return rates


def _separation(scores: Floats, member: Bools) -> Floats:
    """The ROC AUC with which each row of scores tells the members from the rest."""
    both = np.stack([-scores, scores], axis=-1, dtype=np.float64)
    error = METRICS["roc_auc"].errors(both, member.astype(np.intp), np.full(2, 0.5))
    return np.maximum(error, 1 - error)
