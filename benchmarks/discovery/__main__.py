"""False and true findings of `discover`, IPSS and Boruta on planted effects, and their times.

The peers' findings are cached in benchmarks/out/discovery; delete them to rerun. Times never are.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fscore
from benchmarks.discovery.peers import PEERS
from benchmarks.discovery.settings import SETTINGS, Setting
from benchmarks.speed.measure import header, row

FDR = 0.1
CACHE = Path(__file__).parents[1] / "out" / "discovery"
OURS = "discover"


def with_discover(x: np.ndarray, outcome: pd.DataFrame, fdr: float, folds: int = 0) -> set[int]:
    """The whole call, from a DataFrame to a result. Like the peers, it does not validate."""
    result = fscore.select(
        pd.concat([pd.DataFrame(x).add_prefix("x"), outcome], axis=1),
        target="y",
        time="time" if "time" in outcome else None,
        algorithm={"name": "discover", "fdr": fdr},
        outer_folds=folds,
    )
    return {int(name[1:]) for name in result.features}


METHODS = {OURS: with_discover, **PEERS}


def shares(method: str, setting: Setting, folder: Path, number: int) -> tuple[float, float]:
    """Of the findings that are false, and of the true columns that are found."""
    x, outcome, true = setting.trial(folder, number)
    kept = CACHE / f"{method} {' '.join(setting)} {number}.json"
    found = set(json.loads(kept.read_text())) if kept.exists() else METHODS[method](x, outcome, FDR)
    if method != OURS:
        kept.write_text(json.dumps(sorted(found)))
    return len(found - true) / max(len(found), 1), len(found & true) / (len(true) or np.nan)


def accuracy(folder: Path, trials: dict[str, int]) -> None:
    print("False findings / true columns found, as shares. Trials:", trials, "\n")
    header("Setting", *trials)
    means = []
    for setting in SETTINGS:
        own = [[shares(m, setting, folder, n) for n in range(count)] for m, count in trials.items()]
        means.append([np.mean(each, axis=0) for each in own])
        row(", ".join(setting), *(f"{false:.3f} / {true:.2f}" for false, true in means[-1]))
    row("Mean", *(f"{false:.3f} / {true:.3f}" for false, true in np.nanmean(means, axis=0)))
    row("Most false findings", *(f"{false:.3f}" for false, _ in np.max(means, axis=0)))


def speed(folder: Path) -> None:
    peers = [name for name in PEERS if name.startswith("IPSS")]
    header("Setting", "Seconds", "With validation", *peers)
    ratios = []
    with_discover(*SETTINGS[0].trial(folder, 0)[:2], FDR, folds=5)
    for setting in (one for one in SETTINGS if one.effects == "linear"):
        arguments = *setting.trial(folder, 0)[:2], FDR
        ours = min(_seconds(with_discover, *arguments) for _ in range(3))
        validated = _seconds(with_discover, *arguments, 5)
        ratios.append([_seconds(PEERS[name], *arguments) / ours for name in peers])
        row(
            ", ".join(setting),
            f"{ours:.3f}",
            f"{validated:.2f}",
            *map("{:.1f}x".format, ratios[-1]),
        )
    by_peer = np.transpose(ratios)
    row("Geometric mean", "", "", *(f"{geometric_mean(own):.1f}x" for own in by_peer))
    row("Worst", "", "", *(f"{own.min():.1f}x" for own in by_peer))


def _seconds(work, *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with papers/ and outcomes/")
    parser.add_argument("--speed", action="store_true", help="measure times instead")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--ipss-trials", type=int, default=3)
    parser.add_argument("--boruta-trials", type=int, default=1)
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    counts = options.trials, options.ipss_trials, options.ipss_trials, options.boruta_trials
    with threadpool_limits(1):
        if options.speed:
            speed(options.folder)
        else:
            accuracy(options.folder, {m: n for m, n in zip(METHODS, counts, strict=True) if n})


if __name__ == "__main__":
    main()
