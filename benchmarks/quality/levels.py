"""Whole jobs: whether risks at the horizon, amounts and their intervals are right on average."""

import argparse
from pathlib import Path
from time import process_time

import pandas as pd

import fscore
from benchmarks.quality.cases import REGRESSION_CASES, SURVIVAL_CASES

SHOWN = ["mean_risk", "observed_rate", "mean_prediction", "observed_mean", "interval_coverage"]


def competing(folder: Path) -> dict[str, pd.DataFrame]:
    """The event is 1, and its competitor 2."""
    pbc, mgus = (pd.read_csv(folder / f"outcomes/{name}.csv") for name in ("pbc", "mgus2"))
    progression = mgus.pstat.where(mgus.pstat == 1, 2 * mgus.death)
    return {
        "pbc": pbc.assign(outcome=pbc.pop("status").map({0: 0, 2: 1, 1: 2})),
        "mgus2": mgus.loc[:, "age":"mspike"].assign(time=mgus.ptime, outcome=progression),
    }


def figures(frame: pd.DataFrame, **fields: object) -> dict[str, float | None]:
    start = process_time()
    validation = fscore.select(frame, target="outcome", **fields).validation
    shown = {name: validation.metrics.get(name) for name in [*SHOWN, "calibration_slope"]}
    return {"score": validation.score, **shown, "seconds": process_time() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with clinical/ and outcomes/")
    folder = parser.parse_args().folder
    fscore.warm()
    risks = {c.name: figures(c.load(folder), time="time", group="patient") for c in SURVIVAL_CASES}
    for name, frame in competing(folder).items():
        risks[f"{name}, competing"] = figures(frame, time="time", positive_label=1, competing=2)
    amount = {"kinds": {"outcome": "numeric"}, "group": "patient"}
    amounts = {case.name: figures(case.load(folder), **amount) for case in REGRESSION_CASES}
    for found in (risks, amounts):
        print(pd.DataFrame(found).T.dropna(axis=1, how="all").astype(float).round(3).to_string())


if __name__ == "__main__":
    main()
