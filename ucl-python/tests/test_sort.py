"""The sorts, beside NumPy's."""

import numpy as np
import pytest

import ucl
from ucl import algo

KEYS = np.random.default_rng(1).integers(-99, 99, (50, 401))


@pytest.mark.parametrize("dtype", ["f2", "f8"])
def test_floats_sort_as_in_numpy(dtype: str) -> None:
    x = np.append(KEYS / 8, [np.nan, -0.0, -np.nan, np.inf, 0, -np.inf]).astype(dtype)
    assert np.array_equal(algo.argsort(x).numpy(), np.argsort(x, kind="stable"))


def test_an_array_is_sorted_as_one_run_by_its_chosen_bits() -> None:
    x = KEYS.astype("i4")
    assert np.array_equal(algo.sort(x).numpy(), np.sort(x, axis=None))
    expected = x.ravel()[np.argsort(-(x >> 1 & 7), axis=None, kind="stable")]
    assert algo.sort(x, descending=True, bits=range(1, 4), out=x) is x
    assert np.array_equal(x.ravel(), expected)
    with pytest.raises(ucl.ArgumentError, match="a range such as"):
        algo.sort(x, bits=range(-1, 4))


def test_values_follow_their_keys() -> None:
    keys, values = ucl.asarray(KEYS.ravel()), ucl.asarray(np.arange(KEYS.size) * 1j)
    order = np.argsort(KEYS, axis=None, kind="stable")
    assert np.array_equal(algo.sort_pairs(keys, values)[1].numpy(), order * 1j)
    algo.sort_pairs(keys, values, out=(keys, values))
    assert np.array_equal(keys.numpy(), KEYS.ravel()[order])
    assert np.array_equal(values.numpy(), order * 1j)
