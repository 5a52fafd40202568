"""Which rows are one patient's: by a named column, by one that the values reveal, or as copies."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fscore.arrays import Bools, Floats, Ints
from fscore.cohort.detection.copies import find_copies, join
from fscore.cohort.detection.patient_key import (
    MIN_PATIENTS,
    MIN_REPEATS,
    find_patient_key,
    heads_its_rows,
    rows_resemble,
)
from fscore.cohort.detection.resemblance import Key
from fscore.cohort.roles import Roles
from fscore.cohort.stack import Stack
from fscore.spec import Question
from fscore.tables.columns.names import may_count_rows
from fscore.tables.levels import named_levels
from fscore.tables.profile import Column

MAX_COLUMNS = 48
"""At most this many columns are compared, or tried as the key, however wide the table is."""
MANY_GAPS = 0.05
MOSTLY_SINGLE = 0.95
SITE_ROWS = 20
MAX_SITES = 50


class Linkage:
    """Who is who among the rows of a stack. `y` is each row's outcome, or NaN if it has none.

    Without `inspect`, only the spec and the names of the columns count.
    """

    def __init__(
        self, question: Question, roles: Roles, stack: Stack, y: Floats, *, inspect: bool
    ) -> None:
        self._question, self._roles, self._stack, self._y = question, roles, stack, y
        self._inspect = inspect
        others = [c for c in stack.columns.values() if c.name != roles.site]
        self._named = [c.name for c in others if c.names_patient or c.may_group]
        self.found = self._find_key() if inspect else None
        """The column that the values show to identify patients."""
        self.filled = self._find_heading() if inspect and not self.found else None
        """The column that names each patient on the first of their rows only."""
        self.found = self.found or self.filled
        self.group = roles.group if question.group is not None else self.found or roles.group
        self.patient_columns = list(dict.fromkeys(filter(None, [*self._named, self.found])))
        self.gaps = self._gaps(self.group) & ~stack.lacks(self.group or roles.target.name)
        """The rows that have no value of the group."""

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for a column that was found to name patients, and for one that it replaces."""
        if not self.found or self._question.group is False:
            return {}
        names = {self.found, self._roles.group or self.found} - self._roles.required
        return {name: "group" if name == self.group else "identifier" for name in sorted(names)}

    @cached_property
    def groups(self) -> Ints:
        """A number for each set of rows that must stay in one fold."""
        groups = self.codes(self.group)
        return groups if self.by_site else join(groups, self._copies)

    @cached_property
    def patients(self) -> Ints:
        """As `groups`, unless those are a few centres, in which patients have several rows."""
        if not self.by_site or len(np.unique(self.groups[~self.gaps])) > MAX_SITES:
            return self.groups
        name = min(
            self.patient_columns, key=lambda n: self._stack.columns[n].distinct, default=None
        )
        patients = join(self.codes(name), self._copies)
        return patients if len(np.unique(patients)) < MOSTLY_SINGLE * len(patients) else self.groups

    @cached_property
    def by_site(self) -> bool:
        """Whether the group has large levels, with no sign that they are patients."""
        if not self._inspect or not self.group or self.group in self.patient_columns:
            return False
        levels = len(self._stack.categories(self.group)[1])
        large = (~self.gaps).sum() >= levels * min(SITE_ROWS, levels)
        return bool(large) and not rows_resemble(self._stack.key(self.group), self._witnesses)

    @cached_property
    def unidentified(self) -> Bools:
        """Rows that may be any other row's patient, so that no fold is safe for them."""
        nobody = np.zeros_like(self.gaps)
        if not (self._inspect and self.group) or self.gaps.mean() < MANY_GAPS or self.by_site:
            return nobody
        if self._roles.missing_values.get(self.group) == []:
            return nobody
        codes = self.codes(self.group)
        returning = len(np.unique(codes[~self.gaps])) < 0.9 * (~self.gaps).sum()
        key = Key(self.group, np.where(self.gaps, np.nan, codes), text=True)
        return self.gaps if returning and rows_resemble(key, self._witnesses) else nobody

    def codes(self, name: str | None) -> Ints:
        """A number per patient. A row with no identifier is a patient of its own."""
        alone = np.arange(self._stack.rows)
        if name is None:
            return alone
        codes, levels = self._stack.categories(name)
        if name == self.filled:
            codes = codes[np.maximum.accumulate(np.where(codes < 0, 0, alone))]
        return np.where(self._gaps(name), len(levels) + alone, codes)

    def copied(self, rows: Ints) -> int:
        """How many of these rows are a copy of another of them."""
        return len(rows) - len(np.unique(self._originals[rows]))

    def split(self, rows: Ints) -> list[str]:
        """The patient columns whose rows the groups do not keep together."""
        groups, split = self.groups[rows], []
        for name in (name for name in self.patient_columns if name != self.group):
            patients = self.codes(name)[rows]
            pairs = patients * (self.groups.max() + 1) + groups
            if len(np.unique(pairs)) > len(np.unique(patients)):
                split.append(name)
        return split

    def sharing(self, training: Bools, held: Bools) -> Bools:
        """The training rows whose patient also has a held row."""
        if self._question.group is False:
            return np.zeros_like(training)

        def overlap(patients: Ints) -> Bools:
            return training & np.isin(patients, patients[held])

        shared = overlap(self._originals)
        for name in self.patient_columns:
            if not self._numbers_rows(name):
                shared |= overlap(self.codes(name))
        if self.group and (self._inspect or not self._named):
            by_group = overlap(self.codes(self.group))
            few = len(self._stack.categories(self.group)[1]) <= MAX_SITES
            if not (self.by_site and (few or by_group.sum() > training.sum() / 2)):
                shared |= by_group
        return shared

    def _numbers_rows(self, name: str) -> bool:
        """Beside a patient column, a plain `id` that never repeats may start anew in each table."""
        plain = may_count_rows(name, self._stack.columns[name].may_group)
        return self._inspect and plain and self.group not in (None, name) and not self.by_site

    def _gaps(self, name: str | None) -> Bools:
        if name is None:
            return np.zeros(self._stack.rows, dtype=bool)
        codes, levels = self._stack.categories(name)
        if name == self.filled:
            return ~np.logical_or.accumulate(codes >= 0) | self._stack.lacks(name)
        blanks = named_levels(self._roles.missing_values.get(name, []), levels)
        return np.isin(codes, [-1, *blanks])

    @cached_property
    def _copies(self) -> Ints:
        """Among the columns that a model would see."""
        if not self._inspect or self._question.group is False:
            return np.empty((2, 0), np.intp)
        columns = [self._stack.columns[n] for n in self._roles.candidates if n != self.found]
        values = [self._stack.key(column.name).codes for column in _some(columns)]
        return find_copies(values, self._y, self.codes(self.found if self.by_site else self.group))

    @cached_property
    def _originals(self) -> Ints:
        """A number for each row, which its copies share."""
        return join(self.codes(None), self._copies)

    @cached_property
    def _witnesses(self) -> list[Key]:
        target, kinds = self._roles.target.name, ("numeric", "categorical")
        columns = [c for c in self._stack.columns.values() if c.kind in kinds and c.name != target]
        return [*(self._stack.key(c.name) for c in _some(columns)), Key(target, self._y, True)]

    @cached_property
    def _possible_keys(self) -> list[Column]:
        roles = self._roles
        measured = {name for name, kind in roles.kinds.items() if kind == "numeric"}
        barred = {*roles.target.columns, roles.holdout, roles.site, *roles.required, *measured}
        return [
            column
            for column in self._stack.columns.values()
            if column.distinct >= MIN_PATIENTS and column.name not in barred
            if column.kind != "date" and (column.whole or column.kind != "numeric")
        ]

    def _find_key(self) -> str | None:
        """A column that is named as the patient's, and repeats, is not second-guessed."""
        stack, known = self._stack, self._stack.columns.get(self._roles.group or "")
        if known and known.names_patient and known.may_group:
            return None
        columns = [
            c for c in self._possible_keys if stack.rows - c.missing - c.distinct >= MIN_REPEATS
        ]
        key = find_patient_key((stack.key(c.name) for c in _some(columns)), self._witnesses)
        if key and known and not self._question.group:
            # The known column numbers records. It yields to one that joins more rows.
            return key.name if stack.columns[key.name].distinct < known.distinct else None
        return key.name if key else None

    def _find_heading(self) -> str | None:
        group = self._roles.group
        columns = [self._stack.columns[group]] if group else self._possible_keys
        for column in _some([c for c in columns if c.missing >= MIN_REPEATS]):
            if heads_its_rows(self._stack.key(column.name), self._witnesses):
                return column.name
        return None


def _some(columns: Sequence[Column]) -> list[Column]:
    """The ends of a wide table, where keys and demographics stand, its text and its most varied."""
    if len(columns) <= MAX_COLUMNS:
        return list(columns)
    ends = {*range(MAX_COLUMNS // 3), *range(len(columns) - MAX_COLUMNS // 12, len(columns))}
    merit = [
        (at in ends, c.kind != "numeric" and c.distinct >= MIN_PATIENTS, c.distinct)
        for at, c in enumerate(columns)
    ]
    best = sorted(range(len(columns)), key=merit.__getitem__, reverse=True)[:MAX_COLUMNS]
    return [columns[at] for at in sorted(best)]
