"""The base of every record that users send or receive, and how a caller's fields become one."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from fscore.errors import InputError

Value = Annotated[str, Field(max_length=1000)] | bool | int | float
"""A cell, as a spec names it."""

_MAX_LISTED_FAULTS = 5


class Record(BaseModel):
    """Immutable, closed to unknown fields, and documented by its attribute docstrings."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    def updated(self, **fields: Any) -> Self:
        """A copy with these fields replaced. They are not validated."""
        return self.model_copy(update=fields)


def parse[M: BaseModel](model_class: type[M], fields: Mapping[str, Any]) -> M:
    """The record with these fields, or an `InputError` that names the wrong ones."""
    try:
        return model_class.model_validate(fields)
    except ValidationError as error:
        faults = (_describe(fault, model_class) for fault in error.errors()[:_MAX_LISTED_FAULTS])
        raise InputError("invalid_request", " ".join(faults)) from None


def _describe(fault: ErrorDetails, model_class: type[BaseModel]) -> str:
    place = ".".join(map(str, fault["loc"]))
    message = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if fault["type"] == "extra_forbidden":
        near = get_close_matches(place, model_class.model_fields, n=1)
        message = "there is no such field." + (f" Did you mean `{near[0]}`?" if near else "")
    return f"{place}: {message}" if place else message
