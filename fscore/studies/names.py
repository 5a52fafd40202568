"""Name a study's tables after their files, which need not all have different names."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any


def named(entries: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A study's entries, each with a `name`. The default is that of the file in its `data`."""
    defaults = [
        Path(data).stem if isinstance(data := entry.get("data"), str | PathLike) else f"table {n}"
        for n, entry in enumerate(entries, 1)
    ]
    names = dataset_names([entry.get("name") for entry in entries], defaults)
    return [{**entry, "name": name} for entry, name in zip(entries, names, strict=True)]


def dataset_names(given: Sequence[str | None], defaults: Sequence[str]) -> list[str]:
    """A name that was given stays as it is. A default that is taken becomes `patients (2)`."""
    taken, names = {name for name in given if isinstance(name, str)}, []
    for name, default in zip(given, defaults, strict=True):
        if name is None:
            numbered = chain([default], (f"{default} ({number})" for number in count(2)))
            taken.add(name := next(each for each in numbered if each not in taken))
        names.append(name)
    return names
