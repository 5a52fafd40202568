"""The files that commands read and write."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from fscore.errors import InputError

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, writable=True, path_type=Path)


def check_outputs(outputs: Mapping[str, Path | None], inputs: Sequence[Path | None]) -> None:
    """Before the work starts, refuse a path that cannot be written or would lose a file."""
    taken = [path for path in inputs if path and path.exists()]
    for name, path in outputs.items():
        if path is None:
            continue
        if any(_same(path, other) for other in taken):
            raise InputError("output", f"--{name}: {path} is already in use. Name another file.")
        if not (path.exists() or os.access(path.parent, os.W_OK)):
            raise InputError("output", f"--{name}: {path.parent} is not a folder you can write in.")
        taken.append(path)


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
