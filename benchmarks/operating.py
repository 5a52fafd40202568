"""Whether an aim for the threshold is met on new patients, and a site's marker scores at chance."""

import argparse

import numpy as np

import fscore
from benchmarks.coverage import population

NEW_ROWS = 5000
SITES, SITE_ROWS = 6, 150


def met_sensitivity(kind: str, rows: int, seed: int) -> float:
    """On new patients, of a model that aimed for 0.9."""
    rng = np.random.default_rng([seed, rows])
    table, later = (population(kind, size, True, 1, rng) for size in (rows, NEW_ROWS))
    fields = {"time": "years", "horizon": 0.6} if kind == "survival" else {}
    fields |= {"threshold": {"sensitivity": 0.9}, "outer_folds": 0, "seed": seed}
    return fscore.select(table, target="y", holdout=later, **fields).holdout.metrics["sensitivity"]


def site_marker(seed: int, site: str | None) -> tuple[float, bool]:
    """The ROC AUC and the verdict, if an assay reads higher at the sites that have more cases."""
    rng = np.random.default_rng(seed)
    table = population("classes", SITES * SITE_ROWS, False, 1, rng)[["x0", "x1", "x2"]]
    level = np.arange(SITES).repeat(SITE_ROWS)
    table = table.assign(
        hospital=level,
        assay=level + rng.normal(0, 0.1, len(level)),
        y=rng.random(len(level)) < 0.1 + 0.1 * level,
    )
    result = fscore.select(table, target="y", site=site, exclude="hospital", seed=seed)
    return result.validation.metrics["roc_auc"], any(n.code == "chance_level" for n in result.notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    seeds = range(parser.parse_args().trials)
    print("| Outcome | Rows | Mean sensitivity | Lowest | Highest | Within 0.87 to 0.93 |")
    print("|---" * 6 + "|")
    for kind in ("classes", "survival"):
        for rows in (300, 3000):
            met = np.array([met_sensitivity(kind, rows, seed) for seed in seeds])
            figures = " | ".join(f"{figure:.3f}" for figure in (met.mean(), met.min(), met.max()))
            within = np.mean(np.abs(met - 0.9) <= 0.03)
            print(f"| {kind} | {rows:,} | {figures} | {within:.0%} |", flush=True)
    for site in (None, "hospital"):
        area, chance = np.mean([site_marker(seed, site) for seed in seeds], axis=0)
        print(f"With site={site}: mean ROC AUC {area:.3f}; called chance in {chance:.0%}.")


if __name__ == "__main__":
    main()
