"""Read a service's answers, without the fields that a later release has added."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from fscore.schema import Record
from fscore.studies.contenders import ALL_FEATURES, Contender


def read_known_fields[M: Record](model: type[M], document: bytes | str) -> M:
    """Pydantic's own `extra="ignore"` would also drop the parameters of a study's algorithms."""
    while True:
        try:
            return model.model_validate_json(document)
        except ValidationError as error:
            unknown = list(_unknown_fields(error.errors()))
            if not unknown:
                raise
            tree = from_json(document)
            if not sum(_remove(tree, path) for path in unknown):
                raise
            document = to_json(tree)


def _unknown_fields(faults: list[ErrorDetails]) -> Iterator[Sequence[int | str]]:
    # The wrong member of a union lacks fields, and calls those of the right one unknown.
    misfits = {fault["loc"][:-1] for fault in faults if fault["type"] == "missing"}
    for fault in faults:
        path, given = fault["loc"], fault["input"]
        if any(path[:end] in misfits for end in range(len(path))):
            continue
        if fault["type"] == "extra_forbidden":
            yield path
        elif isinstance(given, dict) and given.get("name") == ALL_FEATURES:  # it has no parameters
            yield from ((*path, name) for name in given.keys() - Contender.model_fields.keys())


def _remove(tree: Any, path: Sequence[int | str]) -> bool:
    """A path also names the members of unions on its way, which are not in the document."""
    for step in path[:-1]:
        if isinstance(step, int) or step in tree:
            tree = tree[step]
    if found := isinstance(tree, dict) and path[-1] in tree:
        del tree[path[-1]]
    return found
