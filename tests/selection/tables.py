"""Generated patient tables with known answers."""

import csv
import io

import numpy as np
import pandas as pd

from fscore.jobs.local import plan_job, run_plan

QUICK = {"algorithm": "filter", "classifier": "logistic", "repeats": 1}
SHORT_MDA = {"name": "mda", "population": 8, "iterations": 8}


def patients(rows=300, seed=0, intercept=-0.5):
    """`age`, `lactate` and `ward` drive `died`; the `noise` columns do not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(65, 12, rows).round(1),
            "lactate": rng.normal(3, 1, rows).round(2),
            "ward": rng.choice(["icu", "medical", "surgical"], rows),
            "smoker": rng.choice(["Yes", "No"], rows),
            **{f"noise{i}": rng.normal(size=rows).round(3) for i in range(4)},
        }
    )
    odds = intercept + (frame.age - 65) / 10 + (frame.lactate - 3) + 2 * (frame.ward == "icu") - 0.7
    return frame.assign(died=(rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(int))


def noise(rows, columns, seed):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("g")
    return frame.assign(died=np.arange(rows) % 2)


def outcome(frame, **fields):
    """A job's result, and its out-of-fold predictions."""
    result, rows = run_plan(plan_job(frame, {"target": "died", **QUICK, **fields}))
    return result, rows and pd.read_csv(io.BytesIO(rows))


def cells(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def codes(result):
    return [note.code for note in result.notes]
