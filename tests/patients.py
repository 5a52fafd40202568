"""The generated patient table that tests of every layer share."""

import numpy as np
import pandas as pd


def patients(rows=300, seed=0, intercept=-0.5, noise=4):
    """`age`, `lactate` and `ward` drive `died`; the `noise` columns do not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(65, 12, rows).round(1),
            "lactate": rng.normal(3, 1, rows).round(2),
            "ward": rng.choice(["icu", "medical", "surgical"], rows),
            "smoker": rng.choice(["Yes", "No"], rows),
            **{f"noise{i}": rng.normal(size=rows).round(3) for i in range(noise)},
        }
    )
    odds = intercept + severity(frame)
    return frame.assign(died=(rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(int))


def severity(frame):
    return (frame.age - 65) / 10 + (frame.lactate - 3) + 2 * (frame.ward == "icu") - 0.7


def followed(rows=300, seed=0, competing=0.0, strength=0.6):
    """The same columns, with `status` (0 censored, 1 died, 2 competing) after `days`."""
    frame, rng = patients(rows, seed).drop(columns="died"), np.random.default_rng([seed, 1])
    rates = [
        np.full(rows, 0.5),
        np.exp(strength * severity(frame)),
        np.full(rows, competing + 1e-9),
    ]
    times = rng.exponential(500 / np.array(rates))
    return frame.assign(days=times.min(axis=0).round(), status=times.argmin(axis=0))


def stays(rows=300, seed=0):
    """The same columns, with a `cost` that has many zeros and a long tail, and an even `score`."""
    frame, rng = patients(rows, seed).drop(columns="died"), np.random.default_rng([seed, 2])
    cost = np.exp(6 + 0.5 * severity(frame) + rng.normal(0, 0.7, rows)) * (rng.random(rows) > 0.25)
    return frame.assign(
        cost=cost.round(2), score=(severity(frame) + rng.normal(size=rows)).round(3)
    )
