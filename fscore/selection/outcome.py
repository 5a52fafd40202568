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
    codes: dict[str, int]
    """Each level of the column to its class."""

    @classmethod
    def learn(cls, question: Question, name: str, table: Table, rows: Ints) -> Self:
        codes, spellings = table.categories(name)
        present, counts = np.unique(codes[rows], return_counts=True)
        levels = [spellings[code] for code in present]
        if not question.positive_label:
            if len(levels) == 2 and _first_is_positive(levels, counts):
                levels.reverse()
            return cls(name, levels, {level: code for code, level in enumerate(levels)})
        if unknown := absent(question.positive_label, spellings):
            raise unknown_values("positive_label", name, unknown, spellings)
        negatives = absent(spellings, question.positive_label)
        positives, rest = absent(spellings, negatives), absent(levels, question.positive_label)
        label = " or ".join(positives)
        classes = [rest[0] if len(rest) == 1 else f"not {label}", label]
        return cls(name, classes, dict.fromkeys(negatives, 0) | dict.fromkeys(positives, 1))

    def read(self, table: Table, rows: Ints) -> Ints:
        """The class codes of labelled rows."""
        name = Header(table.profile).find(self.name, "target").name
        places = recode(table, name, list(self.codes))[rows].astype(np.intp)
        if (places == UNSEEN).any():
            raise InputError(
                "unknown_class",
                f"holdout: row {rows[places == UNSEEN][0] + 1} has an outcome that no training row "
                f"has. Those have {listing(self.codes)}. Mend it, or use `drop_rows`.",
            )
        return np.array(list(self.codes.values()), dtype=np.intp)[places]


def _first_is_positive(levels: list[str], counts: Ints) -> bool:
    """The positive class is the one opposite a word like `no`, or else the rarer one."""
    first, second = (level_key(level) for level in levels)

    def denies(key: str, other: str) -> bool:
        prefix = key.removesuffix(other).strip(" -_") if key.endswith(other) else key
        return key in _NEGATIVE or prefix in {"no", "not", "non"}

    if denies(first, second) != denies(second, first):
        return denies(second, first)
    return bool(counts[0] < counts[1])
