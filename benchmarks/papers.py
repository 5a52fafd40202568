"""The experiments of the mDA and DESFO papers, and the same contests on equal terms.

Finished studies are kept in benchmarks/out/papers, as JSON and as reports. Delete one to rerun it.
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy.stats import gmean

import fscore
from fscore.optimizers import AnyOptimizer, Exhaustive
from fscore.reports.study import study_report
from fscore.studies.local import plan_study
from fscore.studies.protocols import PROTOCOLS

OUT = Path(__file__).parent / "out" / "papers"

# Accuracy in percent, size and fitness of mDA, then of BDA.
PUBLISHED = {
    "breastcancer": (96.78, 5.0, 0.0233, 96.24, 5.0, 0.0250),
    "breastew": (93.82, 13.6, 0.0169, 94.26, 14.8, 0.0257),
    "colon": (71.74, 923.2, 0.0763, 69.29, 873.3, 0.0872),
    "heartew": (82.27, 8.4, 0.1023, 79.47, 8.85, 0.1038),
    "leukemia": (82.11, 3332.3, 0.0064, 81.84, 3088.25, 0.0278),
    "lymphography": (76.27, 10.3, 0.0686, 68.14, 11.35, 0.0650),
    "penglungew": (60.35, 127.5, 0.0381, 63.02, 123.7, 0.0388),
}
MDA_TABLES = list(PUBLISHED)
SMALL_DESFO_TABLES = [
    *("penglungew", "sonarew", "ionosphereew", "breastew", "lymphography", "vote", "zoo"),
    *("exactly2", "m-of-n", "wineew", "breastcancer", "tic-tac-toe"),
]
DESFO_TABLES = [*SMALL_DESFO_TABLES, "waveformew", "krvskpew"]
FILTERED = ["decision_tree", "random_forest", "knn", {"name": "adaboost", "trees": 10}, "bagging"]
OURS = [
    {"name": "auto", "label": "auto"},
    {"name": "auto", "classifier": "knn", "label": "auto + knn"},
    "random",
]
MDA = {"protocol": "mda-paper", "baselines": ["all_features"]}
DESFO = {"protocol": "desfo-paper", "baselines": ["all_features"]}
FAIR = {"protocol": "nested", "metric": "accuracy", "baselines": ["all_features", "filter"]}

STUDIES: dict[str, tuple[list[str], dict[str, Any]]] = {
    "mda": (MDA_TABLES, MDA),
    "filters": (
        MDA_TABLES,
        MDA
        | {
            "algorithms": ["mda", *({"name": "filter", "classifier": c} for c in FILTERED)],
        },
    ),
    "sweep": (
        MDA_TABLES,
        MDA
        | {
            "runs": 5,
            "algorithms": [
                {"name": "mda", "population": n, "iterations": t, "label": f"{n} x {t}"}
                for n in (30, 10, 20, 50, 100)
                for t in (100, 50, 150)
            ],
        },
    ),
    "desfo-knn": (DESFO_TABLES, DESFO),
    "desfo-forest": (
        DESFO_TABLES,
        DESFO | {"runs": 2, "classifier": {"name": "random_forest", "trees": 10}},
    ),
    "mda-fair": (
        MDA_TABLES,
        FAIR
        | {
            "protocol": "mda-paper",
            "budget": PROTOCOLS["nested"].budget,
            "algorithms": [*PROTOCOLS["mda-paper"].algorithms, *OURS],
        },
    ),
    "desfo-fair": (
        SMALL_DESFO_TABLES,
        FAIR
        | {
            "algorithms": [
                *(
                    {"name": name, "population": 10, "transfer": "printed"}
                    for name in PROTOCOLS["desfo-paper"].algorithms
                ),
                *OURS,
            ]
        },
    ),
}


def finished(name: str, data: Path, threads: int) -> fscore.StudyResult:
    kept = OUT / f"{name}.json"
    if not kept.exists():
        tables, fields = STUDIES[name]
        files = [data / f"{table}.csv" for table in tables]
        result = fscore.study(files, target="class", threads=threads, **fields)
        OUT.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(result.model_dump_json().encode())
    return fscore.StudyResult.model_validate_json(kept.read_bytes())


def table(title: str, header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    names = [*map(str, header)]
    print(f"\n**{title}**\n")
    for row in (names, ["---", *["--:"] * (len(names) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|")


def means(result: fscore.StudyResult, measure: str) -> pd.DataFrame:
    """Datasets down and algorithms across, with accuracy in percent."""
    runs = pd.DataFrame(map(dict, result.runs))
    scale = 100 if measure == "accuracy" else 1
    return scale * runs.pivot_table(measure, "dataset", "algorithm", sort=False)


def standings(name: str, result: fscore.StudyResult) -> None:
    """A row per algorithm, in order of mean accuracy."""
    accuracy, size, masks = (means(result, key) for key in ("accuracy", "size", "evaluations"))
    ranked = [comparison for comparison in result.comparisons if comparison.measure != "size"]
    header = ["Algorithm", "Evaluations", "Accuracy %", "Size"]
    rows = {
        label: [label, f"{masks[label].mean():,.0f}", f"{mean:.1f}", f"{gmean(size[label]):.1f}"]
        for label, mean in accuracy.mean().sort_values(ascending=False).items()
    }
    for comparison in ranked:
        header += [f"{comparison.measure.capitalize()}: rank", "W/T/L", "Holm p"]
        tests = {duel.rival: duel.signed_rank for duel in comparison.wilcoxon if not duel.dataset}
        for each in comparison.standings:
            test = tests.get(each.algorithm)
            rows[each.algorithm] += [
                f"{each.mean_rank:.2f}",
                f"{each.wins}/{each.ties}/{each.losses}",
                f"{test.holm_p_value:.3f}" if test else "",
            ]
    padded = (row + [""] * (len(header) - len(row)) for row in rows.values())
    table(f"{name}: {len(accuracy)} tables, {result.spec.runs} runs", header, padded)
    print()
    for comparison in ranked:
        test = comparison.friedman
        print(
            f"- {comparison.title}: Friedman p = {test.p_value:.2g}, "
            f"critical difference {test.critical_difference:.2f}."
        )


def beside_published(result: fscore.StudyResult) -> None:
    measured = {key: means(result, key) for key in ("accuracy", "size", "fitness")}
    ours = pd.concat([each[name] for name in ("mda", "bda") for each in measured.values()], axis=1)
    pairs = {name: (ours.loc[name], paper) for name, paper in PUBLISHED.items()}
    pairs["mean"] = (ours.mean(), np.mean([*PUBLISHED.values()], axis=0))
    table(
        "Ours (the paper's)",
        ["Table", *(f"{name} {key}" for name in ("mDA", "BDA") for key in measured)],
        (
            [
                name,
                *(f"{a:.{n}f} ({b:.{n}f})" for a, b, n in zip(*pair, [1, 1, 4] * 2, strict=True)),
            ]
            for name, pair in pairs.items()
        ),
    )


def by_table(title: str, values: pd.DataFrame) -> None:
    rows = [*values.iterrows(), ("mean", values.mean())]
    table(title, ["Table", *values], ([name, *map("{:.1f}".format, row)] for name, row in rows))


def sweep(result: fscore.StudyResult) -> None:
    accuracy, fitness = means(result, "accuracy").mean(), means(result, "fitness").mean()
    table(
        "Mean accuracy % (fitness)",
        ["Population", *(f"{t} iterations" for t in (50, 100, 150))],
        (
            [n, *(f"{accuracy[key]:.1f} ({fitness[key]:.4f})" for key in keys)]
            for n in (10, 20, 30, 50, 100)
            if (keys := [f"{n} x {t}" for t in (50, 100, 150)])
        ),
    )


def desfo_claims(result: fscore.StudyResult, high: int) -> None:
    accuracy = means(result, "accuracy").round(9)
    desfo = accuracy["desfo"]
    by_table("Accuracy % on rows that the search saw", accuracy[["desfo", "all_features"]])
    print(
        f"\nDESFO beats all features on {(desfo > accuracy['all_features']).sum()} tables, "
        f"is above {high}% on {(desfo > high).sum()}, and reaches 100% on {(desfo == 100).sum()}."
    )


def timings(data: Path) -> None:
    """Whole runs at each algorithm's defaults: the least CPU time of five."""
    names = [kind().name for kind in get_args(AnyOptimizer) if kind is not Exhaustive]
    rows = {name: [name] for name in names}
    for dataset in ("breastew", "colon"):
        fields = {"target": "class", "baselines": [], "runs": 1}
        entries = [{"name": name, "iterations": 100} for name in names]
        plan = plan_study(data / f"{dataset}.csv", fields | {"algorithms": entries})
        seconds, outputs = np.full(len(names), np.inf), {}
        for index in [*range(len(names))] * 5:
            start = time.process_time()
            outputs[index] = plan.run(index, lambda point, panel: None)
            seconds[index] = min(seconds[index], time.process_time() - start)
        each = seconds / [run.evaluations for run in plan.combine([*outputs.values()]).result.runs]
        for name, total, per in zip(names, seconds, each, strict=True):
            rows[name] += [f"{total * 1e3:.0f}", f"{per * 1e6:.0f}", f"{per / each[0]:.2f}"]
    header = ["Algorithm", "breastew: ms", "µs a mask", "of mDA's", "colon: ms", "µs a mask"]
    table("Time of one run", [*header, "of mDA's"], rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the papers' tables")
    parser.add_argument("--only", nargs="+", choices=[*STUDIES, "time"], default=[*STUDIES, "time"])
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.only:
        if name == "time":
            timings(arguments.data)
            continue
        result = finished(name, arguments.data, arguments.threads)
        (OUT / f"{name}.html").write_text(study_report(result), encoding="utf-8")
        standings(name, result)
        if name == "mda":
            beside_published(result)
        elif name == "filters":
            by_table("Accuracy %", means(result, "accuracy"))
        elif name == "sweep":
            sweep(result)
        elif name in ("desfo-knn", "desfo-forest"):
            desfo_claims(result, 93 if name == "desfo-knn" else 92)


if __name__ == "__main__":
    main()
