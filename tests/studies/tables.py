"""Generated tables for studies."""

import numpy as np
import pandas as pd


def signal(seed, rows=60, columns=6):
    """`x0` and `x1` decide `y`."""
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=np.where(frame.x0 + frame.x1 > 0, "yes", "no"))


def noise(seed, rows=60, columns=40):
    return signal(seed, rows, columns).assign(y=np.arange(rows) % 2)
