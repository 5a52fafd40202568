"""Who the patients were, with small counts hidden; and whether they were enough."""

from collections.abc import Sequence

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.cohort import Cohort
from fscore.cohort.encoding import MAX_LEVELS
from fscore.cohort.features import Features
from fscore.description.small_counts import FEWEST, hidden_cells, hidden_parts
from fscore.result import MISSING_LEVEL, Characteristic, Counts, Population, SampleSize
from fscore.spec import Spec

MOST_COLUMNS, MOST_GROUPS, MOST_LEVELS = 30, 6, 8
MIN_VALUES = 10
"""The quartiles of fewer values come too close to single patients' own."""
OTHER_LEVELS = "(other)"


def population(cohort: Cohort, spec: Spec, panel: Sequence[str]) -> Population:
    training, header = cohort.training, cohort.header
    groups = cohort.outcome.named_groups(training.y)
    if len(groups) > MOST_GROUPS or min(rows.sum() for rows in groups.values()) < FEWEST:
        groups = {}
    kinds = {name: cohort.features.kinds[name] for name in panel[:MOST_COLUMNS]}
    for name in (header.find(name, "subgroups").name for name in spec.subgroups):
        kinds.setdefault(name, "numeric" if cohort.is_measured(name) else "categorical")
    shown = Features.learn(training.table, training.rows, kinds, cohort.missing)
    values = shown.read(training.table, training.rows)
    sides = [np.ones(len(values), dtype=bool), *groups.values()]
    quoted = [*spec.drop_rows, *spec.missing_values, spec.holdout.column if spec.holdout else None]
    return Population(
        groups={name: rows.sum() for name, rows in groups.items()},
        columns=[
            _characteristic(name, kind, values[:, at], shown.levels.get(name), sides)
            for at, (name, kind) in enumerate(kinds.items())
        ],
        personal=[name for name in dict.fromkeys(quoted) if name and cohort.is_personal(name)],
    )


def sample_size(cohort: Cohort, score: float | None) -> SampleSize:
    """`score` is the validated measure of discrimination, if that beat chance."""
    training, features = cohort.training, cohort.features
    widths = (min(len(features.levels.get(name, ())) - 1, MAX_LEVELS) for name in features.kinds)
    parameters = sum(max(width, 1) for width in widths)
    who = np.arange(len(training.y)) if cohort.flow.by_site else training.groups
    rows = cohort.outcome.event_rows(training.y)
    events = None if rows is None else len(np.unique(who[rows]))
    needed = cohort.outcome.needed_patients(training.y, parameters, score)
    return SampleSize(
        patients=len(np.unique(who)),
        events=events,
        parameters=parameters,
        events_per_parameter=None if events is None else events / parameters,
        minimum=max(needed.criteria.values()) if needed else None,
        criteria=needed.criteria if needed else {},
        r_squared=needed.r_squared if needed else None,
        assumed=score is None,
    )


def common_levels(values: Floats) -> Floats:
    """The values that enough rows have to be named, commonest first."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return levels[order[counts[order] >= FEWEST]]


def has_levels(values: Floats, kind: str, levels: list[str] | None) -> bool:
    """A category is described level by level, and so is a number with two values."""
    if levels is not None:
        return True
    return kind == "numeric" and len(np.unique(values[~np.isnan(values)])) <= 2


def level_name(value: float, levels: list[str] | None) -> str:
    if np.isnan(value):
        return MISSING_LEVEL
    return f"{value:g}" if levels is None else levels[int(value)]


def rounded_quantiles(known: Floats, shares: Sequence[float] | Floats) -> list[float]:
    """To about a hundredth of the values' spread."""
    low, high, *quantiles = np.quantile(known, [0.1, 0.9, *shares]).tolist()
    digits = 2 - int(np.floor(np.log10(high - low or abs(high) or 1)))
    return [round(quantile, digits) for quantile in quantiles]


def _characteristic(
    name: str, kind: str, values: Floats, levels: list[str] | None, sides: list[Bools]
) -> Characteristic:
    gaps = np.isnan(values)
    counted = has_levels(values, kind, levels)
    common = common_levels(values) if counted else np.empty(0)
    parts = [*(values == level for level in common), ~gaps & ~np.isin(values, common), gaps]
    *by_level, others, missing = _shown(np.array([[(p & s).sum() for s in sides] for p in parts]))
    named = {level_name(level, levels): own for level, own in zip(common, by_level, strict=True)}
    measured = [] if counted else [values[side & ~gaps] for side in sides]
    return Characteristic(
        column=name,
        kind=kind,
        missing=missing,
        quartiles=[
            rounded_quantiles(known, [0.25, 0.5, 0.75]) if len(known) >= MIN_VALUES else None
            for known in measured
        ],
        levels=named | ({OTHER_LEVELS: others} if counted and others[0] != 0 else {}),
    )


def _shown(counts: Ints) -> list[Counts]:
    """The first column is the sum of the others."""
    hidden = np.repeat(hidden_parts(counts[:, 0])[:, None], counts.shape[1], axis=1) & (counts > 0)
    if counts.shape[1] > 1:
        hidden[:, 1:] = hidden_cells(counts[:, 1:], hidden[:, 1:])
    shown = counts.astype(object)
    shown[hidden] = None
    # Beside a small sum, a 0 would tell the outcome of those few patients.
    shown[(counts < FEWEST) & (hidden | hidden[:, :1])] = "<5"
    return [*shown.tolist()]
