"""Keep compiled kernels on disk under a hash of all that they are compiled from.

Numba's own cache looks at a kernel's file alone, though the machine code also holds the steps and
constants that the file imports.
"""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba.core import caching, config

_DISTRIBUTIONS = ("fscore-service", "llvmlite", "numba", "numpy")
_OPTIONS = ("BOUNDSCHECK", "OPT")
_ROOT = Path(__file__).parents[2]
_numba: Any = caching


class _Naming(_numba.CompileResultCacheImpl):  # type: ignore[misc]
    # The hash goes in the files' names. Numba renews an index before the code that it points to,
    # so under one name a second worker could load the old code in between.
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        fingerprint = _fingerprint(Path(self.locator._py_file))
        return f"{super().get_filename_base(fullname, abiflags)}-{fingerprint}"


class KernelCache(_numba.FunctionCache):  # type: ignore[misc]
    _impl_class = _Naming


def changed_since(function: Callable[..., Any], moment: float) -> bool:
    """Whether the sources on disk may not be those that ran, so that their hash would mislead."""
    try:
        sources = _sources(Path(function.__code__.co_filename))
        return any(source.stat().st_ctime > moment for source in sources)
    except OSError:
        return True


@cache
def _fingerprint(file: Path) -> str:
    digest = hashlib.sha256(_compiler().encode())
    for source in _sources(file):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _sources(file: Path) -> list[Path]:
    """The file, and what it imports from fscore at any remove."""
    sources, unread = set(), {file}
    while unread:
        sources.add(source := unread.pop())
        unread |= _imports(source) - sources
    return sorted(sources)


@cache
def _compiler() -> str:
    return repr([*map(version, _DISTRIBUTIONS), *(getattr(config, name) for name in _OPTIONS)])


@cache
def _imports(file: Path) -> set[Path]:
    """A kernel sees only its module's globals, so imports inside functions do not count."""
    package = ".".join(file.parent.parts[len(_ROOT.parts) :])
    names: list[str] = []
    for statement in ast.parse(file.read_bytes()).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in statement.names)]
    paths = [_ROOT.joinpath(*name.split(".")) for name in names if name.split(".")[0] == "fscore"]
    files = (file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py"))
    return set(filter(Path.is_file, files))
