"""Held-out score and panel size of `auto` beside ready-made selectors, on the same folds.

Trials are cached in benchmarks/out/quality; delete them to rerun.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

import fscore
from benchmarks.quality.cases import KNOWN_ANSWERS, candidates, is_wide
from benchmarks.quality.peers import SLOW_PEERS
from benchmarks.quality.tasks import CONTESTS, Contest
from benchmarks.quality.trials import Method, trials

SIZES = 5, 12


def methods(contest: Contest, earlier: str | None) -> list[Method]:
    ours = [Method("auto"), *(Method(f"auto at {size}", size=size) for size in SIZES)]
    before = [one._replace(name=f"earlier {one.name}", python=earlier) for one in ours if earlier]
    return [*ours, *before, *(Method(name) for name in contest.peers if name not in SLOW_PEERS)]


def measure(
    contest: Contest, folder: Path, compared: list[Method], folds: int | None = None
) -> pd.DataFrame:
    rows = []
    for case in contest.cases:
        frame = case.load(folder)
        shape = candidates(frame).shape
        for method in compared:
            own = trials(contest, case.name, frame, method)[:folds]
            score, size = np.mean([(trial.score, len(trial.panel)) for trial in own], axis=0)
            rows.append((case.name, shape, is_wide(frame), method.name, score, size))
    return pd.DataFrame(rows, columns=["table", "shape", "wide", "method", "score", "size"])


def summary(found: pd.DataFrame) -> None:
    kinds = {"All": found, "Wide": found[found.wide], "Other": found[~found.wide]}
    titles = [f"{name} {part.table.nunique()} tables" for name, part in kinds.items()]
    print(f"\n| Method | {' | '.join(titles)} |\n|---|--:|--:|--:|")
    for method in found.method.unique():
        parts = [part[part.method == method] for part in kinds.values()]
        cells = [f"{part.score.mean():.4f} / {gmean(part['size']):.1f}" for part in parts]
        print(f"| {method} | {' | '.join(cells)} |")


def by_table(found: pd.DataFrame) -> None:
    found = found[~found.method.str.contains(" at ")]
    names = found.method.unique()
    print(
        f"\n| Table | Rows x candidates | {' | '.join(names)} |\n|---"
        + "|--:" * (1 + len(names))
        + "|"
    )
    for (table, (rows, columns)), part in found.groupby(["table", "shape"], sort=False):
        cells = " | ".join(map("{:.3f} / {:.0f}".format, part.score, part["size"], strict=True))
        print(f"| {table} | {rows:,} x {columns:,} | {cells} |")


def known_answers(folder: Path) -> None:
    print("\n| Table | True columns | Of them in the panel | Others in the panel | ROC AUC |")
    for file, numbers in KNOWN_ANSWERS.items():
        true = {f"f{number}" for number in numbers.split()}
        result = fscore.select(folder / file, target="class")
        panel, area = set(result.features), result.validation.metrics["roc_auc"]
        print(f"| {Path(file).stem} | {len(true)} | {len(panel & true)} ", end="")
        print(f"| {len(panel - true)} | {area:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with papers/, clinical/ and outcomes/")
    parser.add_argument("--earlier", help="an interpreter that has an earlier release")
    parser.add_argument("--slow-peers", action="store_true", help="also those, on the first fold")
    parser.add_argument("--task", choices=CONTESTS, default="classification")
    options = parser.parse_args()
    contest = CONTESTS[options.task]
    found = measure(contest, options.folder, methods(contest, options.earlier))
    summary(found)
    by_table(found)
    if options.task == "classification":
        known_answers(options.folder)
    if options.slow_peers:
        slow = [*map(Method, ["auto", *SLOW_PEERS])]
        summary(measure(contest, options.folder, slow, folds=1))


if __name__ == "__main__":
    main()
