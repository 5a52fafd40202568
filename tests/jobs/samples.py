"""Quick settings, a table of noise, and shorthands for the tests of jobs."""

import csv
import io

import numpy as np
import pandas as pd

from fscore.jobs.local import plan_job, run_plan

QUICK = {"algorithm": "filter", "classifier": "logistic", "repeats": 1}
SHORT_MDA = {"name": "mda", "population": 8, "iterations": 8}


def noise(rows, columns, seed):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("g")
    return frame.assign(died=np.arange(rows) % 2)


def outcome(frame, **fields):
    """A job's result, and its out-of-fold predictions."""
    result, rows, _ = run_plan(plan_job(frame, {"target": "died", **QUICK, **fields}))
    return result, rows and pd.read_csv(io.BytesIO(rows))


def cells(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def codes(result):
    return [note.code for note in result.notes]
