"""From the keyword arguments of a Python caller to the fields of a spec and of read options."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from fscore.schema import parse
from fscore.tables.profile import ReadOptions

_NAMING = {"target", "time", "group", "site", "column"}
_NAMING |= {"include", "exclude", "require", "subgroups", "compare"}


def name_columns(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields with integer labels as names: a DataFrame's column 3 is the table's `"3"`."""

    def name(given: Any) -> Any:
        if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
            return list(map(name, given))
        return str(given) if isinstance(given, Integral) and not isinstance(given, bool) else given

    def field(key: str, given: Any) -> Any:
        if isinstance(given, Mapping):
            named = {
                name(inner) if isinstance(inner, Integral) else inner: value
                for inner, value in given.items()
            }
            return name_columns(named) if key == "holdout" else named
        return name(given) if key in _NAMING else given

    return {key: field(key, given) for key, given in fields.items()}


def split_options(fields: Mapping[str, Any]) -> tuple[ReadOptions, dict[str, Any]]:
    """The read options among the fields, and the other fields."""
    rest = dict(fields)
    options = {name: rest.pop(name) for name in ReadOptions.model_fields if name in rest}
    return parse(ReadOptions, options), rest
