"""What every predictor is: a record that turns a design's rows into predictions."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

from fscore.arrays import Floats, Ints
from fscore.schema import Record


class Equation(NamedTuple):
    """Log-odds that are a weighted sum of segments: design columns, each held between limits."""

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
        """If its log-odds are a sum with a term for each column."""
        return None
