"""Tell a column that identifies patients from a ward, a code or a measurement that repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fscore.arrays import Floats, Ints
from fscore.cohort.detection.resemblance import Key, Resemblance, resemblance
from fscore.tables.columns.names import roles

MIN_PATIENTS = 10
MIN_REPEATS = 8
MAX_NUMBERED = 3
"""When more columns of plain numbers than this would do as the key, they are measurements."""

_PLACE = re.compile(
    r"(?i)((study|trial|care|treating|admitting)[-_. ]?)?(ward|site|unit|hospital|hosp|clinic"
    r"|cent(er|re)|inst(itution)?|facility|dep(t|artment)|region|county|district|state|country|city"
    r"|school|provider|prov|doctor|physician|surgeon|batch|plate)([-_. ]?(id|code|name|num))?"
)


def names_place(name: str) -> bool:
    """Whether a column is named for where or by whom patients were seen."""
    return bool(_PLACE.fullmatch(name))


class _Match(NamedTuple):
    """A column whose rows are as alike as one patient's."""

    key: Key
    form: int
    """0 for labels, 1 for evenly spread numbers, and 2 for other numbers."""
    levels: int
    strangers: float


def find_patient_key(keys: Iterable[Key], witnesses: Sequence[Key]) -> Key | None:
    """The surest key, or a coarser one that joins more alike rows, as patients join admissions."""
    matches = [match for key in keys if (match := _match(key, witnesses))]
    forms = Counter(match.form for match in matches)
    matches = [match for match in matches if not match.form or forms[match.form] <= MAX_NUMBERED]
    if not matches:
        return None
    # A measurement that never changes also repeats by accident, and so has fewer levels.
    purest = min(match.strangers for match in matches)
    best = min(matches, key=lambda m: (m.strangers > purest + 0.1, m.form, -m.levels))
    for match in sorted(matches, key=lambda match: -match.levels):
        if match.levels < best.levels:
            once = np.full_like(best.key.codes, np.nan)
            rows = np.unique(best.key.codes, return_index=True)[1]
            once[rows] = match.key.codes[rows]
            best = match if rows_resemble(match.key._replace(codes=once), witnesses) else best
    return best.key


def _match(key: Key, witnesses: Sequence[Key]) -> _Match | None:
    values, sizes = _levels(key.codes)
    label = len(sizes) >= MIN_PATIENTS and (key.text or _is_label(values))
    if label and sizes.max() > 10 * np.partition(sizes, -2)[-2]:
        # One value for many rows, such as 0 or `unknown`, stands for nobody.
        key = key._replace(codes=np.where(key.codes == values[sizes.argmax()], np.nan, key.codes))
        sizes = np.delete(sizes, sizes.argmax())
    if not _has_patient_sizes(sizes) or not (label or _may_be_numbered(key.name, values)):
        return None
    alike = resemblance(key, witnesses)
    sparse = values[-1] - values[0] > 20 * len(values)
    forms = [
        label,
        _is_even(values) and (sparse or alike.strangers <= 0.25),
        # Among copied rows every measurement repeats, so more than the copies must agree.
        alike.strangers <= 0.1 and alike.varying > 2,
    ]
    if not any(forms) or not _is_patient(key.name, sizes, alike):
        return None
    return _Match(key, forms.index(True), len(sizes), alike.strangers)


def rows_resemble(key: Key, witnesses: Sequence[Key]) -> bool:
    """Whether a column that is known to be a key joins rows as alike as one patient's."""
    sizes = _levels(key.codes)[1]
    return _has_patient_sizes(sizes) and _is_patient(key.name, sizes, resemblance(key, witnesses))


def heads_its_rows(key: Key, witnesses: Sequence[Key]) -> bool:
    """Whether a key is written on each patient's first row only, as reports print it."""
    values, sizes = _levels(key.codes)
    if len(sizes) < MIN_PATIENTS or sizes.mean() > 1.1 or not (key.text or _is_label(values)):
        return False
    blocks = np.cumsum(~np.isnan(key.codes), dtype=float)
    return rows_resemble(key._replace(codes=blocks), witnesses)


def _levels(codes: Floats) -> tuple[Floats, Ints]:
    return np.unique(codes[~np.isnan(codes)], return_counts=True)


def _has_patient_sizes(sizes: Ints) -> bool:
    """Many levels, some repeats, and no level that holds much of the table."""
    if len(sizes) < MIN_PATIENTS or sizes.sum() - len(sizes) < MIN_REPEATS:
        return False
    return bool(sizes.max() / sizes.sum() <= max(0.1, 1.5 / len(sizes)))


def _is_patient(name: str, sizes: Ints, alike: Resemblance) -> bool:
    """A column that is shaped or named like a ward or a code needs far stronger evidence."""
    typical = sizes @ sizes / sizes.sum()
    crowded = typical > len(sizes) / 5
    skewed = typical > 2.5 * sizes.mean() and sizes.max() > 0.02 * sizes.sum()
    named = roles([name]).get(0) in ("code", "measure") or names_place(name)
    if alike.mixed or alike.strangers > 0.65:
        return False
    if named or crowded or skewed:
        decides = alike.outcome_gain >= 0.75 and len(sizes) >= 20 and not named
        return alike.alike >= 3 and (decides or alike.gain >= (0.6 if named else 0.4))
    return (
        (alike.gain >= 0.15 and alike.alike >= 2) or alike.fixed >= 2 or alike.outcome_gain >= 0.75
    )


def _is_label(values: Floats) -> bool:
    """Whether sorted numbers were handed out: in even steps, or too long to be measured."""
    steps = np.diff(values)
    counted = len(values) >= 15 and (steps == np.median(steps)).mean() >= 0.85
    return bool(values[0] >= 0 and (counted or np.median(values) >= 1e5))


def _may_be_numbered(name: str, values: Floats) -> bool:
    return bool(values[0] >= 0) and roles([name]).get(0) != "measure"


def _is_even(values: Floats) -> bool:
    """Whether sorted numbers pass Kolmogorov's test of a uniform spread, at about 1%."""
    spread = (values - values[0]) / (values[-1] - values[0])
    distance = np.abs(spread - np.linspace(0, 1, len(values))).max()
    return bool(distance < 1.6 / np.sqrt(len(values)))
