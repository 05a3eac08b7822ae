"""Histograms, segments, keys and indices, beside NumPy's."""

from typing import Any

import numpy as np
import pytest

import ucl
from ucl import algo

SAMPLES = np.random.default_rng(2).normal(size=20_001).round(1).astype(np.float32)
KEYS = np.random.default_rng(3).integers(0, 50, SAMPLES.size, np.int32)


def same(found: Any, expected: Any) -> None:
    np.testing.assert_array_equal(found.numpy(), expected)


def test_histograms_are_numpys() -> None:
    same(algo.histogram(SAMPLES, 20, (-1, 1)), np.histogram(SAMPLES, 20, (-1, 1))[0])
    same(algo.histogram(SAMPLES), np.histogram(SAMPLES)[0])
    edges = [0, 2.5, 7, 40]
    same(algo.histogram(KEYS, edges, weights=KEYS), np.histogram(KEYS, edges, weights=KEYS)[0])
    same(algo.bincount(KEYS), np.bincount(KEYS))
    with pytest.raises(ucl.InvalidError, match="outside the 49 bins"):
        algo.bincount(KEYS, 49).numpy()
    with pytest.raises(ucl.ArgumentError, match="has 3 elements, but there are 4 bins"):
        algo.bincount(KEYS, 4, out=ucl.zeros(3, np.int64))


def test_segments_are_reduced_and_scanned() -> None:
    x, offsets = np.array([3, 1, 4, 1, 5], np.int32), [0, 2, 2, 5]
    same(algo.reduce_segments(x, offsets), [4, 0, 10])
    same(algo.reduce_segments(x, [0, 2, 5], "argmax"), [0, 4])
    algo.scan_segments(x, offsets, exclusive=True, out=x)
    assert x.tolist() == [0, 3, 0, 4, 5]
    with pytest.raises(ucl.InvalidError, match="end at 5"):
        algo.reduce_segments(x, [0, 6]).numpy()


def test_sorted_keys_are_reduced_and_searched() -> None:
    keys = np.sort(KEYS)
    same(algo.unique(keys), np.unique(keys))
    runs = algo.reduce_by_key(keys, keys >= 0)
    assert runs is not None
    same(runs[0], np.unique(keys))
    same(runs[1], np.bincount(keys))
    same(algo.searchsorted(keys, [0, 7, 99], "right"), np.searchsorted(keys, [0, 7, 99], "right"))


def test_rows_are_gathered_and_scattered() -> None:
    x, back = np.arange(12.0).reshape(4, 3), np.zeros((4, 3))
    moved = algo.gather(x, [2, 0, 3])
    same(moved, x[[2, 0, 3]])
    algo.scatter(moved, [2, 0, 3], back)
    np.testing.assert_array_equal(back, x * [[1], [0], [1], [1]])
    with pytest.raises(ucl.InvalidError, match="outside the 4 elements"):
        algo.gather(x, [4]).numpy()
    with pytest.raises(ucl.ArgumentError, match="rows"):
        algo.gather(x, [0], out=np.zeros((1, 3), np.int64))
