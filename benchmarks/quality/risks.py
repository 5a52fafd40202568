"""Whole jobs: the validated risks of `auto`, and on wide tables those of screened optimizers."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import fscore
from benchmarks.quality.cases import CASES, is_wide

SCREENED = {"screen": 30, "classifier": "logistic"}
METHODS = {"auto": {}, **{name: {"algorithm": name, **SCREENED} for name in ("mda", "desfo")}}


def figures(frame: pd.DataFrame, method: str) -> dict[str, float | None]:
    result = fscore.select(frame, target="outcome", group="patient", **METHODS[method])
    validation, priors = result.validation, frame.outcome.value_counts(normalize=True)
    return {
        "ROC AUC": validation.metrics["roc_auc"],
        "Columns": validation.n_features,
        "Brier over a constant's": validation.metrics["brier"] / ((1 - priors @ priors) / 2),
        "Slope": validation.metrics.get("calibration_slope") or np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with papers/, clinical/ and outcomes/")
    folder, rows = parser.parse_args().folder, {}
    for case in CASES:
        frame = case.load(folder)
        for method in METHODS if is_wide(frame) else ["auto"]:
            rows[is_wide(frame), method, case.name] = figures(frame, method)
    found = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["Wide", "Method", "Table"])
    print(found.round(3).to_string())
    print(found.groupby(["Wide", "Method"]).agg(["mean", "median", "max"]).round(3).T.to_string())


if __name__ == "__main__":
    main()
