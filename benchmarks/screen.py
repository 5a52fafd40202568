"""mDA and DESFO with `screen` beside `auto`, on wide tables and the same splits."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import fscore

CLASSES = ["papers/colon.csv", "papers/leukemia.csv", "papers/penglungew.csv"]
EVENTS = ["outcomes/dlbcl.csv.gz", "outcomes/nki70.csv", "outcomes/nsbcd.csv"]
SCREENED = {"screen": 30, "classifier": "logistic", "iterations": 100}
ALGORITHMS = [{"name": "auto"}, {"name": "mda", **SCREENED}, {"name": "desfo", **SCREENED}]


def event_by_a_fixed_time(path: Path) -> pd.DataFrame:
    """By when three in four events have come. Patients who were censored earlier are left out."""
    table = pd.read_csv(path)
    time, event = table.pop("time"), table.pop("event") == 1
    early = time <= time[event].quantile(0.75)
    return pd.concat([table, early.rename("class")], axis=1)[event | ~early]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with papers/ and outcomes/")
    parser.add_argument("--runs", type=int, default=15, help="80/20 splits of each table")
    options = parser.parse_args()
    print("| Table | Candidates | `auto` | `mda` | `desfo` |\n|---|--:|--:|--:|--:|")
    rows = []
    for file in CLASSES + EVENTS:
        path = options.folder / file
        table = event_by_a_fixed_time(path) if file in EVENTS else path
        result = fscore.study([table], ALGORITHMS, target="class", runs=options.runs, baselines=[])
        rows.append([(each.roc_auc.mean, each.size.mean) for each in result.summaries])
        show(f"{path.name.split('.')[0]} | {result.datasets[0].candidates:,}", rows[-1])
    show("Mean |", np.mean(rows, axis=0).tolist())


def show(heading: str, cells: list[tuple[float, float]]) -> None:
    figures = " | ".join(f"{area:.3f} / {size:.1f}" for area, size in cells)
    print(f"| {heading} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
