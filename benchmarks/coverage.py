"""How often the validated score's 95% interval holds the procedure's true score.

Each trial draws a new table and posts it with a large hold-out from the same population. The
true score is the mean hold-out score over all trials: exactly chance where there is no signal.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import fscore

ROWS = (72, 300, 3000)
COLUMNS = 20
HOLDOUT_ROWS = 1500


def population(rows: int, signal: bool, visits: int, rng: np.random.Generator) -> pd.DataFrame:
    """Four columns may carry signal. A patient's visits share an outcome and most of each value."""
    patients = rng.normal(size=(rows // visits, COLUMNS))
    odds = signal * patients[:, :4] @ [1.2, 0.9, 0.6, 0.3] - 0.5
    died = (rng.random(len(odds)) < expit(odds)).repeat(visits)
    values = patients.repeat(visits, axis=0) + 0.3 * rng.normal(size=(len(died), COLUMNS))
    ids = rng.integers(10**12, size=len(odds)).repeat(visits)
    return pd.DataFrame(values).add_prefix("x").assign(patient=ids, died=died)


def simulate(
    rows: int, signal: bool, visits: int, trials: int, **fields: object
) -> tuple[float, float]:
    """The share of intervals that cover, and their mean width over the least that would do."""
    outcomes = []
    for seed in range(trials):
        rng = np.random.default_rng([seed, rows, signal, visits])
        table = population(rows, signal, visits, rng)
        holdout = population(HOLDOUT_ROWS, signal, 1, rng) if signal else None
        result = fscore.select(
            table, target="died", group="patient", holdout=holdout, seed=seed, **fields
        )
        later = result.holdout.score if signal else 0.5
        outcomes.append((result.validation.score, *result.validation.interval, later))
    score, low, high, later = np.array(outcomes).T
    truth = later.mean()
    least = 2 * np.quantile(np.abs(score - truth), 0.95)
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / least


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--classifier", default="auto")
    options = parser.parse_args()
    fields = {"algorithm": options.algorithm, "classifier": options.classifier}
    print("| Rows | Signal | Rows per patient | Coverage | Relative width |")
    print("|---|---|---|---|---|")
    for rows, signal, visits in product(options.rows, (False, True), (1, 3)):
        coverage, width = simulate(rows, signal, visits, options.trials, **fields)
        said = "yes" if signal else "no"
        print(f"| {rows:,} | {said} | {visits} | {coverage:.1%} | {width:.2f} |", flush=True)


if __name__ == "__main__":
    main()
