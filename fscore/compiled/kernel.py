"""How kernels are compiled, and the random numbers that they draw.

Numba is slow to load, so it loads only when a kernel is first called. A module can therefore
define kernels and still be imported by a client that only reads a spec.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from time import time
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Stream = NDArray[np.uint64]
"""One word: the state of a SplitMix64 generator."""

_unregistered_steps: list[Callable[..., Any]] = []


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    return cast(Function, update_wrapper(_Kernel(function), function))


def inlined(function: Function) -> Function:
    """A step of a kernel, compiled into its callers. It cannot allocate or return arrays."""
    _unregistered_steps.append(function)
    return function


class _Kernel:
    """Stands for a Numba dispatcher, which it makes when Python or another kernel needs it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._defined_at = function, time()
        self._dispatcher: Any = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.dispatcher(*args, **kwargs)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a global that a kernel uses."""
        return self.dispatcher._numba_type_

    @property
    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            import numba

            # A compiling thread comes here with this lock held, so any other could deadlock.
            with numba.core.compiler_lock.global_compiler_lock:
                if self._dispatcher is None:
                    _register_steps()
                    self._dispatcher = _dispatcher(self._function, self._defined_at)
        return self._dispatcher


def _dispatcher(function: Callable[..., Any], defined_at: float) -> Any:
    import numba

    from fscore.compiled.cache import KernelCache, changed_since

    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    if not changed_since(function, defined_at):
        # Numba tries the package's folder, then the user's cache. With neither writable, each
        # process compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = KernelCache(function)
    return dispatcher


def _register_steps() -> None:
    from numba.extending import register_jitable

    register: Any = register_jitable
    while _unregistered_steps:
        options = {"forceinline": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
        # Without the runtime, arrays are passed with no atomic reference counting.
        register(_nrt=False, **options)(_unregistered_steps.pop())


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
