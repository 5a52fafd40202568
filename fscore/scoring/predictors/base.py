"""What every predictor is: a record that turns a design's rows into predictions."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

from fscore.arrays import Floats, Ints
from fscore.schema import Record


class Equation(NamedTuple):
    """A weighted sum of segments, which are design columns that are each held between limits.

    It is the log-odds, the amount, or the log of the cumulative hazard at the horizon.
    """

    weights: Floats
    """Outputs by segments."""
    intercepts: Floats
    column: Ints
    low: Floats
    high: Floats


class Predictor(Record):
    """A row's prediction does not depend on the rows that come with it."""

    holds_rows: ClassVar[bool] = False
    """It consists of training rows, and must be treated as patients' data."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """From rows by design columns to rows by outputs."""

    @abstractmethod
    def check(self, columns: int, outputs: int) -> None:
        """Raise `ValueError` unless it maps this many design columns to this many outputs."""

    @property
    def cells_per_row(self) -> int:
        """About how many numbers it holds for each row that it predicts at once."""
        return 1

    @property
    def file_bytes(self) -> int:
        """About what its arrays take in a model file."""
        return sum(getattr(part, "nbytes", 0) for _, part in self) * 4 // 3

    def equation(self) -> Equation | None:
        """If it is the link of a sum with a term for each column."""
        return None


def link_width(link: str, outputs: int) -> int:
    """How many numbers a link turns into so many outputs."""
    return 2 * outputs if link == "hazard" else outputs
