"""The CPU time of a whole default job on one thread, beside that of another release.

A job reads a CSV file, searches, validates, and fits its baselines. Each interpreter runs in a
process of its own, after a small job that loads its compiled code.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import gmean

SHAPES = ("130x30", "400x20", "1000x60", "5000x40", "26000x12", "80x2000", "300x5000")
TIMER = """
import sys, time, fscore
for path in sys.argv[1:]:
    start = time.process_time()
    result = fscore.select(path, target="outcome", metric="balanced_accuracy")
    print(time.process_time() - start, result.validation.metrics["roc_auc"], len(result.features))
"""


def table(rows: int, columns: int, curved: bool) -> pd.DataFrame:
    """Correlated numbers, some flags and categories, and missing values in a few columns."""
    rng = np.random.default_rng([rows, columns])
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    odds = x[:, :6] @ [1, -0.9, 0.7, -0.6, 0.4, -0.3] - 0.7
    odds += curved * (0.8 * x[:, 6] ** 2 - 1 + x[:, 0] * x[:, 1])
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    frame["x2"] = np.where(x[:, 2] > 0, "yes", "no")
    frame["x3"] = np.array(list("abcde"))[np.digitize(x[:, 3], [-1, -0.3, 0.3, 1])]
    frame[["x4", "x8"]] = frame[["x4", "x8"]].mask(rng.random((rows, 2)) < 0.1)
    return pd.concat([frame, pd.Series(rng.random(rows) < expit(odds), name="outcome")], axis=1)


def measure(python: str, paths: list[Path]) -> np.ndarray:
    """Seconds, validated ROC AUC and columns for each table but the first."""
    command = [python, "-I", "-c", TIMER, *map(str, paths)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return np.loadtxt(lines.splitlines())[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has the other release")
    parser.add_argument("--shapes", nargs="+", default=SHAPES, metavar="ROWSxCOLUMNS")
    options = parser.parse_args()
    cases = [(shape, curved) for shape in options.shapes for curved in (False, True)]
    with TemporaryDirectory() as folder:
        paths = []
        for number, (shape, curved) in enumerate([("510x9", True), *cases]):
            rows, columns = map(int, shape.split("x"))
            paths.append(Path(folder, f"{number}.csv"))
            table(rows, columns, curved).to_csv(paths[-1], index=False)
        theirs, ours = measure(options.python, paths), measure(sys.executable, paths)
    print("| Rows x columns | Effects | Seconds before | Seconds | Times faster ", end="")
    print("| ROC AUC / columns before | ROC AUC / columns |\n" + "|---" * 7 + "|")
    for (shape, curved), before, now in zip(cases, theirs, ours, strict=True):
        print(
            f"| {shape.replace('x', ' x ')} | {'curved' if curved else 'straight'} "
            f"| {before[0]:.1f} | {now[0]:.1f} | {before[0] / now[0]:.1f} "
            f"| {before[1]:.3f} / {before[2]:.0f} | {now[1]:.3f} / {now[2]:.0f} |"
        )
    print(f"\nGeometric mean: {gmean(theirs[:, 0] / ours[:, 0]):.1f} times faster")


if __name__ == "__main__":
    main()
