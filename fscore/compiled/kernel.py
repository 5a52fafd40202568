"""How kernels are compiled, and the random numbers that they draw."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from fscore.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Stream = NDArray[np.uint64]
"""One word: the state of a SplitMix64 generator."""


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba tries the package's folder, then the user's cache. With neither writable, each
    # process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A step of a kernel, compiled into its callers. It cannot allocate or return arrays."""
    # Without the runtime, arrays are passed with no atomic reference counting.
    register: Any = register_jitable
    options = {"forceinline": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    return cast(Function, register(_nrt=False, **options)(function))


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
