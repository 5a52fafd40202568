"""Print the speed tables, all of them or the parts named."""

import argparse
import platform
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.speed import outcomes, scale, scorers, searches
from fscore import warm
from fscore.compiled.lanes import LANES

PARTS = {
    "mda": searches.mda,
    "desfo": searches.desfo,
    "mixed": searches.mixed,
    "knn": scorers.knn,
    "forest": scorers.forest,
    "logistic": scorers.logistic,
    "additive": scorers.additive,
    "ensemble": scorers.ensemble,
    "linear": outcomes.linear,
    "cox": outcomes.cox,
    "amounts": outcomes.amounts,
    "threads": scale.threads,
    "growth": scale.growth,
    "rows": scale.rows,
}
ON_REQUEST = {"sampling": scale.sampling, "times": outcomes.times}
"""The first is slow. The second needs scikit-learn 1.9, for scikit-survival's forest."""


def main() -> None:
    parts = PARTS | ON_REQUEST
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds papers/, clinical/ and outcomes/")
    default = f"default: all but {' and '.join(ON_REQUEST)}"
    parser.add_argument("--part", action="append", choices=parts, help=default)
    arguments = parser.parse_args()
    names = ("numba", "scikit-learn", "scikit-survival", "niapy", "faiss-cpu")
    print(f"{platform.machine()}, {LANES} lanes;", ", ".join(f"{n} {version(n)}" for n in names))
    warm()
    with threadpool_limits(1):
        for name in arguments.part or PARTS:
            print(f"\n### {parts[name].__doc__}\n")
            parts[name](arguments.folder)


if __name__ == "__main__":
    main()
