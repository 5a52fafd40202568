"""What more threads gain, what more rows or columns cost, and what sampling rows loses."""

import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fscore
from benchmarks.speed.measure import generated, header, row, seconds, shapes
from fscore.scoring.learners import Knn, Logistic, RandomForest
from fscore.spec import AutoClassifier

COMPILED = (Knn(), Logistic(), RandomForest())


def _search(frame: pd.DataFrame, classifier: str, iterations: int, **fields: object) -> partial:
    algorithm = {"name": "mda", "iterations": iterations}
    spec = {"target": "class", "algorithm": algorithm, "classifier": classifier, "outer_folds": 0}
    return partial(fscore.select, frame, **spec | fields)


def threads(folder: Path) -> None:
    """Two threads against one, on mDA searches, by the wall clock"""
    header("Table", "Classifier", "Outer folds", "One, s", "Two, s", "Ratio")
    for table, classifier, iterations, folds in [
        ("krvskpew", "knn", 50, 0),
        ("madelon", "knn", 20, 0),
        ("waveformew", "logistic", 50, 0),
        ("breastew", "random_forest", 20, 0),
        ("breastew", "knn", 100, 5),
    ]:
        [(name, frame)] = shapes(folder, [table])
        search = _search(frame, classifier, iterations, outer_folds=folds)
        one, two = (
            seconds(partial(search, threads=count), clock=time.perf_counter, patience=2)
            for count in (1, 2)
        )
        row(name, classifier, folds, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def _peak_bytes(work: partial) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(folder: Path) -> None:
    """Ten times the rows or columns, on short mDA searches with default sampling"""
    header("Shapes", "Classifier", "Seconds", "Ratio", "Peak MB", "Ratio")
    for sizes in [((10_000, 30), (100_000, 30)), ((200, 2_000), (200, 20_000))]:
        frames = [generated(*size) for size in sizes]
        name = " to ".join(f"{rows:,} x {columns:,}" for rows, columns in sizes)
        for classifier in COMPILED:
            row(name, classifier.name, *_costs([_search(f, classifier.name, 3) for f in frames]))


def rows(folder: Path) -> None:
    """Ten times the rows of an amount or a time, on short mDA searches with validation"""
    header("Outcome", "Learner", "Seconds", "Ratio", "Peak MB", "Ratio")
    for task, linear, question in [
        ("regression", "linear", {"target": "amount"}),
        ("survival", "cox", {"target": "event", "time": "time"}),
    ]:
        frames = [generated(count, 20, task) for count in (5_000, 50_000)]
        fields = question | {"search_rows": 50_000, "outer_folds": 2, "repeats": 1}
        for learner in (linear, "additive", "ensemble"):
            row(task, learner, *_costs([_search(f, learner, 1, **fields) for f in frames]))


def _costs(searches: list[partial]) -> tuple[str, ...]:
    (short, long), (low, high) = map(seconds, searches), map(_peak_bytes, searches)
    times = f"{short:.2f} to {long:.2f}", f"{long / short:.1f}x"
    return *times, f"{low / 1e6:.0f} to {high / 1e6:.0f}", f"{high / low:.1f}x"


def sampling(folder: Path) -> None:
    """Hold-out ROC AUC for 30-day readmission, searching the default sample or four times it"""
    frame = pd.read_csv(
        folder / "clinical" / "diabetes_130_hospitals.csv", dtype=str, na_filter=False
    )
    held = pd.factorize(frame["patient_nbr"])[0] % 5 == 0
    question = {"target": "readmitted", "positive_label": "<30", "holdout": frame[held]}
    header("Search", *["Rows", "ROC AUC by seed", "Mean"] * 2, "Loss")
    search = partial(_search, frame[~held], iterations=10, metric="roc_auc", **question)
    cases = [(f"mda, {c.name}", c.search_rows, search(c.name)) for c in COMPILED]
    for name, default, run in [
        *cases,
        ("auto", AutoClassifier.search_rows, search("auto", algorithm="auto")),
    ]:
        cells, means = [], []
        for rows in (default, 4 * default):
            scores = [run(search_rows=rows, seed=seed).holdout.score for seed in range(3)]
            means.append(np.mean(scores))
            cells += [f"{rows:,}", ", ".join(f"{s:.3f}" for s in scores), f"{means[-1]:.3f}"]
        row(name, *cells, f"{means[1] - means[0]:z.3f}")
