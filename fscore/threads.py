"""Hold BLAS and OpenMP to one thread, because their rounding depends on the count."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import sklearn  # noqa: F401  (loads the libraries that are to be limited)
from threadpoolctl import ThreadpoolController


@cache
def _controller() -> Any:
    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller().limit(limits=1)
    return limit
