"""Each vector primitive against NumPy. Three kernels run them all, so little is compiled."""

import numpy as np
import pytest

from fscore.compiled import lanes
from fscore.compiled.kernel import kernel
from fscore.compiled.lanes import DOUBLES, LANES, load, store

pytestmark = pytest.mark.slow

ON_EITHER = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "scalar operand": lambda a, b: a - 3,
    "min": np.minimum,
    "max": np.maximum,
    "zeros_like": lambda a, b: np.zeros_like(a),
    "where_equal": lambda a, b: np.where(a == b, a + a, b),
    "where_equal with scalars": lambda a, b: np.where(a == 7, -1, b),
    "total": lambda a, b: a.sum(),
    "largest": lambda a, b: a.max(),
    "registers": lambda a, b: a,
}


@kernel
def on_either(pair, out, square):
    a, b = load(pair, 0), load(pair, 1)
    tile = lanes.registers(a)
    store(out, 0, a + b)
    store(out, 1, a - b)
    store(out, 2, a * b)
    store(out, 3, a - 3)
    store(out, 4, min(a, b))
    store(out, 5, max(a, b))
    store(out, 6, lanes.zeros_like(pair))
    store(out, 7, lanes.where_equal(a, b, a + a, b))
    store(out, 8, lanes.where_equal(a, 7, -1, b))
    store(out, 9, lanes.total(a))
    store(out, 10, lanes.largest(a))
    store(out, 11, tile[LANES - 1])
    for row in range(LANES):
        tile[row] = load(square, (0, row))
    lanes.transpose(tile)
    for row in range(LANES):
        store(square, (1, row), tile[row])


def halves(ints):
    return np.atleast_1d(ints).view(np.int16).reshape(-1, 2).astype(int)


TO_INTS = {
    "and": lambda i, j, x, y: i & j,
    "or": lambda i, j, x, y: i | j,
    "shift": lambda i, j, x, y: i << 3,
    "to_ints": lambda i, j, x, y: x.astype(np.int32),
    "to_ints of integers": lambda i, j, x, y: i,
    "to_bits": lambda i, j, x, y: x.view(np.int32),
    "running_sum": lambda i, j, x, y: i.cumsum(dtype=np.int32),
    "squared_gap of pairs": lambda i, j, x, y: ((halves(i) - halves(j[0])) ** 2).sum(axis=1),
    "evens": lambda i, j, x, y: np.r_[i, j][::2],
    "odds": lambda i, j, x, y: np.r_[i, j][1::2],
}
TO_FLOATS = {
    "divide": lambda i, j, x, y: x / y,
    "to_floats": lambda i, j, x, y: i.astype(np.float32),
    "from_bits": lambda i, j, x, y: i.view(np.float32),
    "squared_gap": lambda i, j, x, y: (x - y[0]) ** 2,
}


@kernel
def on_one_type(ints, floats, to_ints, to_floats, powers):
    i, j, x, y = load(ints, 0), load(ints, 1), load(floats, 0), load(floats, 1)
    store(to_ints, 0, i & j)
    store(to_ints, 1, i | j)
    store(to_ints, 2, i << 3)
    store(to_ints, 3, lanes.to_ints(x))
    store(to_ints, 4, lanes.to_ints(i))
    store(to_ints, 5, lanes.to_bits(x))
    store(to_ints, 6, lanes.running_sum(i))
    store(to_ints, 7, lanes.squared_gap(i, ints[1, 0]))
    store(to_ints, 8, lanes.evens(i, j))
    store(to_ints, 9, lanes.odds(i, j))
    store(to_floats, 0, x / y)
    store(to_floats, 1, lanes.to_floats(i))
    store(to_floats, 2, lanes.from_bits(i))
    store(to_floats, 3, lanes.squared_gap(x, floats[1, 0]))
    for row in range(len(powers)):
        store(powers, row, lanes.exp(load(powers, row)))


def run_on_one_type(seed, powers=()):
    rng = np.random.default_rng(seed)
    ints = rng.integers(-8000, 8000, (2, 2 * LANES), np.int16).view(np.int32)
    floats = 100 * rng.standard_normal((2, LANES), np.float32)
    to_ints = np.empty((len(TO_INTS), LANES), np.int32)
    to_floats = np.empty((len(TO_FLOATS), LANES), np.float32)
    powers = np.array(powers, np.float32).reshape(-1, LANES)
    on_one_type(ints, floats, to_ints, to_floats, powers)
    found = dict(zip(TO_INTS | TO_FLOATS, [*to_ints, *to_floats], strict=True))
    return (*ints, *floats), found, powers.ravel()


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_primitives_of_both_types_agree_with_numpy(dtype):
    rng = np.random.default_rng(0)
    for _ in range(50):
        pair = rng.integers(-9, 9, (2, LANES)).astype(dtype)
        square = rng.integers(-999, 999, (2, LANES, LANES)).astype(dtype)
        out = np.ones((len(ON_EITHER), LANES), dtype)
        on_either(pair, out, square)
        for (name, twin), found in zip(ON_EITHER.items(), out, strict=True):
            np.testing.assert_array_equal(found, twin(*pair), err_msg=name)
        np.testing.assert_array_equal(square[1], square[0].T)


@pytest.mark.parametrize("name", TO_INTS | TO_FLOATS)
def test_primitives_of_one_type_agree_with_numpy(name):
    for seed in range(20):
        operands, found, _ = run_on_one_type(seed)
        np.testing.assert_array_equal(found[name], (TO_INTS | TO_FLOATS)[name](*operands))


@kernel
def on_doubles(rows):
    a, b = load(rows, 0), load(rows, 1)
    store(rows, 2, max(a * b, 0.1) / b + lanes.total(a))


def test_doubles_keep_their_precision():
    rows = np.random.default_rng(0).random((3, DOUBLES))
    on_doubles(rows)
    a, b, found = rows
    np.testing.assert_allclose(found, np.maximum(a * b, 0.1) / b + a.sum(), rtol=1e-14)


def test_exp_is_close_and_never_vanishes():
    powers = np.linspace(-40, 0, 500 * LANES, dtype=np.float32)
    *_, found = run_on_one_type(0, powers)
    np.testing.assert_allclose(found, np.exp(powers.clip(-30)), rtol=6e-6)


def test_by_column_lays_rows_out_in_aligned_vectors():
    rng = np.random.default_rng(0)
    x, rows = rng.standard_normal((50, 3), np.float32), rng.integers(50, size=2 * LANES)
    table = lanes.by_column(x, rows)
    np.testing.assert_array_equal(table, x[rows].T.reshape(3, 2, LANES))
    rooms = [lanes.aligned(size) for size in range(1, 40)]
    assert [(len(room), room.ctypes.data % 64) for room in rooms] == [(n, 0) for n in range(1, 40)]
