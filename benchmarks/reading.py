"""Time and memory from bytes to typed table, beside `pandas.read_csv` on the same bytes.

python -m benchmarks.reading DATA_FOLDER
"""

import argparse
import io
import multiprocessing
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from fscore.tables.reading import read_table
from fscore.tables.table import Table

OUT = Path(__file__).parent / "out"


def expression(rows: int, columns: int, digits: int = 4) -> bytes:
    """Gene expression: decimals and a class."""
    values = np.random.default_rng(0).normal(8, 2, (rows, columns - 1)).round(digits)
    header = ",".join([*(f"GENE{at}" for at in range(columns - 1)), "class"])
    lines = (",".join([*map(str, row.tolist()), "ab"[at % 2]]) for at, row in enumerate(values))
    return "\n".join([header, *lines, ""]).encode()


def genotypes(rows: int, columns: int) -> bytes:
    calls = np.random.default_rng(0).choice(["AA", "AG", "GG", "NA"], (rows, columns))
    header = ",".join(f"rs{at}" for at in range(columns))
    return "\n".join([header, *map(",".join, calls.tolist()), ""]).encode()


def admissions(rows: int) -> bytes:
    """50 columns: an identifier, a time, labs with gaps and bounds, counts and categories."""
    rng = np.random.default_rng(0)
    columns = {
        "encounter": [f"E{at:08}" for at in range(rows)],
        "admitted": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=rows), "s"),
    }
    for at in range(16):
        lab = rng.lognormal(1, 1, rows).round(2)
        lab[rng.random(rows) < 0.2] = np.nan
        columns[f"lab_{at}"] = np.where(lab < 0.5, "<0.5", lab.astype(object)) if at < 4 else lab
        columns[f"count_{at}"] = rng.poisson(3, rows)
        columns[f"drug_{at}"] = pd.Categorical.from_codes(
            rng.integers(4, size=rows), ["No", "Steady", "Up", "Down"]
        )
    return pd.DataFrame(columns).to_csv(index=False).encode()


def read_with_pandas(data: bytes) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        return pd.read_csv(io.BytesIO(data))


def seconds(work: Callable[..., object], *arguments: object, repeats: int = 3) -> float:
    """The least CPU time of some tries."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def _resident(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def _added_megabytes(path: Path) -> float:
    read_table(expression(10, 10))
    before = _resident("VmRSS")
    read_table(path)
    return _resident("VmHWM") - before


def megabytes(data: bytes) -> float:
    """What reading adds to the peak memory of a fresh process (Linux only)."""
    OUT.mkdir(exist_ok=True)
    path = OUT / "reading.csv"
    path.write_bytes(data)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        added = pool.submit(_added_megabytes, path).result()
    path.unlink()
    return added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with diabetes_130_hospitals.csv in it")
    diabetes = next(parser.parse_args().data.rglob("diabetes_130_hospitals.csv"))
    tables: dict[str, Callable[[], bytes]] = {
        "diabetes 101,766 x 50": diabetes.read_bytes,
        "expression 200 x 5,000": lambda: expression(200, 5_000),
        "expression 200 x 50,000": lambda: expression(200, 50_000),
        "the same with 16 digits": lambda: expression(200, 50_000, digits=15),
        "genotypes 200 x 50,000": lambda: genotypes(200, 50_000),
        "admissions 100,000 x 50": lambda: admissions(100_000),
        "admissions 1,000,000 x 50": lambda: admissions(1_000_000),
    }
    print("| Table | File MB | pandas s | fscore s | Ratio | Peak MB | Stored MB | Load s |")
    print("|---|---|---|---|---|---|---|---|")
    costs = {}
    for name, make in tables.items():
        data = make()
        theirs, ours = seconds(read_with_pandas, data), seconds(read_table, data)
        peak, stored = megabytes(data), read_table(data).dump()
        costs[name] = ours, peak
        print(
            f"| {name} | {len(data) / 2**20:.0f} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} "
            f"| {peak:.0f} | {len(stored) / 2**20:.0f} | {seconds(Table.load, stored):.2f} |",
            flush=True,
        )
    print("\n| Ten times the | Time | Memory |\n|---|---|---|")
    for what, small, large in [
        ("columns", "expression 200 x 5,000", "expression 200 x 50,000"),
        ("rows", "admissions 100,000 x 50", "admissions 1,000,000 x 50"),
    ]:
        slower, larger = np.divide(costs[large], costs[small])
        print(f"| {what} | {slower:.1f}x | {larger:.1f}x |")


if __name__ == "__main__":
    main()
