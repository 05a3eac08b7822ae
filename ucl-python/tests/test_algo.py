"""The algorithms, beside NumPy's."""

import pickle
from typing import Any

import numpy as np
import pytest

import ucl
from ucl import algo

VALUES = np.random.default_rng(1).integers(-9, 9, (50, 401))


@pytest.mark.parametrize(
    ("ours", "numpys", "dtype"),
    [
        (algo.sum, np.sum, "i4"),
        (algo.min, np.min, "f4"),
        (algo.max, np.max, "i1"),
        (algo.argmin, np.argmin, "i8"),
        (algo.argmax, np.argmax, "f4"),
        (algo.norm, np.linalg.norm, "f4"),
        (lambda x: algo.dot(x, x), lambda x: np.vdot(x, x), "i4"),
        (algo.inclusive_sum, lambda x: np.cumsum(x).reshape(x.shape), "i4"),
        (algo.exclusive_sum, lambda x: np.cumsum(x).reshape(x.shape) - x, "f4"),
        (algo.sum, np.sum, "?"),
        (algo.inclusive_sum, lambda x: np.cumsum(x).reshape(x.shape), "?"),
        (lambda x: algo.compact(x, VALUES > 5), lambda x: x[x > 5], "c8"),
    ],
)
def test_a_built_in_gives_numpys_result(ours: Any, numpys: Any, dtype: str) -> None:
    values = VALUES.astype(dtype)
    for given in (values, ucl.asarray(values)):
        np.testing.assert_allclose(ours(given), numpys(values), rtol=1e-6)


def test_a_sum_that_does_not_fit_is_an_error() -> None:
    x = ucl.asarray([200, 100], np.uint8)
    with pytest.raises(OverflowError, match="does not fit `uint8`.*wrapping=True"):
        algo.sum(x)
    assert algo.sum(x, wrapping=True) == 44
    with pytest.raises(ucl.ArgumentError, match="not `uint8`"):
        algo.norm(x)


def test_a_running_sum_works_in_place() -> None:
    x = np.array([1, 2, 3], np.int32)
    assert algo.inclusive_sum(x, out=x) is x and x.tolist() == [1, 3, 6]


def test_a_map_writes_what_it_names() -> None:
    x, y, z = np.array([0, 1], np.int32), np.zeros(2, np.float32), ucl.zeros(2, np.float32)
    code = "y = twice(table[x]) + sizeof(a); z = n * i"
    helpers = "float twice(float v) { return FACTOR * v; }"
    both = algo.Map(
        "y, z, x, table[], a, unsigned short n",
        code,
        writes="y, z",
        helpers=helpers,
        defines={"FACTOR": 2},
    )
    pickle.loads(pickle.dumps(both))(y, z, x, np.array([5, 7], np.float32), 0.5, 3)
    assert (y.tolist(), z.numpy().tolist()) == ([14, 18], [0, 3])
    with pytest.raises(ucl.ArgumentError, match="`n` is `unsigned short`.*cannot hold 70000"):
        both(y, z, x, y.copy(), 0.5, 70000)
    with pytest.raises(ucl.ArgumentError, match="`y` is written, and overlaps `x`"):
        algo.Map("x, y", "y = x")(z, z)


def test_a_reduction_takes_any_operator_and_type() -> None:
    x = ucl.asarray([1, 2, 3, 4], np.float32)
    assert algo.Reduce("m, v", "m * v * v / 2")(4.0, x) == 60
    assert algo.Reduce("x", "x", algo.Operator("a, b", "a * b", "1"))(x) == 24
    assert algo.Reduce("x", "fabs(x - 2.9f)", "argmin")(x) == 2
    with pytest.raises(ucl.ArgumentError, match="give a `dtype`"):
        algo.Reduce("n", "n / 2.0f")(np.array([1]))
    add = algo.Operator("a, b", "a + b", "(float2)(0)")
    assert algo.Reduce("float2 v", "v", add, ("f4", 2))(x.reshape(2, 2)).tolist() == [4, 6]

    span = np.dtype([("low", "f4"), ("high", "f4")])
    join = algo.Operator(
        "Span a, Span b", "(Span){min(a.low, b.low), max(a.high, b.high)}", "(Span){9, 0}"
    )
    helpers = "typedef struct { float low, high; } Span;"
    assert algo.Reduce("x", "(Span){x, x}", join, span, helpers=helpers)(x).item() == (1, 4)


def test_scans_and_compactions_run_expressions() -> None:
    x, peak = ucl.asarray([1, -5, 2, 7], np.int32), np.zeros(4, np.int32)
    algo.Scan("x, peak", "abs(x)", "max").inclusive(x, peak)
    assert peak.tolist() == [1, 5, 5, 7]
    pairs = algo.Compact("int2 v", "v.y > 0")(x.reshape(2, 2))
    assert np.array(pairs).tolist() == [[2, 7]]
    above = algo.Compact("x, low", "x > low", keeping="i")
    assert np.array(above(x, 1)).tolist() == [2, 3]
    with pytest.raises(ucl.OverflowError, match="truncating=True"):
        above(x, 0, out=ucl.zeros(1, np.int64))
    ucl.default_device().finish()


def test_what_numpy_would_read_otherwise_is_refused() -> None:
    z = np.array([1 + 2j], np.complex64)
    with pytest.raises(ucl.ArgumentError, match="`z` is complex.*float2"):
        algo.Map("z", "z *= z")(z)
    algo.Map("float2 z", "z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y)")(z)
    assert z[0] == -3 + 4j
    for mask in ([True, False], np.array([True, False])):
        with pytest.raises(ucl.ArgumentError, match="use `compact`"):
            algo.gather(np.arange(2), mask)
        with pytest.raises(ucl.ArgumentError, match="use `compact`"):
            algo.scatter_add(np.ones(2), mask, np.zeros(2))
    with pytest.raises(TypeError, match="has no `==`"):
        assert ucl.zeros(1) == 0


def test_small_weights_still_count_in_a_full_bin() -> None:
    if not ucl.default_device().info.fp64:
        pytest.skip("it has no `double`")
    weights = np.array([2**24, *[1] * 99], np.float32)
    assert algo.bincount(np.zeros(100, np.int8), weights=weights)[0] == 2**24 + 99
