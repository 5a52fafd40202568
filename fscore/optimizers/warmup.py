"""A tiny move with each of the optimizers' kernels."""

import numpy as np

from fscore.optimizers.bda import V3, fly
from fscore.optimizers.goa import social_forces
from fscore.optimizers.mda import follow_leaders


def warm() -> None:
    """Compile the optimizers' kernels, or load them from the cache."""
    masks, steps = np.zeros((4, 1), np.bool_), np.zeros((4, 1), np.float32)
    fly(masks, steps, masks[0], masks[0], (0.0,) * 6, V3, 0)
    follow_leaders(masks, np.arange(4), 1, 0.0, 0)
    social_forces(steps)
