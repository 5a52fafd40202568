"""From the target column to classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fscore.arrays import Ints
from fscore.errors import InputError
from fscore.selection.features import UNSEEN, recode
from fscore.selection.names import Header, absent, listing, unknown_values
from fscore.spec import Question
from fscore.tables.levels import level_key
from fscore.tables.table import Table

_NEGATIVE = frozenset(
    {"0", "-1", "false", "no", "n", "none", "neg", "negative", "absent", "normal", "healthy"}
    | {"benign", "control", "alive", "survived"}
)


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    """With two classes, the positive one is last."""
    positives: list[str] | None
    """The levels that `positive_label` names."""

    @classmethod
    def learn(cls, question: Question, name: str, table: Table, rows: Ints) -> Self:
        codes, spellings = table.categories(name)
        present, counts = np.unique(codes[rows], return_counts=True)
        levels = [spellings[code] for code in present]
        if not question.positive_label:
            flip = len(levels) == 2 and _first_is_positive(levels, counts)
            return cls(name, levels[::-1] if flip else levels, None)
        if unknown := absent(question.positive_label, spellings):
            raise unknown_values("positive_label", name, unknown, spellings)
        rest = absent(levels, question.positive_label)
        positives = absent(spellings, absent(spellings, question.positive_label))
        label = " or ".join(positives)
        return cls(name, [rest[0] if len(rest) == 1 else f"not {label}", label], positives)

    def read(self, table: Table, rows: Ints) -> Ints:
        """The class codes of labelled rows."""
        name = Header(table.profile).find(self.name, "target").name
        codes = recode(table, name, self.positives or self.classes)[rows].astype(np.intp)
        if self.positives:
            return np.where(codes == UNSEEN, 0, 1)
        if (codes == UNSEEN).any():
            raise InputError(
                "unknown_class",
                f"holdout: row {rows[codes == UNSEEN][0] + 1} has an outcome that no training row "
                f"has. The classes are {listing(self.classes)}. Mend it, or use `drop_rows`.",
            )
        return codes


def _first_is_positive(levels: list[str], counts: Ints) -> bool:
    """The positive class is the one opposite a word like `no`, or else the rarer one."""
    first, second = (level_key(level) for level in levels)

    def denies(key: str, other: str) -> bool:
        prefix = key.removesuffix(other).strip(" -_") if key.endswith(other) else key
        return key in _NEGATIVE or prefix in {"no", "not", "non"}

    if denies(first, second) != denies(second, first):
        return denies(second, first)
    return bool(counts[0] < counts[1])
