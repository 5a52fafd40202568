"""Random numbers inside kernels, from the SplitMix64 generator."""

import numpy as np
from numpy.typing import NDArray

from fscore.compiled.kernel import inlined, kernel

Stream = NDArray[np.uint64]
"""One word: the state of a generator."""


@inlined
def mix(z: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: well-scattered bits from a counter."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def draw(stream: Stream, below: int) -> int:
    """A random integer from 0 up to `below`, which is under 2**32."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64((mix(stream[0]) >> np.uint64(32)) * np.uint64(below) >> np.uint64(32)))


@kernel
def uniform(seed: int, index: int) -> np.float32:
    """Draw number `index` of a seed, in (0, 1). With no state, loops over it vectorise."""
    z = mix(np.uint64(seed) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15))
    return (np.float32(np.int32(z >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)
