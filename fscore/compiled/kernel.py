"""How kernels are compiled.

Numba is slow to load, so it loads only when a kernel is first called. A module can therefore
define kernels and still be imported by a client that only reads a spec.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from time import time
from typing import Any, cast

lazy import numba
lazy from numba.extending import register_jitable

lazy from fscore.compiled.cache import KernelCache, changed_since

_unregistered_steps: list[tuple[Callable[..., Any], bool]] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk."""
    return cast(Function, update_wrapper(_Kernel(function), function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel, compiled into its callers. It cannot allocate or return arrays."""
    _unregistered_steps.append((function, True))
    return function


def called[Function: Callable[..., Any]](function: Function) -> Function:
    """A long step with several callers. One copy of it compiles sooner than several."""
    _unregistered_steps.append((function, False))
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
            # A compiling thread comes here with this lock held, so any other could deadlock.
            with numba.core.compiler_lock.global_compiler_lock:
                if self._dispatcher is None:
                    _register_steps()
                    self._dispatcher = _dispatcher(self._function, self._defined_at)
        return self._dispatcher


def _dispatcher(function: Callable[..., Any], defined_at: float) -> Any:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    if not changed_since(function, defined_at):
        # Numba tries the package's folder, then the user's cache. With neither writable, each
        # process compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = KernelCache(function)
    return dispatcher


def _register_steps() -> None:
    register: Any = register_jitable
    while _unregistered_steps:
        step, inline = _unregistered_steps.pop()
        options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
        # Without the runtime, arrays are passed with no atomic reference counting.
        register(_nrt=False, forceinline=inline, **options)(step)
