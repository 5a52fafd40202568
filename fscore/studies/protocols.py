"""The ways to run a study: our own, and those of the two papers."""

from dataclasses import dataclass
from typing import Any, Literal

from fscore.optimizers.base import Swarm
from fscore.optimizers.space import Positional
from fscore.outcomes.metric import MetricName
from fscore.schema import Record

ProtocolName = Literal["nested", "mda-paper", "desfo-paper"]

FOLDS = 5
"""Each run tests on one fold of this many, so on 20% of the rows."""

_BINARY = frozenset({"pso", "gwo", "ssa", "goa", "hho"})


@dataclass(frozen=True)
class Protocol:
    """What a study is given where it says nothing."""

    description: str
    algorithms: tuple[str, ...]
    runs: int
    metric: MetricName
    """For classes."""
    budget: int | None = None
    population: int | None = None
    transfer: str | None = None
    searches_test_rows: bool = False
    links_rows: bool = False
    """Whether the values decide which rows stay together. The papers split rows at random."""

    def parameters(self, algorithm: Record) -> dict[str, Any]:
        """Those that differ from the algorithm's own defaults."""
        chosen: dict[str, Any] = {}
        if self.population and isinstance(algorithm, Swarm):
            chosen["population"] = self.population
        # Only five algorithms have a published form that moves on bits.
        published = self.transfer != "bits" or dict(algorithm)["name"] in _BINARY
        if self.transfer and published and isinstance(algorithm, Positional):
            chosen["transfer"] = self.transfer
        return chosen


PROTOCOLS: dict[ProtocolName, Protocol] = {
    "nested": Protocol(
        "Each search sees 80% of the rows and takes its fitness from inner folds of them. The "
        "other 20% are scored once.",
        ("auto", "mda", "desfo"),
        runs=20,
        metric="balanced_accuracy",
        budget=4530,
        links_rows=True,
    ),
    "mda-paper": Protocol(
        "As in the mDA paper, each search sees 80% of the rows and takes its fitness from inner "
        "folds of them. The other 20% are scored once.",
        ("mda", "bda", "ga", "pso", "gwo", "ssa", "goa", "hho"),
        runs=20,
        metric="accuracy",
        population=30,
        transfer="bits",
    ),
    "desfo-paper": Protocol(
        "As in the DESFO paper, each search trains on 80% of the rows and takes its fitness from "
        "the other 20%, which then also give the reported scores.",
        ("desfo", "de", "sfo", "abc", "pso", "ba", "gwo", "woa", "goa", "hho", "bsa", "hgso"),
        runs=30,
        metric="accuracy",
        population=10,
        transfer="printed",
        searches_test_rows=True,
    ),
}
