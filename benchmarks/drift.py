"""How often the checks of new rows stop honest values, and how often they find another unit.

python -m benchmarks.drift TABLE...

Each table is split at random, with 70% of its rows (at most `--rows`) as training rows. Each
figure is a mean over columns, and then over tables.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from fscore.arrays import Bools, Floats
from fscore.cohort.detection.missing_codes import find_missing_codes
from fscore.cohort.encoding import Encoder
from fscore.cohort.features import Features
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.description import describe_columns
from fscore.models.inputs.drift import shift_notes
from fscore.models.inputs.flags import OTHER_SCALE, OTHER_UNIT
from fscore.models.inputs.reader import InputReader
from fscore.tables.reading import read_table

FACTORS = {"2.2": 2.2046, "10": 10, "17": 17.1, "18": 18, "88": 88.4, "100": 100, "1000": 1000}
BATCHES = (10, 30, 200)
LATER_ROWS = 3000
SUBGROUPS = 20
"""The rarest levels with 10 rows, such as one diagnosis, are each scored as a batch."""


def reader_of(column: InputColumn, training: Floats) -> InputReader:
    encoder = Encoder.learn(training[:, None], np.zeros(1, dtype=bool))[0]
    return InputReader([column], bounds=(encoder.low[:1], encoder.high[:1]))


def trials(reader: InputReader, later: Floats, groups: list[Bools]) -> Iterator[tuple[str, float]]:
    column = reader.columns[0]

    def refused(values: Floats, *, alone: bool = False) -> float:
        states = reader.read(pd.DataFrame({column.name: values})).states
        return float((states == OTHER_SCALE if alone else states >= OTHER_UNIT).mean())

    def shifted(values: Floats) -> bool:
        return any(shift_notes([column], values[:, None]))

    for size in BATCHES:
        for start in range(0, min(len(later) - size + 1, 10 * size), size):
            yield f"unchanged: notes on {size} rows", shifted(later[start : start + size])
    known = later[~np.isnan(later)]
    if column.kind != "numeric" or not known.size:
        return
    yield "unchanged: values refused", refused(known)
    for group in groups:
        yield "one subgroup: values refused", refused(later[group])
    if len(np.unique(known)) <= 20 or known.min() < 0:
        return
    changes = [(name, known * f**power) for name, f in FACTORS.items() for power in (1, -1)]
    if "temp" in column.name.lower() and 35 < np.median(known) < 40:
        changes.append(("C to F", known * 1.8 + 32))
    for name, values in changes:
        yield f"{name}: values refused alone", refused(values[values != 0], alone=True)
        yield f"{name}: values refused among 30", refused(values[values != 0][:30])
        yield f"{name}: notes on 30 rows", shifted(values[:30])


def measure(path: Path, most: int) -> dict[str, float]:
    table, rng = read_table(path), np.random.default_rng(0)
    kinds = {c.name: c.kind for c in table.profile.columns if c.kind in ("numeric", "categorical")}
    numeric = [name for name, kind in kinds.items() if kind == "numeric"]
    found = defaultdict(list)
    for _ in range(3):
        rows = rng.permutation(table.profile.rows)
        training, later = np.split(rows, [min(most, int(0.7 * len(rows)))])
        codes = find_missing_codes(table.numbers(numeric)[training])
        features = Features.learn(table, training, kinds, {numeric[at]: codes[at] for at in codes})
        trained, values = (features.read(table, part) for part in (training, later[:LATER_ROWS]))
        levels = [own == code for own in values.T[features.categorical] for code in np.unique(own)]
        groups = sorted((level for level in levels if level.sum() >= 10), key=np.sum)[:SUBGROUPS]
        for at, column in enumerate(describe_columns(features, table, training, trained)):
            for name, share in trials(reader_of(column, trained[:, at]), values[:, at], groups):
                found[name].append(share)
    return {name: float(np.mean(shares)) for name, shares in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    given = parser.parse_args()
    means = pd.DataFrame([measure(path, given.rows) for path in given.tables]).mean()
    print(means.map("{:.4%}".format).to_string())
