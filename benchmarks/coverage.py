"""How often a validated figure's 95% interval holds the procedure's true figure.

Each trial draws a new table, and gives it a large hold-out from the same population. The true
figure is the mean hold-out figure over all trials.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import fscore

COLUMNS = 20
HOLDOUT_ROWS = 1500
FIGURES = {
    "classes": ["balanced_accuracy", "roc_auc", "sensitivity", "calibration_slope"],
    "survival": ["c_index", "roc_auc", "sensitivity", "calibration_slope"],
    "amount": ["r2", "rmse", "mae", "calibration_slope"],
    "cost": ["r2", "rmse", "mae", "calibration_slope"],
}


def outcome(kind: str, effect: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A cost is 0 for a quarter of the patients, and log-normal for the rest."""
    patients, noise = len(effect), rng.normal(size=len(effect))
    if kind == "classes":
        return {"y": rng.random(patients) < expit(effect - 0.5)}
    if kind == "survival":
        event, leaving = rng.exponential(np.exp(-effect / 2)), rng.exponential(1.5, patients)
        return {"y": event < leaving, "years": np.minimum(event, leaving)}
    if kind == "amount":
        return {"y": effect + 1.5 * noise}
    return {"y": np.exp(6 + effect / 3 + 0.8 * noise) * (rng.random(patients) > 0.25)}


def population(
    kind: str, rows: int, signal: bool, visits: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Four columns may carry signal. A patient's visits share an outcome and most of each value."""
    patients = rng.normal(size=(rows // visits, COLUMNS))
    own = outcome(kind, signal * patients[:, :4] @ [1.2, 0.9, 0.6, 0.3], rng)
    own["patient"] = rng.integers(10**12, size=len(patients))
    values = patients.repeat(visits, axis=0)
    frame = pd.DataFrame(values + 0.3 * rng.normal(size=values.shape)).add_prefix("x")
    return frame.assign(**{name: column.repeat(visits) for name, column in own.items()})


def trial(
    kind: str, rows: int, signal: bool, visits: int, seed: int, **fields: object
) -> fscore.Result:
    rng = np.random.default_rng([seed, rows, signal, visits])
    table = population(kind, rows, signal, visits, rng)
    holdout = population(kind, HOLDOUT_ROWS, signal, 1, rng)
    fields |= {"time": "years", "horizon": 0.6} if kind == "survival" else {}
    fields |= {"kinds": {"y": "numeric"}} if kind in ("amount", "cost") else {}
    return fscore.select(table, target="y", group="patient", holdout=holdout, seed=seed, **fields)


def coverage(results: list[fscore.Result], name: str) -> float:
    """Among the trials that give an interval. A slope's mean would hang on a few flat models."""
    centre = np.nanmedian if name == "calibration_slope" else np.nanmean
    truth = centre(np.array([result.holdout.metrics[name] for result in results], float))
    intervals = filter(None, (result.validation.intervals.get(name) for result in results))
    return float(np.mean([low <= truth <= high for low, high in intervals]))


def difference_coverage(results: list[fscore.Result]) -> float:
    """Of the discrimination less that of all candidates. The truth is the trials' own mean."""
    name = results[0].validation.discrimination
    gaps = [result.validation.baselines["all_features"].differences[name] for result in results]
    truth = np.mean([gap.difference for gap in gaps])
    return float(np.mean([gap.interval[0] <= truth <= gap.interval[1] for gap in gaps]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=FIGURES, default="classes")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--rows", type=int, nargs="+", default=(120, 600))
    parser.add_argument("--visits", type=int, nargs="+", default=(1,))
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--classifier", default="auto")
    options = parser.parse_args()
    fields = {"algorithm": options.algorithm, "classifier": options.classifier}
    names = FIGURES[options.kind]
    print(
        "| Rows | Signal | Rows per patient |", " | ".join(names), "| Difference | Called chance |"
    )
    print("|---" * (len(names) + 5) + "|")
    for rows, signal, visits in product(options.rows, (False, True), options.visits):
        results = [
            trial(options.kind, rows, signal, visits, seed, **fields)
            for seed in range(options.trials)
        ]
        # Without a signal, there is no slope to find.
        cells = [f"{coverage(results, name):.0%}" for name in names[: 3 + signal]]
        called = np.mean([any(n.code == "chance_level" for n in r.notes) for r in results])
        line = [f"{rows:,}", "yes" if signal else "no", visits, *cells, *[""] * (not signal)]
        print(
            "|",
            " | ".join(map(str, line)),
            f"| {difference_coverage(results):.0%} | {called:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
