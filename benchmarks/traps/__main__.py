"""Run with `python -m benchmarks.traps DATA_FOLDER [planted|untouched|cost]`."""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.traps.plants import TRAPS, anonymous
from fscore.cohort.cohort import Cohort
from fscore.jobs.job import JobPlan
from fscore.jobs.local import run_plan
from fscore.spec import Question, Spec
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table
from fscore.tables.table import Table

ROWS = 500
TARGETS = {
    "diabetes_130_hospitals": "readmitted",
    "support2": "hospdead",
    "kidney_disease": "classification",
    "parkinsons_replicated": "Status",
    "thyroid_sick": "Class",
    "z_alizadeh_sani": "Cath",
    "cardiotocography": "NSP",
    **dict.fromkeys(["pbc", "pbcseq", "gbsg", "veteran"], "status"),
    **dict.fromkeys(["rotterdam", "mgus2"], "death"),
    "medpar": "died",
    "ncbirths": "lowbirthweight",
}
AMOUNTS = {
    "medexp": "med",
    "meats": "fat",
    "chem_proc_yield": "yield",
    "concrete": "compressive_strength",
    "ames": "Sale_Price",
}
"""These targets are cut at their medians."""
PLANTED = {
    "heartew": [],
    "sonarew": [],
    "z_alizadeh_sani": [],
    "gbsg": ["pid", "rfstime"],
    "pbc": ["id", "time"],
    "rotterdam": ["pid", "rtime", "recur", "dtime"],
    "mgus2": ["id", "ptime", "pstat", "futime"],
    "framingham": ["time"],
    "prostate": ["time"],
    "ncbirths": ["weight"],
    "medexp": [],
    "wineew": [],
}
"""The tables that traps are planted in, each without its identifiers and known leaks."""


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, str]]:
    for file in sorted(folder.glob("*/*")):
        name = file.name.partition(".")[0]
        table = read_table(file, ReadOptions(sheet="Raw Data" if file.suffix == ".xls" else None))
        frame = table.cells([column.name for column in table.profile.columns])
        numeric = [column.name for column in table.profile.columns if column.kind == "numeric"]
        frame[numeric] = table.numbers(numeric)
        target = (TARGETS | AMOUNTS).get(name, "event" if "event" in frame else "class")
        if name in AMOUNTS:
            frame[target] = (frame[target] > frame[target].median()).astype(int)
        yield name, frame, target


def area(frame: pd.DataFrame, fields: dict, inspect: bool = True) -> float:
    plan = JobPlan(Spec(target="y", repeats=1, **fields), read_table(frame), inspect=inspect)
    result = run_plan(plan).result
    return (result.holdout or result.validation).metrics["roc_auc"]


def planted(folder: Path) -> None:
    """The mean ROC AUC of the default job on each trap, with the checks and without."""
    rows = []
    for name, frame, target in (each for each in tables(folder) if each[0] in PLANTED):
        frame = frame.drop(columns=PLANTED[name]).sample(min(ROWS, len(frame)), random_state=0)
        frame[target] = (frame[target] != frame[target].mode()[0]).astype(int)
        frame = anonymous(frame, target)
        untouched = area(frame, {})
        for trap in TRAPS:
            table, fields, clean = trap(frame, np.random.default_rng(1))
            reference = untouched if clean is None else area(clean, fields)
            scores = [area(table, fields, inspect) for inspect in (True, False)]
            rows.append([trap.__name__, reference, *scores, abs(scores[0] - reference)])
    frame = pd.DataFrame(rows, columns=["trap", "clean", "checked", "unchecked", "distance"])
    means = frame.groupby("trap", sort=False).mean()
    print(means.assign(difference=means.checked - means.clean).round(3).to_string())


def untouched(folder: Path) -> None:
    """Every detection, under the tables' own names and under meaningless ones."""
    for name, frame, target in tables(folder):
        hidden = anonymous(frame, target)
        found = [_found(read_table(frame), target), _found(read_table(hidden), "y")]
        for column, own in zip(hidden, frame, strict=True):
            found[1] = found[1].replace(repr(column), repr(own))
        if any(found):
            print(name, found[0], "" if found[0] == found[1] else f"| unnamed: {found[1]}")


def _found(table: Table, target: str) -> str:
    cohort = Cohort(Question(target=target), table)
    found = {
        "group": cohort.group,
        "copied rows": cohort.flow.copied,
        "without a patient": cohort.flow.unidentified,
        "follow-up": cohort.follow_up,
        "missing": cohort.missing_values,
    }
    return ", ".join(f"{what} {value!r}" for what, value in found.items() if value)


def cost(folder: Path) -> None:
    """CPU time of the checks as a share of the default job's, and how it grows."""
    for name, frame, target in tables(folder):
        if name in ("heartew", "gbsg", "thyroid_sick", "arrhythmia", "leukemia", "medexp", "zoo"):
            table = read_table(frame)
            start = time.process_time()
            run_plan(JobPlan(Spec(target=target), table))
            job = time.process_time() - start
            print(f"{name}: {_checks(table, target) / job:.1%} of {job:.1f} s")
    rng = np.random.default_rng(0)
    for shape in [(20_000, 40), (200_000, 40), (200, 4_000), (200, 40_000)]:
        frame = pd.DataFrame(rng.poisson(rng.gamma(1, 100, shape[1]), shape)).add_prefix("v")
        table = read_table(frame.assign(y=rng.integers(2, size=len(frame))))
        print(f"{shape[0]:,} x {shape[1]:,}: {_checks(table, 'y'):.2f} s")


def _checks(table: Table, target: str) -> float:
    def seconds(on: bool) -> float:
        start = time.process_time()
        Cohort(Question(target=target), table, link_rows=on, check_values=on)
        return time.process_time() - start

    with_checks, without = (min(seconds(on) for _ in range(3)) for on in (True, False))
    return with_checks - without


if __name__ == "__main__":
    warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
    for part in (planted, untouched, cost):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part(Path(sys.argv[1]))
