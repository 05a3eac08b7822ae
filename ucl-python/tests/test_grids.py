"""Views with gaps, axes, vectors and the scatter-add, beside NumPy."""

import math
from typing import Any

import numpy as np
import pytest
from conftest import only_on

import ucl
from ucl import algo

GRID = np.random.default_rng(2).integers(-9, 9, (6, 7, 3)).astype(np.float32)


def test_algorithms_take_an_interior_and_kernels_refuse_it(program: ucl.Program) -> None:
    grid, expected = ucl.asarray(GRID), GRID.copy()
    inner = grid[1:-1, 1:-1]
    algo.Map("x", "x = 2 * x + i")(inner)
    expected[1:-1, 1:-1] = 2 * GRID[1:-1, 1:-1] + np.arange(60).reshape(4, 5, 3)
    assert np.array_equal(grid, expected) and algo.sum(inner) == expected[1:-1, 1:-1].sum()
    assert np.array_equal(inner[1:, 2], expected[2:-1, 3])
    assert np.array_equal(inner.copy(), expected[1:-1, 1:-1])
    with pytest.raises(ucl.ArgumentError, match="has gaps"):
        program.saxpy(1, inner, inner, 1, size=1)
    with pytest.raises(ucl.ArgumentError, match="has gaps"):
        algo.Map("x[], y", "y = x[i]")(inner, inner.copy())
    with pytest.raises(ucl.ArgumentError, match=r"shapes \(3, 7, 6\) and \(6, 7, 3\)"):
        algo.Map("x, y", "y = x")(GRID.T, grid)
    with pytest.raises(ucl.InvalidError, match="cannot be reshaped"):
        inner.reshape(-1)


def test_a_view_is_shared_with_its_strides(program: ucl.Program) -> None:
    only_on("host")
    view = ucl.asarray(GRID)[1:, 2:5]
    assert np.array_equal(np.from_dlpack(view), GRID[1:, 2:5])
    with pytest.raises(ucl.ArgumentError, match="has gaps"):
        program.saxpy(1, view, view, 1, size=1)


@pytest.mark.parametrize(("ours", "numpys"), [(algo.sum, np.sum), (algo.argmin, np.argmin)])
def test_each_axis_is_numpys(ours: Any, numpys: Any) -> None:
    inner = ucl.asarray(GRID)[:, 1:-1]
    for axis in (0, 1, -1):
        assert np.array_equal(ours(inner, axis), numpys(GRID[:, 1:-1], axis))
    with pytest.raises(ucl.ArgumentError, match="has no axis 3"):
        ours(inner, axis=3)
    with pytest.raises(ucl.ArgumentError, match=r"`out` has the shape \(3, 5\), not \(5, 3\)"):
        ours(inner, axis=0, out=ucl.zeros((3, 5), np.float32))


def test_vectors_are_summed_by_lane() -> None:
    squares = algo.Reduce("float3 v", "v * v", dtype=(np.float32, 3))
    assert np.array_equal(squares(GRID), (GRID**2).sum((0, 1)))
    assert np.array_equal(squares(GRID, axis=-1), (GRID**2).sum(1))
    peaks = ucl.zeros(GRID.shape, np.float32)
    algo.Scan("float3 v, float3 peak", "v", "max").inclusive(GRID, peaks)
    assert np.array_equal(peaks.reshape(-1, 3), np.maximum.accumulate(GRID.reshape(-1, 3)))
    kept = np.asarray(algo.Compact("float3 v", "v.x > 0")(GRID))
    assert np.array_equal(kept, GRID[GRID[..., 0] > 0])
    waves = (GRID + 2j * GRID).astype(np.complex64)
    assert algo.sum(waves) == waves.sum()
    with pytest.raises(ucl.ArgumentError, match="no order"):
        algo.max(waves)


def test_scattered_terms_are_added_exactly() -> None:
    random = np.random.default_rng(3)
    terms, cells = random.uniform(-1, 1, 5000), random.integers(0, 6, 5000)
    expected = np.reshape([math.fsum(terms[cells == cell]) for cell in range(6)], (2, 3))
    grid = ucl.zeros((2, 4))
    algo.scatter_add(terms, cells, grid[:, 1:])
    assert np.array_equal(grid[:, 1:], expected)
    deposit = ucl.Program("""#include <ucl/scatter.h>
        kernel void deposit(global ucl_accumulator *sums, global const long *at, global const double *x) {
            ucl_scatter_add_double(sums, at[get_global_id(0)], x[get_global_id(0)]);
        }""").deposit
    sums = algo.Accumulator((2, 3), 1.0)
    deposit(sums, cells, terms, size=5000)
    assert np.array_equal(sums.take(), expected)
    deposit(sums, [0], [2.0], size=1)
    failed = sums.take()
    with pytest.raises(OverflowError, match="beyond the limit"):
        sums.device.finish()
    with pytest.raises(OverflowError):
        failed.numpy()
