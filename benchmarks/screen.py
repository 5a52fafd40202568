"""mDA and DESFO with `screen` beside `auto`, on wide tables: validated ROC AUC / columns."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import fscore

CLASSES = ["papers/colon.csv", "papers/leukemia.csv", "papers/penglungew.csv"]
EVENTS = ["outcomes/dlbcl.csv.gz", "outcomes/nki70.csv", "outcomes/nsbcd.csv"]
SCREENED = {"screen": 30, "classifier": "logistic"}
METHODS = [{}, {"algorithm": "mda", **SCREENED}, {"algorithm": "desfo", **SCREENED}]


def event_by_a_fixed_time(path: Path) -> pd.DataFrame:
    """By when three in four events have come. Patients who were censored earlier are left out."""
    table = pd.read_csv(path)
    time, event = table.pop("time"), table.pop("event") == 1
    early = time <= time[event].quantile(0.75)
    return pd.concat([table, early.rename("class")], axis=1)[event | ~early]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with papers/ and outcomes/")
    parser.add_argument("--repeats", type=int, default=3, help="of the five outer folds")
    options = parser.parse_args()
    print("| Table | Candidates | `auto` | `mda` | `desfo` |\n|---|--:|--:|--:|--:|")
    rows = []
    for file in CLASSES + EVENTS:
        path = options.folder / file
        table = event_by_a_fixed_time(path) if file in EVENTS else path
        results = [
            fscore.select(table, target="class", repeats=options.repeats, **method)
            for method in METHODS
        ]
        rows.append([(r.validation.metrics["roc_auc"], r.validation.n_features) for r in results])
        show(f"{path.name.split('.')[0]} | {len(results[0].candidates):,}", rows[-1])
    show("Mean |", np.mean(rows, axis=0).tolist())


def show(heading: str, cells: list[tuple[float, float]]) -> None:
    figures = " | ".join(f"{area:.3f} / {size:.1f}" for area, size in cells)
    print(f"| {heading} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
