"""The Fourier transforms, beside NumPy's."""

from typing import Any

import numpy as np
import pytest
from conftest import only_on

import ucl

KINDS = ["fft", "ifft", "rfft", "irfft"]
SHAPES = [
    (1,),
    (2,),
    (7,),
    (60,),
    (97,),
    (4096,),
    (30_030,),
    (6, 9),
    (17, 32),
    (3, 5, 4),
    (8, 1, 19),
]


def noise(shape: tuple[int, ...], dtype: str) -> Any:
    real, imaginary = np.random.default_rng(1).normal(size=(2, *shape))
    return (real + 1j * imaginary if dtype[0] == "c" else real).astype(dtype)


def agrees(name: str, x: Any, *args: Any, method: str = "best", **more: Any) -> None:
    found = getattr(ucl.fft, name)(x, *args, method=method, **more).numpy()
    wide = x.astype(complex if x.dtype.kind == "c" else float)
    expected = getattr(np.fft, name)(wide, *args, **more)
    assert found.shape == expected.shape and found.dtype.kind == expected.dtype.kind
    precision = np.finfo(np.float32 if x.dtype.char in "efF" else float)
    assert np.finfo(found.dtype) == precision
    assert np.linalg.norm(found - expected) <= 16 * precision.eps * np.linalg.norm(expected)


@pytest.mark.parametrize("method", ["best", "portable"])
@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize("kind", KINDS)
def test_batches_of_any_length_agree(kind: str, size: int, method: str) -> None:
    for shape in SHAPES:
        given = (*shape[:-1], shape[-1] // 2 + 1) if kind == "irfft" else shape
        x = noise((3, *given), f"f{size}" if kind == "rfft" else f"c{2 * size}")
        before = x.copy()
        agrees(f"{kind}n", x, shape, range(-len(shape), 0), method=method)
        assert np.array_equal(x, before)


@pytest.mark.parametrize("kind", KINDS)
def test_arguments_mean_what_they_do_in_numpy(kind: str) -> None:
    x = noise((4, 6, 5), "f8" if kind == "rfft" else "c16")
    for norm in (None, "backward", "ortho", "forward"):
        agrees(kind, x, norm=norm)
    for n, axis in [(3, -1), (9, 2), (None, 0), (7, 1)]:
        agrees(kind, x, n, axis)
    agrees(f"{kind}2", x)
    agrees(f"{kind}n", x)
    agrees(f"{kind}n", x, (8, 3), (2, 0))


@pytest.mark.parametrize("dtype", ["f2", "i4"])
def test_other_numbers_are_converted(dtype: str) -> None:
    agrees("fft", np.arange(12).astype(dtype))


def test_graph_works_in_place_and_along_any_axis() -> None:
    x, graph = noise((6, 4), "c16"), ucl.Graph()
    array = ucl.asarray(x)
    assert ucl.fft.fft(array, out=array, queue=graph) is array
    ucl.fft.ifft(array, axis=0, out=array, queue=graph)
    for _ in range(2):
        graph.replay()
        x = np.fft.ifft(np.fft.fft(x), axis=0)
        assert np.allclose(array.numpy(), x, rtol=0, atol=1e-13)


def test_numpys_array_takes_the_result() -> None:
    out = np.zeros(3, complex)
    assert ucl.fft.rfft([1, 2, 3, 4], norm="unscaled", out=out) is out
    assert np.allclose(out, [10, -2 + 2j, -2])


def test_plan_tells_its_method() -> None:
    only_on("host")
    assert ucl.fft.plan((4, 6), np.float32) == "rustfft"
    assert ucl.fft.plan(8, method="portable") == "portable kernel"


def test_misuse_is_refused() -> None:
    x = ucl.zeros((2, 2, 2, 2), complex)
    for words, call in {
        "1 to 3 lengths": lambda: ucl.fft.fftn(x),
        "has not the axes": lambda: ucl.fft.fft(x, axis=4),
        "different axes": lambda: ucl.fft.fft2(x, axes=(1, -3)),
        "not all positive": lambda: ucl.fft.fft(x, 0),
        "has to have the shape": lambda: ucl.fft.irfft(x, out=x),
        "cannot take an array of `complex128`": lambda: ucl.fft.rfft(x),
    }.items():
        with pytest.raises(ucl.Error, match=words):
            call()  # type: ignore[no-untyped-call]
    with pytest.raises(ValueError, match="'ortho'"):
        ucl.fft.fft(x, norm="unitary")


def test_the_interior_of_a_grid_is_transformed_along_any_axis() -> None:
    grid = np.arange(20.0).reshape(4, 5) ** 2
    for axis in (0, 1):
        found = ucl.fft.fft(ucl.asarray(grid)[1:, 1:4], axis=axis)
        assert np.allclose(found.numpy(), np.fft.fft(grid[1:, 1:4], axis=axis))
