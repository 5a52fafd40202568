"""Whole 5-NN searches through `fscore.select`, beside NiaPy's PSO with scikit-learn.

Ours is timed from the raw table to the result. The peer gets a ready matrix, runs for a few
dozen evaluations, and is scaled up to as many as ours asked for.
"""

import time
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from niapy.algorithms.basic import ParticleSwarmOptimization
from niapy.problems import Problem
from niapy.task import Task
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import fscore
from benchmarks.speed.measure import FOLDS, OTHERS, SEVEN, header, row, seconds, shapes, summary
from fscore.cohort.cohort import Cohort
from fscore.scoring.design import Design
from fscore.spec import Question
from fscore.tables.reading import Source, read_table

PEER_EVALUATIONS = 30
KEPT = {"mda": 0.5, "desfo": 0.11}
"""The share of columns in each algorithm's first masks. The peer's masks are made as large."""
MIXED = {
    "kidney_disease.csv": "classification",
    "z_alizadeh_sani.xlsx": "Cath",
    "arrhythmia.arff": "class",
    "thyroid_sick.arff": "Class",
}


class Wrapper(Problem):
    """Feature selection as NiaPy's tutorial sets it up, with a category as one feature."""

    def __init__(self, design: Design, kept: float) -> None:
        super().__init__(dimension=design.features, lower=0, upper=1)
        self.design, self.kept = design, kept

    def _evaluate(self, position: np.ndarray) -> float:
        mask = position >= min(1 - self.kept, position.max())
        x = self.design.x[:, self.design.columns(mask)]
        accuracy = cross_val_score(KNeighborsClassifier(5), x, self.design.y, cv=FOLDS).mean()
        return 0.99 * (1 - accuracy) + 0.01 * mask.mean()


def peer_seconds(design: Design, kept: float) -> float:
    """For one evaluation."""
    with warnings.catch_warnings(action="ignore"):
        problem = Wrapper(design, kept)
        problem.evaluate(np.ones(design.features))
        task, start = Task(problem, max_evals=PEER_EVALUATIONS), time.process_time()
        ParticleSwarmOptimization(population_size=30, seed=0).run(task)
        return (time.process_time() - start) / task.evals


def compare(algorithm: str, tables: Iterable[tuple[str, Source, str]]) -> None:
    header("Table", "Evaluations", "Distinct", "fscore, s", "NiaPy scaled up, s", "Ratio")
    ratios, results = [], []

    def search(data: Source, target: str) -> None:
        spec = {"algorithm": algorithm, "outer_folds": 0, "search_rows": 10**6}
        results.append(fscore.select(data, target=target, **spec))

    for name, data, target in tables:
        ours, result = seconds(search, data, target, patience=1), results[-1]
        cohort = Cohort(Question(target=target), read_table(data))
        design = cohort.design(np.random.default_rng(0).permutation(len(cohort.training.y)))
        theirs = peer_seconds(design, KEPT[algorithm]) * result.evaluations
        ratios.append(theirs / ours)
        counts = f"{result.evaluations:,}", f"{result.scored:,}"
        row(name, *counts, f"{ours:.3f}", f"{theirs:,.0f}", f"{ratios[-1]:,.0f}x")
    summary(ratios)


def _clean(folder: Path, names: list[str]) -> Iterable[tuple[str, pd.DataFrame, str]]:
    return ((name, frame, "class") for name, frame in shapes(folder, names))


def mda(folder: Path) -> None:
    """Whole mDA searches"""
    compare("mda", _clean(folder, SEVEN))
    compare("mda", _clean(folder, OTHERS))


def desfo(folder: Path) -> None:
    """Whole DESFO searches"""
    compare("desfo", _clean(folder, SEVEN + OTHERS))


def mixed(folder: Path) -> None:
    """Whole mDA searches on tables with categories and gaps, from the file"""
    compare("mda", ((name, folder / "clinical" / name, target) for name, target in MIXED.items()))
