"""Work cut into runs that can be computed anywhere, in any order, and then combined."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import NamedTuple, Protocol

from fscore.result import OnIteration
from fscore.schema import Record


class Combined[R: Record](NamedTuple):
    """What combining the runs gives."""

    result: R
    rows: bytes | None
    """A CSV with the detail behind the result: predictions, or the runs of a study."""
    model: bytes | None = None
    """A job's model file, unless its classifier is a Python object or the file is too large."""


class Plan[R: Record](Protocol):
    """A job, a study or a prediction. Both methods are pure, and may raise `InputError`."""

    @property
    def labels(self) -> list[str]:
        """A name for each run."""

    def run(self, index: int, report: OnIteration, threads: int = 1) -> bytes:
        """Compute one run. The output is plain data, never a pickle."""

    def combine(self, outputs: Sequence[bytes]) -> Combined[R]:
        """Make the result from the output of every run, in run order."""


@cache
def versions() -> dict[str, str]:
    """Of the packages that decide a result."""
    names = ("fscore-service", "numpy", "numba", "scikit-learn", "scipy")
    return {name: version(name) for name in names}
