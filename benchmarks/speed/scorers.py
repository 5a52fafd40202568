"""The compiled scorers on distinct masks, with no memo, beside a loop over each peer."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.speed.measure import OTHERS, SEVEN, design_of, header, row, seconds, shapes, summary
from benchmarks.twins import twin
from fscore.scoring.design import Design, Split
from fscore.scoring.learners import Additive, Ensemble, Knn, Learner, Logistic, RandomForest
from fscore.scoring.solvers.generic import GenericScorer


def _cases(
    folder: Path, count: int, kept: int | None = None
) -> Iterator[tuple[str, Design, list[Split], np.ndarray]]:
    """Each shape, with random masks that keep `kept` columns, or else half of them."""
    for name, frame in shapes(folder, SEVEN + OTHERS):
        with warnings.catch_warnings(action="ignore"):
            design, splits = design_of(frame)
        ranks = np.random.default_rng(0).random((count, design.features)).argsort()
        yield name, design, splits, ranks < (kept or design.features // 2)


def _faiss_loop(design: Design, splits: list[Split], masks: np.ndarray) -> None:
    votes = np.eye(design.outputs, dtype=np.float32)[design.y]
    for mask in masks:
        x = design.x.compress(mask, axis=1)
        for train, test in splits:
            _, nearest = faiss.knn(x[test], x[train], 5)
            votes[train[nearest]].mean(axis=1)


def knn(folder: Path) -> None:
    """5-NN, five folds, half of the columns"""
    faiss.cvar.distance_compute_blas_threshold = 1
    square = np.ones((2048, 2048), np.float32)
    sgemm = len(square) ** 3 / seconds(np.matmul, square, square.copy())
    header("Table", "fscore, ms", "faiss, ms", "Ratio", "Share of the SGEMM rate")
    ratios = []
    for name, design, splits, masks in _cases(folder, 20):
        ours = seconds(Knn().scorer(design, splits, 0), masks) / len(masks)
        theirs = seconds(_faiss_loop, design, splits, masks) / len(masks)
        ratios.append(theirs / ours)
        # One multiply-add per column for each pair of rows in different folds, counted once.
        work = sum(len(train) * len(test) for train, test in splits) / 2 * masks[0].sum()
        times = f"{ours * 1e3:.3f}", f"{theirs * 1e3:.2f}"
        row(name, *times, f"{ratios[-1]:.1f}x", f"{work / ours / sgemm:.0%}")
    summary(ratios, f"SGEMM ran at {2 * sgemm / 1e9:.0f} GFLOP/s. ")


def _beside_sklearn(classifier: Learner, peer: Callable, cases: Iterator) -> None:
    header("Table", "fscore, ms", "scikit-learn, ms", "Ratio")
    ratios = []
    for name, design, splits, masks in cases:
        ours = seconds(classifier.scorer(design, splits, 0), masks) / len(masks)
        theirs = seconds(GenericScorer(design, splits, peer), masks) / len(masks)
        ratios.append(theirs / ours)
        row(name, f"{ours * 1e3:.3f}", f"{theirs * 1e3:,.1f}", f"{ratios[-1]:,.1f}x")
    summary(ratios)


def forest(folder: Path) -> None:
    """A forest of 50 trees of depth 10, five folds, half of the columns"""
    classifier = RandomForest(trees=50, max_depth=10)
    _beside_sklearn(classifier, partial(classifier.estimator, 0), _cases(folder, 1))


def logistic(folder: Path) -> None:
    """Logistic regression, five folds, 15 columns"""
    _beside_sklearn(Logistic(), lambda rows: LogisticRegression(), _cases(folder, 10, 15))


def additive(folder: Path) -> None:
    """The additive model beside splines and logistic regression, five folds, 10 columns"""
    _beside_sklearn(Additive(), partial(twin, Additive()), _cases(folder, 10, 10))


def ensemble(folder: Path) -> None:
    """The ensemble of 30 trees beside a vote of its like parts, five folds, 10 columns"""
    classifier = Ensemble(trees=30)
    _beside_sklearn(classifier, partial(twin, classifier), _cases(folder, 3, 10))
