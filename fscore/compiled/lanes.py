"""A SIMD vector of numbers, as a type that kernels can compute with.

Numba's own vectoriser cannot keep a tile of sums in registers. These operations are plain LLVM
vector instructions, with none that is particular to a CPU, so they compile anywhere.

A vector holds `LANES` int32, `LANES` float32 or `DOUBLES` float64, and exists only inside a kernel.
It takes `+ - * min max`; floats also take `/`, and integers `& | <<`. The right operand is a vector
of the same type or a scalar.

Each primitive is a Numba intrinsic. Its outer function gets the types of the arguments and returns
the signature, and its `lower` writes the LLVM instructions. That rests on Numba's and llvmlite's
internals, so `pyproject.toml` bounds their versions. Run `tests/compiled/` before raising a bound.
"""
# mypy: allow-untyped-calls

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

from fscore.arrays import Floats, Ints
from fscore.compiled.kernel import inlined, kernel

_FORCED = config.CPU_FEATURES  # type: ignore[attr-defined]
LANES = 16 if "+avx512bw" in (get_host_cpu_features() if _FORCED is None else _FORCED) else 8
"""Numbers in a vector, chosen so that as many vectors fit in the registers."""
DOUBLES = LANES // 2


class _Vector(types.Type):
    """The type that Numba infers for a vector."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, LANES * 32 // dtype.bitwidth
        super().__init__(f"{dtype}x{self.count}")


@extending.register_model(_Vector)
class _Model(extending.models.PrimitiveModel):
    """How LLVM holds a vector: as one value, which can stay in a register."""

    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


_INTS, _FLOATS = _Vector(types.int32), _Vector(types.float32)
_intrinsic: Callable[[Any], Any] = extending.intrinsic


def _of(bits: int, count: int) -> Any:
    """LLVM's type for `count` integers of this width."""
    return ir.VectorType(ir.IntType(bits), count)


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    """`np.concatenate([first, second])[picks]`."""
    return builder.shuffle_vector(first, second, _of(32, len(picks))(picks))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: _Vector) -> Any:
    """A scalar copied to every lane; a vector as it is."""
    if given == vector:
        return value
    scalar = context.cast(builder, value, given, vector.dtype)
    one = builder.insert_element(context.get_value_type(vector)(None), scalar, cgutils.int32_t(0))
    return _shuffle(builder, one, one, [0] * vector.count)


def _define(function: Any, emit: Callable[..., Any]) -> None:
    """Give a Python operator its meaning on vectors."""

    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, _Vector) and (right == left or isinstance(right, types.Number))
        return left if fits else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, given = signature.args
        right = _spread(context, builder, args[1], given, vector)
        return emit(builder, vector, args[0], right)

    extending.type_callable(function)(lambda context: typer)
    extending.lower_builtin(function, _Vector, types.Any)(lower)


def _instruction(on_ints: str, on_floats: str = "") -> Callable[..., Any]:
    """An operator that is one instruction. A product and a sum of floats may be fused."""

    def emit(builder: Any, vector: _Vector, left: Any, right: Any) -> Any:
        if vector == _INTS:
            return getattr(builder, on_ints)(left, right)
        return getattr(builder, on_floats)(left, right, flags=["contract"])

    return emit


def _compare(builder: Any, vector: _Vector, relation: str, left: Any, right: Any) -> Any:
    return (builder.icmp_signed if vector == _INTS else builder.fcmp_ordered)(relation, left, right)


def _extreme(relation: str) -> Callable[..., Any]:
    """`np.minimum` or `np.maximum`, except that a NaN on either side gives the right operand."""
    return lambda builder, vector, left, right: builder.select(
        _compare(builder, vector, relation, left, right), left, right
    )


_define(operator.add, _instruction("add", "fadd"))
_define(operator.sub, _instruction("sub", "fsub"))
_define(operator.mul, _instruction("mul", "fmul"))
_define(operator.truediv, _instruction("", "fdiv"))
_define(operator.and_, _instruction("and_"))
_define(operator.or_, _instruction("or_"))
_define(operator.lshift, _instruction("shl"))
_define(min, _extreme("<"))
_define(max, _extreme(">"))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A pointer to the vector at `array[index]`. Nothing checks the bounds."""
    array, index = signature.args[:2]
    several = isinstance(index, types.BaseTuple)
    given = cgutils.unpack_tuple(builder, args[1]) if several else [args[1]]
    data = context.make_array(array)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, array, data, [*given, cgutils.intp_t(0)])
    return builder.bitcast(first, context.get_value_type(_Vector(array.dtype)).as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, where the array's last axis is one vector of adjacent numbers."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _Vector(array.dtype)(array, index), lower


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, for a vector or a scalar."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _spread(context, builder, args[2], value, _Vector(array.dtype))
        builder.store(vector, _address(context, builder, signature, args), align=4)

    return types.void(array, index, value), lower


@_intrinsic
def zeros_like(_: Any, given: Any) -> Any:
    """A vector of zeros, with the element type of an array or a vector."""
    vector = _Vector(given.dtype)
    return vector(given), lambda context, *_: context.get_constant_null(vector)


@_intrinsic
def registers(_: Any, fill: Any) -> Any:
    """A square tile: `LANES` copies of a vector. Loops over `range(LANES)` keep it in registers."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tile = cgutils.alloca_once(builder, args[0].type, size=LANES)
        for row in range(LANES):
            builder.store(args[0], cgutils.gep(builder, tile, row))
        return tile

    return types.CPointer(fill)(fill), lower


@_intrinsic
def transpose(_: Any, tile: Any) -> Any:
    """Transpose a tile in place, by log2(LANES) perfect shuffles."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = [cgutils.gep(builder, args[0], row) for row in range(LANES)]
        rows, half = [builder.load(place) for place in places], LANES // 2
        riffle = [lane // 2 + lane % 2 * LANES for lane in range(2 * LANES)]
        for _ in range(half.bit_length()):
            rows = [
                _shuffle(builder, rows[row], rows[row + half], picks)
                for row in range(half)
                for picks in (riffle[:LANES], riffle[LANES:])
            ]
        for vector, place in zip(rows, places, strict=True):
            builder.store(vector, place)

    return types.void(tile), lower


def _conversion(target: _Vector, instruction: str) -> Any:
    """A primitive that turns a vector into the target type, or leaves it if it has that type."""

    def convert(_: Any, vector: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            emit = getattr(builder, instruction)
            return args[0] if vector == target else emit(args[0], context.get_value_type(target))

        return target(vector), lower

    return _intrinsic(convert)


to_floats = _conversion(_FLOATS, "sitofp")
"""`vector.astype(np.float32)`."""
to_ints = _conversion(_INTS, "fptosi")
"""`vector.astype(np.int32)`, which rounds towards zero."""
to_bits = _conversion(_INTS, "bitcast")
"""`vector.view(np.int32)`. Floats that are not negative keep their order."""
from_bits = _conversion(_FLOATS, "bitcast")
"""`vector.view(np.float32)`."""


@_intrinsic
def where_equal(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left == right, then, otherwise)`. The middle two may be scalars."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = _spread(context, builder, args[1], right, left)
        chosen = _spread(context, builder, args[2], then, otherwise)
        return builder.select(_compare(builder, left, "==", args[0], other), chosen, args[3])

    return otherwise(left, right, then, otherwise), lower


@_intrinsic
def squared_gap(_: Any, vector: Any, scalar: Any) -> Any:
    """`(vector - scalar) ** 2`. An integer is a pair of 16-bit numbers, whose squares are added."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = args[0], _spread(context, builder, args[1], scalar, vector)
        if vector == _FLOATS:
            gap = builder.fsub(*pair)
            return builder.fmul(gap, gap, flags=["contract"])
        # x86 has one instruction, pmaddwd, for this pattern of widening, squaring and adding.
        gap = builder.sub(*(builder.bitcast(side, _of(16, 2 * LANES)) for side in pair))
        gap = builder.sext(gap, _of(32, 2 * LANES))
        squares, lanes = builder.mul(gap, gap), list(range(2 * LANES))
        return builder.add(*(_shuffle(builder, squares, squares, lanes[odd::2]) for odd in (0, 1)))

    return vector(vector, scalar), lower


@_intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    """`np.cumsum` of an integer vector: it adds itself, shifted by 1, 2, 4 and more lanes."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for shift in (2**power for power in range(LANES.bit_length() - 1)):
            picks = list(range(LANES - shift, 2 * LANES - shift))
            sums = builder.add(sums, _shuffle(builder, sums.type(None), sums, picks))
        return sums

    return _INTS(vector), lower


def _alternate(first: int) -> Any:
    """A primitive that takes every second number of two vectors."""

    def take(_: Any, low: Any, high: Any) -> Any:
        picks = list(range(first, 2 * low.count, 2))
        return low(low, high), lambda _, builder, __, args: _shuffle(
            builder, args[0], args[1], picks
        )

    return _intrinsic(take)


evens, odds = _alternate(0), _alternate(1)
"""`np.concatenate([low, high])[0::2]`, and `[1::2]`."""


def _reduction(instruction: Callable[..., Any]) -> Any:
    """A primitive that folds a vector in half until one number is left."""

    def reduce(_: Any, vector: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            folded, count = args[0], vector.count
            for power in reversed(range(count.bit_length() - 1)):
                other = _shuffle(builder, folded, folded, [i ^ 1 << power for i in range(count)])
                folded = instruction(builder, vector, folded, other)
            return builder.extract_element(folded, cgutils.int32_t(0))

        return vector.dtype(vector), lower

    return _intrinsic(reduce)


total = _reduction(_instruction("add", "fadd"))
"""`vector.sum()`."""
largest = _reduction(_extreme(">"))
"""`vector.max()`."""


@inlined
def exp(vector: Any) -> Any:
    """`np.exp` of floats up to 0, to about 3e-6. The result is never below 1e-13, or subnormal."""
    # exp(x) = 2**whole * exp(rest): a series for the rest, and `whole` put in a float's exponent.
    power = max(vector, -30.0) * 1.44269504
    whole = to_ints(power - 0.5)
    rest = (power - to_floats(whole)) * 0.69314718
    series = ((((rest * (1 / 120) + 1 / 24) * rest + 1 / 6) * rest + 0.5) * rest + 1.0) * rest + 1.0
    return series * from_bits(whole + 127 << 23)


@kernel
def aligned(size: int) -> Any:
    """Room for `size` float32 numbers, placed so that no vector straddles two cache lines."""
    room = np.empty(size + 16, np.float32)
    skip = -np.int64(room.ctypes.data) % 64 // 4
    return room[skip : skip + size]


@kernel
def by_column(x: Floats, rows: Ints) -> Any:
    """`x[rows]` as (column, tile, lane). The number of rows is a multiple of `LANES`."""
    table = aligned(x.shape[1] * len(rows)).reshape(x.shape[1], len(rows) // LANES, LANES)
    for tile in range(table.shape[1]):
        for column in range(len(table)):
            for lane in range(LANES):
                table[column, tile, lane] = x[rows[tile * LANES + lane], column]
    return table
