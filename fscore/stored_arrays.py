"""NumPy arrays as fields of a record: short ones as JSON lists, and long ones packed."""

from base64 import b64decode, b64encode
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from fscore.arrays import Floats, Ints

LARGEST_NUMBER = 1e101
"""Beyond any cell, and small enough that a product of two is finite."""


def _checked(array: Any, dtype: str, dimensions: int) -> Any:
    if array.ndim != dimensions or (array.size and array.dtype.kind not in f"i{dtype[1]}"):
        raise ValueError(f"expected an array of {np.dtype(dtype)} with {dimensions} dimensions")
    if not float(np.abs(array).max(initial=0)) <= LARGEST_NUMBER:
        raise ValueError("a number is too large, or is not a number")
    return np.asarray(array, dtype, order="C")


def _from_list(dtype: str, dimensions: int, given: Any) -> Any:
    # NumPy would follow lists to any depth, but stops with a ValueError at 64.
    return _checked(np.asarray(given), dtype, dimensions)


def _unpack(dtype: str, dimensions: int, given: Any) -> Any:
    if isinstance(given, np.ndarray):
        return _checked(given, dtype, dimensions)
    match given:
        case {"dtype": str(stated), "shape": [*shape], "base64": str(text)} if stated == dtype:
            if all(type(size) is int and 0 <= size < 2**31 for size in shape):
                flat = np.frombuffer(b64decode(text, validate=True), dtype)
                return _checked(flat.reshape(shape), dtype, dimensions)
    raise ValueError(f"expected `dtype` {dtype}, `shape` and `base64`")


def _pack(array: Any) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": array.shape, "base64": b64encode(array).decode()}


def _reads(reader: Any, dtype: str, dimensions: int) -> PlainValidator:
    return PlainValidator(partial(reader, dtype, dimensions))


_LISTED = PlainSerializer(lambda array: array.tolist())
_PACKED = PlainSerializer(_pack)
_LIST, _OBJECT = WithJsonSchema({"type": "array"}), WithJsonSchema({"type": "object"})

Vector = Annotated[Floats, _reads(_from_list, "<f8", 1), _LISTED, _LIST]
Matrix = Annotated[Floats, _reads(_from_list, "<f8", 2), _LISTED, _LIST]
Indices = Annotated[Ints, _reads(_from_list, "<i8", 1), _LISTED, _LIST]
PackedMatrix = Annotated[Floats, _reads(_unpack, "<f8", 2), _PACKED, _OBJECT]
PackedSingleVector = Annotated[Floats, _reads(_unpack, "<f4", 1), _PACKED, _OBJECT]
PackedSingleMatrix = Annotated[Floats, _reads(_unpack, "<f4", 2), _PACKED, _OBJECT]
PackedIndices = Annotated[Ints, _reads(_unpack, "<i4", 1), _PACKED, _OBJECT]


def require(condition: object, fault: str) -> None:
    """For a validator: refuse a record whose parts do not fit each other."""
    if not condition:
        raise ValueError(fault)


def within(indices: Ints, count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())
