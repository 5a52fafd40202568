"""Scoring in Python, beside a scikit-learn pipeline of the same columns and learner.

python -m benchmarks.scoring.python FOLDER
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fscore
from benchmarks.speed.measure import header, row
from benchmarks.twins import twin
from fscore.threads import single_threaded

TARGET = "hospdead"
NUMBERS = ["age", "meanbp", "wblc", "hrt", "resp", "temp", "bili", "crea"]
CATEGORIES = ["dzclass", "ca"]
PANEL = [*NUMBERS, *CATEGORIES]
CLASSIFIERS: dict[str, Any] = {
    "logistic": "logistic",
    "random_forest": "random_forest",
    "additive": "additive",
    "ensemble": "ensemble",
}
MANY_ROWS = 100_000


def like_pipeline(model: fscore.Model, training: pd.DataFrame) -> Any:
    assert model.result
    encode = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), CATEGORIES),
    )
    learner = twin(model.result.classifier, len(training))
    return make_pipeline(encode, learner).fit(training[PANEL], training[TARGET])


def medians(calls: list[Callable[[], object]], turns: int, repeats: int) -> list[float]:
    """The median CPU time of each call. They take turns, so that all meet the same machine."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(turns):
        for call, own in zip(calls, times, strict=True):
            start = time.process_time()
            for _ in range(repeats):
                call()
            own.append((time.process_time() - start) / repeats)
    return list(map(median, times))


def measure(folder: Path) -> None:
    table = pd.read_csv(folder / "clinical" / "support2.csv")[[*PANEL, TARGET]]
    training, new = table[::2], table[1::2][PANEL]
    one, many = new[:1], new.sample(MANY_ROWS, replace=True, random_state=0)
    fields: dict[str, Any] = {"require": PANEL, "algorithm": "filter", "outer_folds": 0}
    header("Classifier", "Call", "scikit-learn, ms", "fscore, ms", "Ratio")
    for name, classifier in CLASSIFIERS.items():
        model = fscore.fit(training, target=TARGET, classifier=classifier, **fields)
        theirs = like_pipeline(model, training).predict_proba
        records = one.to_dict("records")
        alone = [partial(theirs, one), partial(model.predict, one), partial(model.score, records)]  # type: ignore[arg-type]
        peer, predict, score = medians(list(alone), turns=15, repeats=20)
        times = {"`predict`, 1 row": (peer, predict), "`score`, 1 row": (peer, score)}
        peer, predict = medians([partial(theirs, many), partial(model.predict, many)], 9, 1)
        times[f"`predict`, {MANY_ROWS:,} rows"] = peer, predict
        for call, (peer, ours) in times.items():
            row(name, call, f"{1000 * peer:.3g}", f"{1000 * ours:.3g}", f"{peer / ours:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with single_threaded():
        measure(parser.parse_args().folder)
