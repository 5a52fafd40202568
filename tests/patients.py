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
    odds = intercept + (frame.age - 65) / 10 + (frame.lactate - 3) + 2 * (frame.ward == "icu") - 0.7
    return frame.assign(died=(rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(int))
