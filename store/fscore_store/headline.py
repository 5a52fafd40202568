"""What a list shows of a finished job, without opening its result."""

from typing import Self

from fscore.notes import Severity
from fscore.result import Result
from fscore.schema import Record


class Headline(Record):
    """A job's result in one line."""

    n_features: int
    """Columns in the panel."""
    metric: str
    score: float | None
    """The validated score, or the hold-out's if that overrules it or is the only one."""
    severity: Severity
    """Of the most severe note."""

    @classmethod
    def of(cls, result: Result) -> Self:
        lead = result.leading
        return cls(
            n_features=len(result.features),
            metric=result.metric,
            score=lead.score if lead else None,
            severity=result.notes[0].severity if result.notes else "info",
        )
