"""Print the quality tables. Trials are cached in benchmarks/out/quality; delete them to rerun."""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.quality.cases import DEVELOPMENT, HELD_BACK, Case
from benchmarks.quality.trials import Trial, trial
from fscore.validation.stability import stability

QUICK = ["auto", "lasso", "SelectKBest", "SelectFromModel", "mda"]
SLOW = ["desfo", "mRMR", "sklearn-genetic-opt", "Boruta"]
STABILITY_COLUMNS = 30


class Measured:
    """Every method's trials on one table."""

    def __init__(self, case: Case, folder: Path, methods: dict[str, int | None]) -> None:
        cohort, splits = case.load(folder)
        self.case, self.columns = case, len(cohort.features.names)
        self.trials: dict[str, list[Trial]] = {
            method: [trial(case.name, cohort, s, f, method) for f, s in enumerate(splits[:folds])]
            for method, folds in methods.items()
        }

    def means(self, method: str, folds: int | None = None) -> np.ndarray:
        """ROC AUC, columns and seconds."""
        trials = self.trials[method][:folds]
        return np.mean([(t.roc_auc, len(t.panel), t.seconds) for t in trials], axis=0)

    def stability(self, method: str) -> float:
        masks = [np.isin(np.arange(self.columns), t.panel) for t in self.trials[method]]
        return stability(np.array(masks)) or 0


def summary(tables: list[Measured], methods: dict[str, int | None]) -> None:
    print("| Method | Folds | ROC AUC | `auto`'s lead | Columns | `auto`'s share | Seconds", end="")
    print(" | `auto`'s share | Stability |\n" + "|---" * 9 + "|")
    for method, folds in methods.items():
        area, size, seconds = np.transpose([table.means(method) for table in tables])
        ours = np.transpose([table.means("auto", folds) for table in tables])
        wide = [table.stability(method) for table in tables if table.columns >= STABILITY_COLUMNS]
        print(
            f"| {method} | {folds or 'all'} | {area.mean():.3f} | {(ours[0] - area).mean():+.3f} "
            f"| {gmean(size):.1f} | {gmean(ours[1] / size):.2f} | {gmean(seconds):.2f} "
            f"| {gmean(ours[2] / seconds):.2f} | {'' if folds else f'{np.mean(wide):z.2f}'} |"
        )


def by_table(tables: list[Measured], methods: list[str]) -> None:
    print(f"| Table | Candidates | {' | '.join(methods)} |\n" + "|---" * (2 + len(methods)) + "|")
    for table in tables:
        cells = " | ".join("{:.3f} / {:.0f}".format(*table.means(method)) for method in methods)
        print(f"| {table.case.name} | {table.columns} | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with papers/ and clinical/")
    parser.add_argument("--methods", nargs="+", default=QUICK + SLOW, choices=QUICK + SLOW)
    parser.add_argument("--slow-folds", type=int, default=1, help=f"folds for {', '.join(SLOW)}")
    parser.add_argument("--development", action="store_true", help="leave the other half unseen")
    options = parser.parse_args()
    methods = {m: options.slow_folds if m in SLOW else None for m in ["auto", *options.methods]}
    halves = {"Development": DEVELOPMENT} | (
        {} if options.development else {"Held back": HELD_BACK}
    )
    tables: list[Measured] = []
    for title, cases in halves.items():
        tables += [Measured(case, options.folder, methods) for case in cases]
        print(f"\n{title}\n")
        summary(tables[-len(cases) :], methods)
    print("\nROC AUC / columns\n")
    by_table(tables, [method for method in methods if method in QUICK])
    if "mda" in methods:
        clinical = [t for t in tables if "clinical" in t.case.file and t.case.name != "madelon"]
        lead = np.mean([table.means("auto")[0] - table.means("mda")[0] for table in clinical])
        print(f"\nLead over mDA on the {len(clinical)} clinical tables: {lead:+.3f}")


if __name__ == "__main__":
    main()
