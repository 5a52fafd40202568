"""Small tables for the tests of the reports, the commands and the page."""

import numpy as np
import pandas as pd

SCRIPT = "<script>window.hacked=1</script>"
QUICK = {"name": "mda", "population": 6, "iterations": 5}
ENDLESS = {"name": "mda", "population": 50, "iterations": 100_000}


def patients(rows=120, marker="marker", seed=0, noise=0):
    """`marker` and `age` predict `died`. The other columns do not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(rows, 5)).round(3), columns=[marker, "age", "lab_a", "lab_b", "lab_c"]
    )
    frame["ward"] = rng.choice(["north", "south", "east"], rows)
    for number in range(noise):
        frame[f"noise_{number}"] = rng.normal(size=rows).round(3)
    risk = 2 * frame[marker] + frame["age"] + rng.normal(size=rows)
    return frame.assign(died=np.where(risk > 0.5, "yes", "no"))
